//! The form that makes or edits a Site.

use axum::{
    Form,
    extract::Path,
    http::{Method, StatusCode},
    response::{IntoResponse, Redirect, Response},
};
use kube::ResourceExt;
use maud::{Markup, html};

use super::{
    entries::{Entries, input_name, is_saved_unseen},
    fields::{Control, complaint},
    layout::{Frame, tile},
    summary::summary,
};
use crate::{
    api::{Detail, Json, JsonMap, Message, Site, Subject},
    member::given_by,
    params::{Field, Parameter, Schema},
    portal::{
        caller::{Member, Name, Reviewed},
        problem::{Outcome, Problem},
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
    /// Nothing when the form is first shown.
    entries: Option<Entries>,
}

pub async fn create(
    member: Member,
    frame: Frame,
    method: Method,
    Path(Name { name }): Path<Name>,
    Form(sent): Sent,
) -> Outcome<Response> {
    let reviewed = member.review("create").await?;
    let (solution, entries) = (&reviewed.solution(&name).await?, (method == Method::POST).then_some(Entries(sent)));
    Box::pin(Page { frame: &frame, reviewed, solution, stored: None, entries }.answer()).await
}

pub async fn edit(
    member: Member,
    frame: Frame,
    method: Method,
    Path(Name { name }): Path<Name>,
    Form(sent): Sent,
) -> Outcome<Response> {
    let ((site, _), reviewed) = tokio::try_join!(member.site(&name), member.review("create"))?;
    let (solution, entries) =
        (&reviewed.solution_to_edit(&site).await?, (method == Method::POST).then_some(Entries(sent)));
    Box::pin(Page { frame: &frame, reviewed, solution, stored: Some(&site), entries }.answer()).await
}

fn is_about_name(message: &Message) -> bool {
    message.subject() == Some(&Subject::Name)
}

impl Page<'_> {
    fn entry(&self, name: &str) -> Option<String> {
        self.entries.as_ref()?.first(name)
    }

    fn name(&self) -> String {
        self.stored.map_or_else(|| self.entry("name").unwrap_or_default().trim().to_owned(), ResourceExt::name_any)
    }

    fn generation(&self) -> Option<String> {
        self.stored?.metadata.generation.map(|generation| generation.to_string())
    }

    async fn answer(self) -> Outcome<Response> {
        let (t, member, name) = (self.frame.locale, self.reviewed.member, self.name());
        let schema = &self.solution.schema(&member.project, &name)?;
        let submission = match (self.stored, &self.entries) {
            (Some(site), entries) => {
                let changes = entries.as_ref().map(|entries| entries.changes(schema, site)).unwrap_or_default();
                Submission::of_change(self.reviewed, self.solution, site, &changes)?
            }
            (None, entries) => {
                let values = entries.as_ref().map(|entries| entries.values(schema)).unwrap_or_default();
                Submission::of_new(self.reviewed, self.solution, &name, &values)?
            }
        };
        let problem = match self.entry("do").as_deref() {
            Some("summary") => return Ok(summary(t, self.reviewed, &submission, self.stored).await.into_response()),
            Some("save") if self.entry("generation") != self.generation() => Some(Problem::new(
                StatusCode::CONFLICT,
                t.say(
                    "The Site was changed while you had this form open. Save again to put your values in its place.",
                    "您編輯期間，此服務已被變更。再次儲存會以您的內容取代。",
                ),
            )),
            Some("save") => match Box::pin(submission.carry_out(None)).await {
                Ok(_) => return Ok(Redirect::to(&member.site_link(&name, "")).into_response()),
                Err(problem) if problem.status == StatusCode::CONFLICT && self.stored.is_none() => {
                    let taken = t.say("This project already has a Site of that name.", "專案中已有同名的服務。");
                    Some(Problem::of_values([Message::from(taken).about(Subject::Name)]))
                }
                Err(problem) => Some(problem),
            },
            _ => None,
        };
        let (listings, summary) =
            tokio::join!(self.reviewed.listings(schema), summary(t, self.reviewed, &submission, self.stored));
        let status = problem.as_ref().map_or(StatusCode::OK, |problem| problem.status);
        Ok((status, self.render(schema, &listings?, problem.as_ref(), &summary)).into_response())
    }

    fn shown_value(&self, parameter: &Parameter, given: &JsonMap, is_saved_unseen: bool) -> Json {
        match &self.entries {
            Some(entries) => entries.value(parameter),
            None if parameter.is_hidden() || is_saved_unseen => Json::Null,
            None => given.get(&parameter.name).or(parameter.default.as_ref()).cloned().unwrap_or_default(),
        }
    }

    fn render(&self, schema: &Schema, listings: &Listings, problem: Option<&Problem>, summary: &Markup) -> Markup {
        let (t, member) = (self.frame.locale, self.reviewed.member);
        let (language, [title, description, _]) = (&self.solution.language(t.tag()), self.solution.words(t.tag()));
        let (given, faults) =
            (self.stored.map(given_by).unwrap_or_default(), problem.map_or(&[][..], |problem| &problem.faults));
        let control = |field: &Field| {
            let (name, parameter) = (&field.parameter, &schema.parameters[&field.parameter]);
            let is_saved_unseen = self.stored.is_some_and(|site| is_saved_unseen(parameter, site, &given));
            let own = faults.iter().filter(|fault| fault.parameter.as_ref() == Some(name));
            let control = Control {
                locale: t,
                language,
                field,
                parameter,
                choices: listings.options.get(name).map(Vec::as_slice),
                unlisted: listings.unlisted.get(name),
                value: self.shown_value(parameter, &given, is_saved_unseen),
                is_saved_unseen,
                is_forgotten: self.entry(&input_name(parameter, "forget")).is_some(),
                faults: own.map(|fault| &fault.message).collect(),
            };
            control.render()
        };
        let heading =
            if self.stored.is_some() { format!("{} {}", t.say("Edit", "編輯"), self.name()) } else { title.clone() };
        let back = if self.stored.is_some() { member.site_link(&self.name(), "") } else { member.link("/catalog") };
        // The one that the form was opened at, until the reader has been told of a later one.
        let is_told = problem.is_some_and(|problem| problem.status == StatusCode::CONFLICT);
        let generation = self.generation().map(|now| self.entry("generation").filter(|_| !is_told).unwrap_or(now));
        let body = html! {
            div.heading { div.titled { (tile(&self.solution.name, &title)) div { h1 { (heading) } p.quiet { (description) } } } }
            div.split {
                form #site-form method="post" novalidate {
                    @if let Some(problem) = problem { (self.trouble(schema, problem)) }
                    @if let Some(generation) = generation { input type="hidden" name="generation" value=(generation); }
                    @else { (self.name_field(faults.iter().map(|fault| &fault.message).find(|message| is_about_name(message)))) }
                    @for group in schema.form.groups.iter().filter(|group| !group.fields.is_empty()) {
                        section.card {
                            h2 { @if ["", "default"].contains(&group.label.as_str()) { (t.say("Settings", "設定")) } @else { (language.translate(&group.label)) } }
                            @for field in &group.fields { (control(field)) }
                        }
                    }
                    div.actions {
                        button #save .primary name="do" value="save" { @if self.stored.is_some() { (t.say("Save changes", "儲存變更")) } @else { (t.say("Create", "建立")) } }
                        button.unscripted name="do" value="preview" { (t.say("Update the estimate", "更新預估")) }
                        a.button href=(back) { (t.say("Cancel", "取消")) }
                    }
                }
                aside { (summary) }
            }
        };
        self.frame.project_page(&heading, member, &body)
    }

    fn name_field(&self, fault: Option<&Message>) -> Markup {
        let t = self.frame.locale;
        let rule = t.say(
            "Up to 63 lower-case letters, digits and hyphens, starting with a letter.",
            "最多 63 個小寫英文字母、數字或連字號，須以字母開頭。",
        );
        html! {
            section.card { div.field {
                label for="name" { (t.say("Name", "名稱")) }
                input #name name="name" value=(self.name()) maxlength="63" autocomplete="off" autocapitalize="none" aria-describedby="name-notes"
                    aria-invalid=[fault.map(|_| "true")];
                p #name-notes class=(if fault.is_some() { "error" } else { "hint" }) {
                    (fault.filter(|fault| fault.detail != Detail::InvalidName).map_or_else(|| rule.to_owned(), Message::without_subject))
                }
            } }
        }
    }

    /// Links to the fields at fault, and the faults that have no field.
    fn trouble(&self, schema: &Schema, problem: &Problem) -> Markup {
        let t = self.frame.locale;
        let language = self.solution.language(t.tag());
        let is_at_fault =
            |field: &&Field| problem.faults.iter().any(|fault| fault.parameter.as_ref() == Some(&field.parameter));
        let has_field = |name: &String| schema.form.fields().any(|field| field.parameter == *name);
        html! {
            section #trouble .card.notice.bad role="alert" tabindex="-1" autofocus {
                h2 { (t.say("Nothing has been saved", "尚未儲存")) }
                @if problem.faults.is_empty() { p { (problem.message) } }
                @for fault in problem.faults.iter().filter(|fault| !fault.parameter.as_ref().is_some_and(has_field)) {
                    @if is_about_name(&fault.message) { a href="#name" { (t.say("Name", "名稱")) } } @else { (complaint(t, &fault.message)) }
                }
                @for field in schema.form.fields().filter(is_at_fault) {
                    a href={ "#field-" (field.parameter) } { (language.translate(&field.label)) }
                }
            }
        }
    }
}
