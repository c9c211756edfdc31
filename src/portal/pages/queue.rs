//! A Site's place in the queue, and the fields and the button that set its terms.

use maud::{Markup, html};

use super::{actions::shown, entries::Entries};
use crate::core::api::{Detail, Message, QueuePlace, Site};
use crate::portal::words::{self, Locale};
use crate::service::{queue::extended, read_time_limit};

const EXTENSIONS_IN_HOURS: [i64; 4] = [1, 4, 12, 24];

/// Its position, its expected start, why it waits, and what would start it now.
pub fn place(t: Locale, place: &QueuePlace) -> Markup {
    html! {
        p #place {
            @if let Some(pool) = &place.pool { (t.place_in_pool(&place.position, pool)) } @else { (t.place_in_project(&place.position)) }
            @if let Some(at) = &place.expected_start_time { (t.expected_to_start()) (t.time_left(&at.0.to_string())) (t.after_expected_time()) }
            @else { (t.no_basis_for_a_time()) }
        }
        @for why in &place.causes { p.hint { (words::line(t, &why.clone().into())) } }
        @for advice in place.sooner.advice() { p.hint.sooner { (words::line(t, &advice.into())) } }
    }
}

/// Each choice is the whole new limit, so that a second press adds nothing.
pub fn extend(t: Locale, site: &Site) -> Markup {
    let choices: Vec<_> =
        EXTENSIONS_IN_HOURS.iter().filter_map(|hours| Some((hours, extended(site, hours * 3600)?))).collect();
    html! {
        @if !choices.is_empty() && site.timing().stopped_by.is_none() {
            form.actions method="post" {
                (shown(site))
                select #extend-by name="limit" aria-label=(t.extend_by()) { @for (hours, limit) in choices { option value=(limit) { "+" (t.hours(hours)) } } }
                button #extend name="action" value="extend" { (t.extend()) }
            }
        }
    }
}

fn values(site: &Site) -> [String; 2] {
    [
        site.spec.time_limit.as_ref().map(ToString::to_string).unwrap_or_default(),
        if site.spec.interruptible { "on" } else { "" }.to_owned(),
    ]
}

/// What a sent form has for each field, and what it first showed there.
fn sent(entries: &Entries) -> Option<[[String; 2]; 2]> {
    let both = |name: &str| Some([entries.first(name).unwrap_or_default(), entries.first(&format!("{name}-was"))?]);
    Some([both("time-limit")?, both("interruptible")?])
}

/// Only what the person has changed, so that an old form undoes no extension.
pub fn take_changes(entries: &Entries, site: &mut Site) -> Option<Message> {
    let [limit, interruptible] = sent(entries)?.map(|[now, was]| (now != was).then_some(now));
    site.spec.interruptible = interruptible.map_or(site.spec.interruptible, |ticked| !ticked.is_empty());
    let limit = read_time_limit(&limit?);
    limit.map(|limit| site.spec.time_limit = limit).err().map(|_| Detail::InvalidTimeLimit.into())
}

/// `first` is the Site before any change.
pub fn fields(t: Locale, entries: &Entries, first: &Site) -> Markup {
    let [[limit, limit_was], [ticked, ticked_was]] =
        sent(entries).unwrap_or_else(|| values(first).map(|it| [it.clone(), it]));
    let is_wrong = read_time_limit(&limit).is_err();
    html! {
        section.card {
            h2 { (t.running_time()) }
            div.field {
                label for="time-limit" { (t.time_limit()) }
                input #time-limit name="time-limit" value=(limit) autocomplete="off" aria-describedby="time-limit-notes" aria-invalid=[is_wrong.then_some("true")];
                input type="hidden" name="time-limit-was" value=(limit_was);
                p #time-limit-notes class=(if is_wrong { "error" } else { "hint" }) { (t.time_limit_hint()) }
            }
            div.field {
                label.tick { input #interruptible type="checkbox" name="interruptible" checked[!ticked.is_empty()] aria-describedby="interruptible-notes"; (t.interruptible()) }
                input type="hidden" name="interruptible-was" value=(ticked_was);
                p #interruptible-notes .hint { (t.interruptible_hint()) }
            }
        }
    }
}
