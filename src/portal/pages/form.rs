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
    summary, words,
};
use crate::{
    api::{Detail, Message, Site, Subject, names},
    params::{Field, Schema},
    portal::{
        caller::{Member, Name, Reviewed, check_is_shown},
        problem::{Outcome, Problem},
        random_text,
        solutions::Solution,
        submission::Submission,
    },
    sources::Listings,
};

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

/// Why a press has saved nothing.
enum Unsaved {
    Refused(Problem),
    /// Someone else has changed these parameters too.
    Contested(Vec<String>),
    InterruptsWork,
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

fn is_about_name(message: &Message) -> bool {
    message.subject() == Some(&Subject::Name)
}

impl Page<'_> {
    fn name(&self) -> String {
        self.stored
            .map_or_else(|| self.entries.first("name").unwrap_or_default().trim().to_owned(), ResourceExt::name_any)
    }

    async fn answer(self) -> Outcome<Response> {
        let (t, member, name) = (self.frame.locale, self.reviewed.member, self.name());
        let schema = &self.solution.schema(&member.project, &name)?;
        let edits =
            Edits::new(&self.reviewed.portal.own, schema, self.stored, self.is_sent.then_some(&self.entries)).await;
        let mut changes = edits.changes();
        let mut submission = if let Some(site) = self.stored {
            Submission::of_change(self.reviewed, self.solution, site, &changes.values)?
        } else {
            changes.values.retain(|_, value| !value.is_null());
            Submission::of_new(self.reviewed, self.solution, &name, &self.reviewed.member.caller.user, &changes.values)?
        };
        // With the form's random part, which is stored nowhere, this tells nothing of a hidden value.
        if self.entries.first("once").is_some() {
            submission = submission.pressed(names::digest(format!("{:?}", self.entries.0)));
        }
        let wish = self.entries.first("do").filter(|_| self.is_sent);
        let mut unsaved = None;
        if wish.as_deref() == Some("save") {
            // The first of two presses may be on its way still, so a failure is looked into again.
            unsaved =
                if submission.is_done().await { None } else { Box::pin(self.save(&submission, changes)).await.err() };
            if unsaved.is_none() || submission.is_done().await {
                return Ok(Redirect::to(&member.site_link(&name, "")).into_response());
            }
        }
        let is_stopped = self.stored.is_some_and(|site| site.is_stopped(Timestamp::now()));
        let estimate = summary::estimate(t, &Box::pin(submission.estimate()).await, is_stopped);
        let yaml = summary::yaml(t, &submission.yaml(&edits.variables));
        if wish.as_deref() == Some("summary") {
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
                [estimate, yaml],
            ),
        )
            .into_response())
    }

    async fn save(&self, submission: &Submission<'_>, changes: Changes) -> Result<(), Unsaved> {
        if !changes.contested.is_empty() {
            return Err(Unsaved::Contested(changes.contested));
        }
        let interrupts_work = submission.check(changes.faults).await.map_err(Unsaved::Refused)?;
        if interrupts_work
            && self.stored.is_some_and(Site::has_unfinished_work)
            && self.entries.first("warned").is_none()
        {
            return Err(Unsaved::InterruptsWork);
        }
        submission.carry_out(None).await.map(drop).map_err(Unsaved::Refused)
    }

    fn render(
        &self,
        edits: &Edits,
        listings: &Listings,
        unsaved: Option<&Unsaved>,
        [estimate, yaml]: [Markup; 2],
    ) -> Markup {
        let (t, member, schema) = (self.frame.locale, self.reviewed.member, edits.schema);
        let (language, [title, description, _]) = (&self.solution.language(t.tag()), self.solution.words(t.tag()));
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
                faults: own.map(|fault| &fault.message).collect(),
                start: edits.start_of(parameter, matches!(unsaved, Some(Unsaved::Contested(_)))),
            };
            control.render()
        };
        let heading =
            if self.stored.is_some() { format!("{} {}", t.say("Edit", "編輯"), self.name()) } else { title.clone() };
        let back = if self.stored.is_some() { member.site_link(&self.name(), "") } else { member.link("/catalog") };
        let is_warned = matches!(unsaved, Some(Unsaved::InterruptsWork));
        let runs = self.stored.is_some_and(|site| site.timing().start_time.is_some());
        let body = html! {
            div.heading { div.titled { (tile(&self.solution.name, &title)) div { h1 { (heading) } p.quiet { (description) } } } }
            form #site-form .split method="post" novalidate data-sent[self.is_sent] data-user=(member.caller.name()) {
                div {
                    @if let Some(unsaved) = unsaved { (self.trouble(schema, unsaved)) }
                    input type="hidden" name="once" value=(self.entries.first("once").filter(|_| self.is_sent).unwrap_or_else(|| random_text(24)));
                    @if let Some(site) = self.stored { input type="hidden" name="uid" value=[site.uid()]; }
                    @else { (self.name_field(faults.iter().map(|fault| &fault.message).find(|message| is_about_name(message)))) }
                    @for group in schema.form.groups.iter().filter(|group| !group.fields.is_empty()) {
                        section.card {
                            h2 { @if ["", "default"].contains(&group.label.as_str()) { (t.say("Settings", "設定")) } @else { (language.translate(&group.label)) } }
                            @for field in &group.fields { (control(field)) }
                        }
                    }
                }
                div.side { (estimate) }
                div {
                    div.actions {
                        button #save .primary name="do" value="save" { @if self.stored.is_some() { (t.say("Save changes", "儲存變更")) } @else { (t.say("Create", "建立")) } }
                        button.unscripted name="do" value="preview" { (t.say("Update the estimate", "更新預估")) }
                        a #cancel .button href=(back) { (t.say("Cancel", "取消")) }
                    }
                    @if runs && !is_warned { p.hint { (t.say("A change may restart it, so save what you have open there first.", "變更可能會重新啟動服務，請先儲存其中尚未存檔的內容。")) } }
                    (yaml)
                }
            }
        };
        self.frame.project_page(&heading, member, &body)
    }

    fn name_field(&self, fault: Option<&Message>) -> Markup {
        let t = self.frame.locale;
        let language = self.solution.language(t.tag());
        let rule = Message::from(Detail::InvalidName).about(Subject::Name);
        html! {
            section.card { div.field {
                label for="name" { (t.say("Name", "名稱")) }
                input #name name="name" value=(self.name()) autocomplete="off" autocapitalize="none" aria-describedby="name-notes"
                    aria-invalid=[fault.map(|_| "true")];
                div #name-notes {
                    p class=(if fault.is_some() { "error" } else { "hint" }) { (words::complaint(t, &language, fault.unwrap_or(&rule), false)) }
                    @if !self.is_sent && self.entries.first("reuse").is_some() {
                        p.hint.warning { (t.say("With this name it takes the kept data back. Give it the settings that it had; its volumes keep their size.", "使用這個名稱即可取回保留的資料。請填入與原本相同的設定；磁碟區會維持原有大小。")) }
                    }
                }
            } }
        }
    }

    /// Links to the fields at fault, and the faults that have no field.
    fn trouble(&self, schema: &Schema, unsaved: &Unsaved) -> Markup {
        let t = self.frame.locale;
        let language = self.solution.language(t.tag());
        let links = |is_named: &dyn Fn(&String) -> bool| {
            let fields = schema.form.fields().filter(|field| is_named(&field.parameter));
            html! { @for field in fields { a href={ "#field-" (field.parameter) } { (language.translate(&field.label)) } } }
        };
        let has_field = |name: &String| schema.form.fields().any(|field| field.parameter == *name);
        html! {
            section #trouble .card.notice.bad role="alert" tabindex="-1" autofocus {
                h2 { (t.say("Nothing has been saved", "尚未儲存")) }
                @match unsaved {
                    Unsaved::Refused(problem) => {
                        @if problem.faults.is_empty() { p { (words::problem(t, problem)) } }
                        @for fault in problem.faults.iter().filter(|fault| !fault.parameter.as_ref().is_some_and(has_field)) {
                            @if is_about_name(&fault.message) { a href="#name" { (t.say("Name", "名稱")) } } @else { p { (words::line(t, &fault.message)) } }
                        }
                        (links(&|name| problem.faults.iter().any(|fault| fault.parameter.as_ref() == Some(name))))
                    }
                    Unsaved::Contested(names) => {
                        p { (t.say("Someone has changed these too while you had this form open. Save again to put your values in their place.", "您編輯期間，其他人也變更了下列欄位。再次儲存會以您的內容取代。")) }
                        (links(&|name| names.contains(name)))
                    }
                    Unsaved::InterruptsWork => {
                        p { (t.say("Its work is still running. This change ends that run and starts a new one, and what it has not written to a volume is lost.", "工作仍在執行。這項變更會中止目前的執行並重新開始，尚未寫入磁碟區的進度將會遺失。")) }
                        label.tick { input #warned type="checkbox" name="warned"; (t.say("End the run when I save", "儲存時中止目前的執行")) }
                    }
                }
            }
        }
    }
}
