//! Data that has outlived its Site, to reuse or to remove.

use axum::{
    extract::{Path, Query},
    response::Redirect,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Frame, short_name};
use crate::client::Kept;
use crate::core::api::Quantity;
use crate::portal::{caller::Name, problem::Outcome, words::Locale};
use crate::service::{Error, Member};

#[derive(Deserialize)]
pub struct Shown {
    id: String,
}

fn label(t: Locale, kept: &Kept) -> &str {
    match kept.site.as_str() {
        Kept::HOME => t.a_removed_persons_home(),
        Kept::VOLUME => t.the_projects_volume(),
        site => site,
    }
}

fn size(t: Locale, kept: &Kept) -> String {
    let size = kept.size.as_deref().and_then(Quantity::parse);
    size.map_or_else(|| if kept.is_files() { "—" } else { t.no_volume() }.to_owned(), Quantity::as_memory)
}

pub async fn page(member: Member, frame: Frame) -> Outcome<Markup> {
    let (t, me) = (frame.locale, member.caller.name());
    let (mut all, is_admin) = tokio::try_join!(member.kept(), member.caller.may("act-as", &member.project))?;
    let is_own = |kept: &Kept| kept.owner.as_deref() == Some(me);
    all.sort_by_key(|kept| !is_own(kept));
    let [site, owner, bytes, made] = [t.left_by(), t.owner(), t.size(), t.made()];
    let title = t.kept_data();
    let body = html! {
        div.heading { div {
            h1 { (title) }
            p.quiet { (t.about_kept_data()) }
        } }
        @if all.is_empty() {
            div.card.empty { h2 { (t.no_deleted_site_has_left_anything()) } }
        } @else { section.card.flush { table #kept .stacking {
            thead { tr { @for label in [site, owner, bytes, made] { th scope="col" { (label) } } td {} } }
            tbody { @for kept in &all { tr id={ "kept-" (kept.site) "-" (kept.id) } {
                th scope="row" { (label(t, kept)) small { (kept.solution) } }
                td data-label=(owner) title=[&kept.owner] { (kept.owner.as_deref().map_or("—", short_name)) }
                td data-label=(bytes) { (size(t, kept)) }
                td data-label=(made) { (t.ago(&kept.created_at)) }
                td {
                    div.actions {
                        @if is_own(kept) && !kept.is_files() { a.button.reuse href=(member.link(&format!("/catalog/{}?reuse&name={}", kept.solution, kept.site))) { (t.reuse()) } }
                        @if kept.used_by.is_empty() && (is_admin || is_own(kept)) {
                            a.button.danger.remove href=(member.link(&format!("/kept/{}?id={}", kept.site, kept.id))) { (t.remove()) }
                        }
                    }
                    @if let Some(state) = &kept.erasure { small { (t.being_erased()) span lang="en" { (state) } } }
                    @if !kept.used_by.is_empty() { small { (t.in_use_by()) (kept.used_by.join(", ")) } }
                }
            } } }
        } } }
    };
    Ok(frame.project_page(title, &member, &body))
}

pub async fn confirmation(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Query(Shown { id }): Query<Shown>,
) -> Outcome<Markup> {
    let (t, kept) = (frame.locale, member.kept_of(&name, Some(&id)).await?);
    if !member.caller.may(kept.verb_to_remove(member.caller.name()), &member.project).await? {
        return Err(Error::NotYoursToRemove.into());
    }
    let title = t.remove_the_data_of_name(label(t, &kept));
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            section.notice.bad {
                h2 {
                    @if kept.is_files() { (t.every_file_is_erased()) }
                    @else if kept.size.is_some() { (t.files_and_passwords_are_deleted()) }
                    @else { (t.passwords_and_settings_are_deleted()) }
                }
                p { (kept.owner.as_deref().map_or("—", short_name)) " · " (size(t, &kept)) }
                ul { @for object in &kept.objects { li { code { (object.kind) "/" (object.name) } } } }
            }
            @if !kept.is_files() { p #stays { (t.files_in_a_home()) } }
            div.actions {
                button #confirm .primary.danger { (t.remove()) }
                a.button href=(member.link("/kept")) { (t.cancel()) }
            }
        }
    };
    Ok(frame.project_page(&title, &member, &body))
}

pub async fn remove(
    member: Member,
    Path(Name { name }): Path<Name>,
    Query(Shown { id }): Query<Shown>,
) -> Outcome<Redirect> {
    match member.remove_kept(&name, Some(&id)).await {
        // The first of two presses has done it, or it has changed. The list shows which.
        Err(Error::NoKeptData(_)) => {}
        removed => removed?,
    }
    Ok(Redirect::to(&member.link("/kept")))
}
