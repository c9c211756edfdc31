//! Gathers each recipient's notices. The more often they come, the longer they are gathered, so a sweep gives a few summaries.

use std::collections::HashMap;

use super::{News, Notice};

/// In seconds. Each message triples the time that the next one waits, from the first of these to the second.
const SOONEST: i64 = 5;
const LATEST: i64 = 3600;
/// A warning is of no use after the stop.
const LATEST_WARNING: i64 = 60;
const DAY: i64 = 24 * 3600;
const MOST_NOTICES: usize = 2000;

#[derive(Default)]
pub struct Outbox(HashMap<String, Tray>);

#[derive(Default)]
struct Tray {
    notices: Vec<Notice>,
    since: i64,
    due: Option<i64>,
    gap: i64,
    sent_at: i64,
    /// Those that are not repeated, and until when.
    told: Vec<(Notice, i64)>,
}

fn is_repeat(earlier: &Notice, notice: &Notice) -> bool {
    let is_same_news = match (earlier.news, notice.news) {
        (News::StopsSoon { cause, .. }, News::StopsSoon { cause: again, .. }) => cause == again,
        (news, again) => news == again,
    };
    is_same_news && (&earlier.project, &earlier.site, earlier.run) == (&notice.project, &notice.site, notice.run)
}

impl Outbox {
    pub fn add(&mut self, recipient: &str, notice: Notice, now: i64) {
        let tray = self.0.entry(recipient.to_owned()).or_default();
        tray.told.retain(|(_, until)| *until > now);
        if tray.notices.len() == MOST_NOTICES || tray.told.iter().any(|(earlier, _)| is_repeat(earlier, &notice)) {
            return;
        }
        if tray.notices.is_empty() {
            (tray.since, tray.gap) = (now, if now - tray.sent_at > 2 * LATEST { 0 } else { tray.gap });
        }
        let (gap, quiet_for) = match notice.news {
            News::StopsSoon { .. } => (tray.gap.min(LATEST_WARNING), LATEST / 2),
            News::Failed => (tray.gap, DAY),
            _ => (tray.gap, 0),
        };
        let due = (tray.sent_at + gap).max(now + SOONEST);
        tray.due = Some(tray.due.map_or(due, |sooner| sooner.min(due)));
        tray.told.extend((quiet_for > 0 && tray.told.len() < MOST_NOTICES).then(|| (notice.clone(), now + quiet_for)));
        tray.notices.push(notice);
    }

    /// The recipient who has waited longest, and their notices, which stay until they are `sent`.
    pub fn next(&mut self, now: i64) -> Option<(String, Vec<Notice>)> {
        self.0.retain(|_, tray| now - tray.since < DAY);
        let due = self.0.iter().filter(|(_, tray)| tray.due.is_some_and(|due| due <= now));
        due.min_by_key(|(_, tray)| tray.due).map(|(recipient, tray)| (recipient.clone(), tray.notices.clone()))
    }

    pub fn sent(&mut self, recipient: &str, count: usize, now: i64) {
        if let Some(tray) = self.0.get_mut(recipient) {
            tray.notices.drain(..count.min(tray.notices.len()));
            (tray.gap, tray.sent_at, tray.since) = ((tray.gap * 3).clamp(SOONEST, LATEST), now, now);
            tray.due = (!tray.notices.is_empty()).then_some(now + tray.gap.min(LATEST_WARNING));
        }
    }

    /// So that one recipient's failure holds up no other.
    pub fn put_back(&mut self, recipient: &str, until: i64) {
        self.0.get_mut(recipient).into_iter().for_each(|tray| tray.due = Some(until));
    }
}
