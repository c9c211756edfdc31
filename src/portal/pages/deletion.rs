//! Deleting a Site, after saying what goes and what is kept.

use axum::{Form, extract::Path, response::Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::{actions::shown, layout::Frame};
use crate::portal::{caller::Name, problem::Outcome, words::Locale};
use crate::service::{
    ColumnReader, Error, Member, check_is_shown,
    deletion::{dependents, fates},
};

#[derive(Deserialize)]
pub struct Shown {
    uid: Option<String>,
}

pub async fn delete(
    member: Member,
    Path(Name { name }): Path<Name>,
    Form(Shown { uid }): Form<Shown>,
) -> Outcome<Redirect> {
    match member.site(&name).await {
        // The first of two presses has done it.
        Err(Error::NoSite { .. }) => {}
        found => {
            let (site, _) = found?;
            check_is_shown(&site, uid.as_deref())?;
            member.check_may_change(&site).await?;
            member.delete(&site).await?;
        }
    }
    Ok(Redirect::to(&member.link("")))
}

fn files_under<'a>(t: Locale, paths: impl IntoIterator<Item = &'a String>) -> Markup {
    html! { @for path in paths { li { (t.the_files_under()) code { (path) } (t.after_paths()) } } }
}

fn objects(t: Locale, names: &[String]) -> Markup {
    html! { @if !names.is_empty() { details { summary { (t.objects()) } ul { @for name in names { li { code { (name) } } } } } } }
}

pub async fn page(member: Member, frame: Frame, Path(Name { name }): Path<Name>) -> Outcome<Markup> {
    let (t, (site, reviewed)) = (frame.locale, member.site(&name).await?);
    member.check_may_change(&site).await?;
    let mut fates = fates(&ColumnReader::new(&reviewed.service.own), &site).await;
    let stack = site.status.as_ref().and_then(|status| status.stack.as_ref());
    fates.deleted.extend(stack.iter().flat_map(|stack| &stack.resources).map(|it| format!("{}/{}", it.type_, it.name)));
    let dependents = dependents(&site, &reviewed.sites().await?);
    let title = t.delete_name(&name);
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            p { (t.this_cannot_be_undone()) }
            @if site.has_unfinished_work() { p #warning .error { (t.its_work_is_still_running()) } }
            @if !dependents.is_empty() {
                p #dependents .error { (t.these_sites_use_it()) (dependents.join(", ")) }
            }
            section #deleted .notice.bad {
                h2 { (t.what_goes()) }
                ul {
                    li { (t.its_address()) }
                    (files_under(t, &fates.deleted_paths))
                    @if stack.is_some() { li { (t.its_servers_with_their_disks()) } }
                    li { (t.its_settings()) }
                }
                (objects(t, &fates.deleted))
            }
            section #kept .notice.good {
                h2 { (t.what_stays()) }
                ul {
                    (files_under(t, &fates.kept_paths))
                    li { (t.the_projects_own_volumes()) }
                }
                @if !fates.kept.is_empty() {
                    p { (t.what_it_has_kept()) }
                }
                (objects(t, &fates.kept))
            }
            (shown(&site))
            div.actions {
                button #confirm .primary.danger { (t.delete()) }
                a.button href=(member.site_link(&name, "")) { (t.cancel()) }
            }
        }
    };
    Ok(frame.project_page(&title, &member, &body))
}
