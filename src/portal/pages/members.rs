//! A project's people. Its admins add and remove them, and anyone else sees whom to ask.

use axum::{
    extract::{Form, Query},
    response::{IntoResponse, Redirect, Response},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::Frame;
use crate::client::{MemberView, NewMembers, SiteQuery};
use crate::core::api::{Role, Subjects};
use crate::portal::{
    headers::escaped,
    problem::{Outcome, Problem},
    words::{self, Locale},
};
use crate::service::Member;

const MOST_ROWS: usize = 500;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    /// One on each line.
    names: String,
    role: Role,
    group: Option<String>,
    q: String,
}

impl Fields {
    fn subjects(&self) -> Subjects {
        let names = self.names.lines().map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
        if self.group.is_some() {
            Subjects { groups: names, users: Vec::new() }
        } else {
            Subjects { users: names, groups: Vec::new() }
        }
    }
}

fn role(t: Locale, role: Option<Role>) -> &'static str {
    match role {
        Some(Role::Admin) => t.project_admin(),
        Some(Role::Member) => t.member(),
        Some(Role::Viewer) => t.viewer(),
        None => t.removed(),
    }
}

pub async fn page(member: Member, frame: Frame, Query(fields): Query<Fields>) -> Outcome<Markup> {
    show(&member, &frame, &fields, None).await
}

async fn show(member: &Member, frame: &Frame, fields: &Fields, problem: Option<&Problem>) -> Outcome<Markup> {
    let (t, title) = (frame.locale, frame.locale.members());
    member.review("list").await?;
    if !member.caller.may("act-as", &member.project).await? {
        let admins = member.caller.service.directory.admins(&member.project);
        let body = html! {
            div.heading { div { h1 { (title) } p.quiet { (t.these_admins_manage_the_members()) } } }
            section.card { ul #admins { @for admin in &admins { li { (admin) } } } }
        };
        return Ok(frame.project_page(title, member, &body));
    }
    let (mut members, wanted) = (member.members().await?, fields.q.trim().to_lowercase());
    members.items.retain(|it| it.name.to_lowercase().contains(&wanted));
    let removal = |MemberView { name, is_group, .. }: &MemberView| {
        member.link(&format!("/members/remove?names={}{}", escaped(name), if *is_group { "&group" } else { "" }))
    };
    let body = html! {
        div.heading { div { h1 { (title) } p.quiet { (t.about_members()) } } }
        @if let Some(problem) = problem { p #problem .card.notice.bad role="alert" { (words::problem(t, problem)) } }
        @if members.managed { form #add .card method="post" action=(member.link("/members")) {
            div.field {
                label for="names" { (t.names_one_on_each_line()) }
                textarea #names name="names" rows="3" required autocapitalize="none" spellcheck="false" { (fields.names) }
            }
            div.field {
                label for="role" { (t.role()) }
                select #role name="role" { @for it in Role::ALL { option value=(it.name()) selected[it == fields.role] { (role(t, Some(it))) } } }
            }
            label.tick { input #group type="checkbox" name="group" checked[fields.group.is_some()]; (t.these_are_groups()) }
            div.actions { button #save .primary { (t.add_people()) } }
        } }
        form.search { label for="q" { (t.search()) } div { input #q type="search" name="q" value=(fields.q); button { (t.search()) } } }
        section.card.flush { table #members .stacking {
            thead { tr { th scope="col" { (t.person_or_group()) } th scope="col" { (t.role()) } td {} } }
            tbody { @for it in members.items.iter().take(MOST_ROWS) { tr {
                th scope="row" { (it.name) @if it.is_group { small { (t.a_group()) } } }
                td data-label=(t.role()) { (role(t, it.role)) }
                td { @if it.is_removable { a.button.danger.remove href=(removal(it)) { (t.remove()) } } }
            } } }
        } }
        @if members.items.len() > MOST_ROWS { p.quiet { (t.search_for_the_others(&(members.items.len() - MOST_ROWS))) } }
        // Kubernetes cannot list a group's people.
        @if members.managed { form.search action=(member.link("/members/remove")) {
            label for="other" { (t.remove_someone_of_a_group()) }
            div { input #other name="names" required autocapitalize="none"; button { (t.remove()) } }
        } }
    };
    Ok(frame.project_page(title, member, &body))
}

pub async fn add(member: Member, frame: Frame, Form(fields): Form<Fields>) -> Outcome<Response> {
    let Subjects { users, groups } = fields.subjects();
    match member.add_members(NewMembers { users, groups, role: fields.role }).await.map_err(Problem::from) {
        Ok(()) => Ok(Redirect::to(&member.link("/members")).into_response()),
        Err(problem) => Ok((problem.status, show(&member, &frame, &fields, Some(&problem)).await?).into_response()),
    }
}

pub async fn confirmation(member: Member, frame: Frame, Query(fields): Query<Fields>) -> Outcome<Markup> {
    member.review("act-as").await?;
    let (t, Subjects { users, groups }) = (frame.locale, fields.subjects());
    let mut sites = member.list_sites(&SiteQuery::default()).await?;
    sites.retain(|site| users.iter().any(|user| site.owner_name() == Some(user)));
    let title = t.remove_from_the_project(&[users, groups].concat().join(", "));
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            section.notice.bad {
                h2 { @if fields.group.is_some() { (t.a_groups_sites_run_on()) } @else { (t.their_sites_stop()) } }
                ul #sites { @for site in &sites { li { code { (site.metadata.name.as_deref().unwrap_or_default()) } } } }
            }
            div.actions {
                button #confirm .primary.danger { (t.remove()) }
                a.button href=(member.link("/members")) { (t.cancel()) }
            }
        }
    };
    Ok(frame.project_page(&title, &member, &body))
}

pub async fn remove(member: Member, Query(fields): Query<Fields>) -> Outcome<Redirect> {
    member.remove_members(&fields.subjects()).await?;
    Ok(Redirect::to(&member.link("/members")))
}
