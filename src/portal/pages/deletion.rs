//! Deleting a Site, after saying what goes and what is kept.

use axum::{Form, extract::Path, http::StatusCode, response::Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    Locale,
    actions::{shown, work_is_lost},
    layout::Frame,
};
use crate::{
    member::{
        ColumnReader,
        deletion::{dependents, fates},
    },
    portal::{
        caller::{Member, Name, check_is_shown},
        problem::Outcome,
    },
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
        Err(problem) if problem.status == StatusCode::NOT_FOUND => {}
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
    html! { @for path in paths { li { (t.say("The files under ", "")) code { (path) } (t.say("", " 之下的檔案")) } } }
}

fn objects(t: Locale, names: &[String]) -> Markup {
    html! { @if !names.is_empty() { details { summary { (t.say("Objects", "資源物件")) } ul { @for name in names { li { code { (name) } } } } } } }
}

pub async fn page(member: Member, frame: Frame, Path(Name { name }): Path<Name>) -> Outcome<Markup> {
    let (t, (site, reviewed)) = (frame.locale, member.site(&name).await?);
    member.check_may_change(&site).await?;
    let mut fates = fates(&ColumnReader::new(&reviewed.portal.own), &site).await;
    let stack = site.status.as_ref().and_then(|status| status.stack.as_ref());
    fates.deleted.extend(stack.iter().flat_map(|stack| &stack.resources).map(|it| format!("{}/{}", it.type_, it.name)));
    let dependents = dependents(&site, &reviewed.sites().await?);
    let title = t.say(format!("Delete {name}?"), format!("要刪除 {name} 嗎？"));
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            p { (t.say("This cannot be undone. To free its resources and keep the Site, stop it instead.", "刪除後無法復原。若只想釋出資源，請改為停止服務。")) }
            @if site.has_unfinished_work() { p #warning .error { (work_is_lost(t)) } }
            @if !dependents.is_empty() {
                p #dependents .error { (t.say("These Sites use it, and will stop working: ", "下列服務正在使用它，刪除後將無法運作：")) (dependents.join(", ")) }
            }
            section #deleted .notice.bad {
                h2 { (t.say("What goes", "將會刪除")) }
                ul {
                    li { (t.say("Its address. A new Site of this name may get another, so saved links stop working.", "服務的網址。日後同名的服務可能有不同的網址，已儲存的連結將會失效。")) }
                    (files_under(t, &fates.deleted_paths))
                    @if stack.is_some() { li { (t.say("Its servers with their disks, and its volumes unless the template retains them.", "服務的虛擬機器及其磁碟，以及未被範本保留的磁碟區。")) } }
                    li { (t.say("Its settings, and every file that is not listed below.", "服務的設定，以及未列在下方的所有檔案。")) }
                }
                (objects(t, &fates.deleted))
            }
            section #kept .notice.good {
                h2 { (t.say("What stays", "將會保留")) }
                ul {
                    (files_under(t, &fates.kept_paths))
                    li { (t.say("The project's own volumes, buckets and Secrets, with their data.", "專案本身的磁碟區、儲存貯體與密鑰，及其中的資料。")) }
                }
                @if !fates.kept.is_empty() {
                    p { (t.say("What it has kept of its own is then listed under Kept data, to reuse or to remove.", "服務自己留下的資料會列在「保留的資料」中，可以再次使用或移除。")) }
                }
                (objects(t, &fates.kept))
            }
            (shown(&site))
            div.actions {
                button #confirm .primary.danger { (t.say("Delete", "刪除")) }
                a.button href=(member.site_link(&name, "")) { (t.say("Cancel", "取消")) }
            }
        }
    };
    Ok(frame.project_page(&title, &member, &body))
}
