//! The form that makes or edits a Site.

use axum::{
    Form,
    extract::Path,
    http::{Method, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};

use super::{
    edits::{Changes, Edits},
    entries::Entries,
    fields::Control,
    layout::{Frame, tile},
    notices::{Notices, Unsaved, is_about_name},
    queue,
    summary::{self, Yaml},
};
use crate::cluster::sources::Listings;
use crate::core::api::{Detail, Message, Site, Subject, names};
use crate::core::params::{Field, Schema};
use crate::portal::{caller::Name, problem::Outcome, words};
use crate::service::{Error, Member, Reviewed, Solution, Submission, check_is_shown, random_text};

type Sent = Form<Vec<(String, String)>>;

struct Page<'a> {
    frame: &'a Frame,
    reviewed: Reviewed<'a>,
    solution: &'a Solution,
    stored: Option<&'a Site>,
    /// When the form is first shown, the query, which may have a name.
    entries: Entries,
    is_sent: bool,
}

pub async fn create(
    member: Member,
    frame: Frame,
    method: Method,
    Path(Name { name }): Path<Name>,
    Form(sent): Sent,
) -> Outcome<Response> {
    let reviewed = member.review("create").await?;
    let (solution, is_sent) = (&reviewed.solution(&name).await?, method == Method::POST);
    Box::pin(Page { frame: &frame, reviewed, solution, stored: None, entries: Entries(sent), is_sent }.answer()).await
}

pub async fn edit(
    member: Member,
    frame: Frame,
    method: Method,
    Path(Name { name }): Path<Name>,
    Form(sent): Sent,
) -> Outcome<Response> {
    let (((site, _), reviewed), entries) =
        (tokio::try_join!(member.site(&name), member.review("create"))?, Entries(sent));
    member.check_may_change(&site).await?;
    check_is_shown(&site, entries.first("uid").as_deref())?;
    let (solution, is_sent) = (&reviewed.solution_to_edit(&site).await?, method == Method::POST);
    Box::pin(Page { frame: &frame, reviewed, solution, stored: Some(&site), entries, is_sent }.answer()).await
}

impl Page<'_> {
    fn name(&self) -> String {
        self.stored
            .map_or_else(|| self.entries.first("name").unwrap_or_default().trim().to_owned(), ResourceExt::name_any)
    }

    fn notices<'a>(&self, schema: &'a Schema) -> Notices<'a> {
        Notices { t: self.frame.locale, language: self.solution.language(self.frame.locale.tag()), schema }
    }

    fn is_reuse(&self) -> bool {
        !self.is_sent && self.stored.is_none() && self.entries.first("reuse").is_some()
    }

    async fn answer(self) -> Outcome<Response> {
        let (t, member, name) = (self.frame.locale, self.reviewed.member, self.name());
        let schema = &self.solution.schema(&member.project, &name)?;
        let mut edits =
            Edits::new(&self.reviewed.service.own, schema, self.stored, self.is_sent.then_some(&self.entries)).await;
        if self.is_reuse() {
            edits.reused = member.kept_of(&name, None).await.map(|kept| kept.settings).unwrap_or_default();
        }
        let mut changes = edits.changes();
        let mut submission = if let Some(site) = self.stored {
            Submission::of_change(self.reviewed, self.solution, site, &changes.values)?
        } else {
            changes.values.retain(|_, value| !value.is_null());
            Submission::of_new(self.reviewed, self.solution, &name, &self.reviewed.member.caller.user, &changes.values)?
        };
        let terms = queue::fields(t, &self.entries, &submission.site);
        changes.faults.extend(queue::take_changes(&self.entries, &mut submission.site));
        // With the form's random part, which is stored nowhere, this tells nothing of a hidden value.
        if self.entries.first("once").is_some() {
            submission = submission.pressed(names::digest(format!("{:?}", self.entries.0)));
        }
        let pressed = self.entries.first("do").filter(|_| self.is_sent);
        let (mut unsaved, mut yaml) = (None, submission.yaml().map_or(Yaml::HasHiddenValues, Yaml::Text));
        let restored = (pressed.as_deref() == Some("restore")).then(|| self.notices(schema).restored(&changes));
        if pressed.as_deref() == Some("save") {
            // The first of two presses may be on its way still, so a failure is looked into again.
            unsaved =
                if submission.is_done().await { None } else { Box::pin(self.save(&submission, changes)).await.err() };
            if unsaved.is_none() || submission.is_done().await {
                return Ok(Redirect::to(&member.site_link(&name, "#saved")).into_response());
            }
        } else if pressed.as_deref() == Some("copy") && matches!(yaml, Yaml::Text(_)) {
            match Box::pin(submission.check(changes.faults)).await {
                Err(Error::Values(_) | Error::NameTaken(_)) => yaml = Yaml::IsInvalid,
                checked => drop(checked?),
            }
        }
        let is_stopped = self.stored.is_some_and(|site| site.is_stopped(Timestamp::now()));
        let estimate = summary::estimate(t, &Box::pin(submission.estimate()).await, is_stopped);
        let yaml = summary::yaml(t, &yaml);
        if matches!(pressed.as_deref(), Some("summary" | "copy")) {
            return Ok(html! { (estimate) (yaml) }.into_response());
        }
        let status = match &unsaved {
            None => StatusCode::OK,
            Some(Unsaved::Refused(problem)) => problem.status,
            Some(_) => StatusCode::CONFLICT,
        };
        Ok((
            status,
            self.render(
                &edits,
                &self.reviewed.listings(schema, self.stored).await?,
                unsaved.as_ref(),
                [restored.unwrap_or_default(), terms, estimate, yaml],
            ),
        )
            .into_response())
    }

    async fn save(&self, submission: &Submission<'_>, changes: Changes) -> Result<(), Unsaved> {
        if !changes.contested.is_empty() {
            return Err(Unsaved::Contested(changes.contested));
        }
        let checked = submission.check(changes.faults).await.map_err(|error| Unsaved::Refused(error.into()))?;
        if !checked.unchecked.is_empty() && self.entries.first("unchecked").is_none() {
            return Err(Unsaved::Unchecked(checked.unchecked));
        }
        match self.stored.filter(|_| checked.runs_afresh && self.entries.first("warned").is_none()) {
            Some(site) if site.has_unfinished_work() => return Err(Unsaved::InterruptsWork),
            Some(site) if site.has_ended_work() => return Err(Unsaved::RepeatsWork),
            _ => {}
        }
        Box::pin(submission.carry_out(None)).await.map(drop).map_err(|error| Unsaved::Refused(error.into()))
    }

    fn render(
        &self,
        edits: &Edits,
        listings: &Listings,
        unsaved: Option<&Unsaved>,
        [restored, terms, estimate, yaml]: [Markup; 4],
    ) -> Markup {
        let (t, member, schema) = (self.frame.locale, self.reviewed.member, edits.schema);
        let (language, [title, description, _]) = (&self.solution.language(t.tag()), self.solution.words(t.tag()));
        let notices = self.notices(schema);
        let faults = if let Some(Unsaved::Refused(problem)) = unsaved { &problem.faults[..] } else { &[] };
        let control = |field: &Field| {
            let (name, parameter) = (&field.parameter, &schema.parameters[&field.parameter]);
            let own = faults.iter().filter(|fault| fault.parameter.as_ref() == Some(name));
            let control = Control {
                locale: t,
                language,
                field,
                parameter,
                choices: listings.options.get(name).map(Vec::as_slice),
                unlisted: listings.unlisted.get(name),
                value: edits.value(parameter),
                is_saved_unseen: edits.is_saved_unseen(parameter),
                is_forgotten: edits.is_forgotten(parameter),
                is_fixed: edits.is_fixed(parameter),
                faults: own.map(|fault| &fault.message).collect(),
                start: edits.start_of(parameter, matches!(unsaved, Some(Unsaved::Contested(_)))),
            };
            control.render()
        };
        let heading = if self.stored.is_some() { format!("{} {}", t.edit(), self.name()) } else { title.clone() };
        let back = if self.stored.is_some() { member.site_link(&self.name(), "") } else { member.link("/catalog") };
        let is_warned = matches!(unsaved, Some(Unsaved::InterruptsWork | Unsaved::RepeatsWork));
        let runs = self.stored.is_some_and(|site| site.timing().start_time.is_some());
        let body = html! {
            div.heading { div.titled { (tile(&self.solution.name, &title)) div { h1 { (heading) } p.quiet { (description) } } } }
            form #site-form .split method="post" novalidate data-sent[self.is_sent] data-user=(member.caller.name()) {
                div {
                    (restored)
                    @if let Some(unsaved) = unsaved { (notices.trouble(unsaved, self.entries.first("unchecked").is_some())) }
                    input type="hidden" name="once" value=(self.entries.first("once").filter(|_| self.is_sent).unwrap_or_else(|| random_text(24)));
                    @if let Some(site) = self.stored { input type="hidden" name="uid" value=[site.uid()]; }
                    @else { (self.name_field(edits, faults.iter().map(|fault| &fault.message).find(|message| is_about_name(message)))) }
                    @for group in schema.form.groups.iter().filter(|group| !group.fields.is_empty()) {
                        section.card {
                            h2 { @if ["", "default"].contains(&group.label.as_str()) { (t.settings()) } @else { (language.translate(&group.label)) } }
                            @for field in &group.fields { (control(field)) }
                        }
                    }
                    (terms)
                }
                div.side { (estimate) }
                div {
                    div.actions {
                        button #save .primary name="do" value="save" { @if self.stored.is_some() { (t.save_changes()) } @else { (t.create()) } }
                        button.unscripted name="do" value="preview" { (t.update_the_estimate()) }
                        a #cancel .button href=(back) { (t.cancel()) }
                    }
                    @if runs && !is_warned { p.hint { (t.a_change_may_restart_it()) } }
                    (yaml)
                }
            }
        };
        self.frame.project_page(&heading, member, &body)
    }

    fn name_field(&self, edits: &Edits, fault: Option<&Message>) -> Markup {
        let t = self.frame.locale;
        let language = self.solution.language(t.tag());
        let rule = Message::from(Detail::InvalidName).about(Subject::Name);
        html! {
            section.card { div.field {
                label for="name" { (t.name()) }
                input #name name="name" value=(self.name()) autocomplete="off" autocapitalize="none" aria-describedby="name-notes"
                    aria-invalid=[fault.map(|_| "true")];
                div #name-notes {
                    p class=(if fault.is_some() { "error" } else { "hint" }) { (words::complaint(t, &language, fault.unwrap_or(&rule), false)) }
                    @if self.is_reuse() {
                            p.hint.warning {
                                (t.takes_kept_data_back())
                                @if edits.reused.is_empty() { (t.use_earlier_settings()) }
                                @else { (t.these_are_earlier_settings()) }
                            }
                    }
                }
            } }
        }
    }
}
