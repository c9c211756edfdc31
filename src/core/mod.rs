//! The package format, the custom resources and the decisions. Nothing here has a client, a clock or an `async`.

pub mod api;
pub mod domain;
pub mod jinja;
pub mod kinds;
pub mod lint;
pub mod package;
pub mod params;
pub mod render;
