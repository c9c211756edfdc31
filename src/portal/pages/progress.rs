//! The top of a Site's page: what is happening, why, and the button that helps.

use maud::{Markup, html};

use super::{actions::shown, queue, timing::timing};
use crate::client::SiteView;
use crate::core::api::{Detail, IncidentCause, Message, QueuePlace, Site, StopCause};
use crate::portal::words::{self, Locale, Tone};
use crate::service::{
    Member,
    headline::{Headline, Remedy},
};

pub struct Progress<'a> {
    pub t: Locale,
    pub member: &'a Member,
    pub site: &'a Site,
    pub view: &'a SiteView,
    pub headline: Headline,
    pub may_change: bool,
    pub has_logs: bool,
    pub place: Option<&'a QueuePlace>,
}

impl Progress<'_> {
    /// Less what the headline and the times say.
    fn reasons(&self) -> Vec<Message> {
        let status = self.site.status.as_ref().filter(|_| self.view.is_current);
        let mut messages = status.map(crate::core::api::SiteStatus::messages).unwrap_or_default();
        messages.drain(..usize::from(self.site.is("Ready")).min(messages.len()));
        // Its place says the same, with the figures of this moment.
        messages.retain(|message| self.place.is_none() || !message.detail.is_of_queue());
        messages.retain(|message| {
            !matches!(
                message.detail,
                Detail::Paused
                    | Detail::Deleting
                    | Detail::StoppedBy { .. }
                    | Detail::StopsSoon { .. }
                    | Detail::Incident(_)
                    | Detail::Interrupted
            )
        });
        messages
    }

    pub fn render(&self, open: &Markup) -> Markup {
        let Self { t, site, view, headline, .. } = *self;
        let (words, timing) = (words::headline(t, headline), timing(t, view));
        let incident = site.last_incident().filter(|incident| incident.cause != IncidentCause::Exited);
        let tone = Some(words::tone(headline))
            .filter(|&tone| tone != Tone::Good || incident.is_none())
            .unwrap_or(Tone::Waiting);
        let done = view.objects.iter().filter(|object| matches!(&*object.health, "Healthy" | "Completed")).count();
        let version = site.status.as_ref().and_then(|status| status.available_version.as_ref());
        let buttons = html! {
            (open)
            @if self.may_change {
                @for remedy in headline.remedies(site) { (self.button(*remedy)) }
                @if self.place.is_some_and(|place| !place.sooner.advice().is_empty()) {
                    a #sooner .button href=(self.member.site_link(&view.name, "/edit")) { (t.change_its_terms()) }
                }
                @if view.next_stop_by == Some(StopCause::Idle) { button #awake name="state" value="Running" { (t.keep_awake()) } }
                }
        };
        // The warning stands beside the button, unless there is work to ask about.
        let is_warned = !site.has_unfinished_work() && !site.has_ended_work();
        let update = html! {
            @if let Some(version) = version.filter(|_| self.may_change && !site.spec.paused) {
                form.actions method="post" {
                    (shown(site))
                    @if is_warned { input type="hidden" name="warned" value="on"; }
                    button #update name="action" value="update" { (t.restart_on_version(&version)) }
                    @if is_warned && headline.is_up() { p.hint { (t.save_what_you_have_open_there()) } }
                }
            }
        };
        html! {
            section #progress .card.notice.(tone.name()) aria-live="polite" {
                h2 { (words) }
                @if tone == Tone::Busy {
                    progress value=[(view.is_current && done < view.objects.len()).then_some(done)] max=(view.objects.len().max(1)) aria-label=(words) {}
                }
                @if !timing.0.is_empty() { p #timing { (timing) } }
                @if let Some(incident) = incident {
                    p #incident { (words::incident(t, incident)) (t.open_bracket()) (t.ago(&incident.at.0.to_string())) (t.close_bracket()) }
                }
                @if let Some(place) = self.place { (queue::place(t, place)) }
                @for message in &self.reasons() { p { (words::line(t, message)) } }
                @if !buttons.0.is_empty() { form #remedies .actions method="post" { (shown(site)) (buttons) }
                }
                @if self.may_change { (queue::extend(t, site)) }
                (update)
            }
        }
    }

    fn button(&self, remedy: Remedy) -> Markup {
        let (t, link) = (self.t, |rest| self.member.site_link(&self.view.name, rest));
        html! {
            @match remedy {
                Remedy::ChangeSize => a #resize .button.primary href=(link("/edit")) { (t.change_its_size()) },
                Remedy::Edit => a #correct .button href=(link("/edit")) { (t.check_its_settings()) },
                Remedy::ReadLog => @if self.has_logs { a #read-log .button href=(link("/logs")) { (t.read_its_log()) } },
                Remedy::RunAgain => button #run-again name="action" value="restart" { (t.run_it_again()) },
                Remedy::Resume => button #resume .primary name="action" value="resume" { (t.resume()) },
                Remedy::StopAnother => a #others .button href=(self.member.link("?state=good")) { (t.see_your_running_sites()) },
            }
        }
    }
}
