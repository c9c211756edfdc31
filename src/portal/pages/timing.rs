//! When and why a Site will stop, or why it did.

use maud::{Markup, html};

use super::Locale;
use crate::{
    api::{Site, State, StopCause},
    portal::sites::SiteView,
};

/// Empty for a Site that only its member starts and stops.
pub fn timing(t: Locale, site: &Site, view: &SiteView) -> Markup {
    let stopped_by = view.stopped_by.filter(|&cause| cause != StopCause::Request && view.state == State::Stopped);
    // The last release's CRD has no room for the next stop.
    let stop_at = site
        .spec
        .stop_at
        .as_ref()
        .filter(|_| view.state == State::Running && !site.spec.paused)
        .map(|at| (at, StopCause::StopAt));
    html! {
        @if let Some((at, cause)) = view.next_stop_time.as_ref().zip(view.next_stop_by).or(stop_at) {
            (t.say("Stops ", "")) (t.time_left(at)) (t.say(", ", "停止（")) (t.cause(cause)) (t.say(".", "）。"))
        }
        @if let Some(cause) = stopped_by { (t.say("Stopped ", "已停止（")) (t.cause(cause)) (t.say(". ", "）。")) }
        @if let Some(at) = view.next_start_time.as_ref().filter(|_| view.state == State::Stopped) {
            (t.say("Starts ", "")) (t.time_left(at)) (t.say(".", "啟動。"))
        }
    }
}
