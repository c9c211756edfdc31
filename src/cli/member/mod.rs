//! The commands of a project's members. Each calls the service, through a `Session`.

pub mod budget;
pub mod changes;
pub mod create;
pub mod delete;
pub mod form;
pub mod kept;
pub mod list;
pub mod locale;
pub mod login;
pub mod logs;
pub mod members;
pub mod open;
pub mod prompt;
pub mod queue;
pub mod queue_flags;
pub mod reveal;
pub mod roster;
pub mod selection;
pub mod session;
pub mod set;
pub mod state;
pub mod status;
pub mod token;
pub mod usage;
pub mod wait;
