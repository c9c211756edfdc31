//! Data that has outlived its Site, to reuse or to remove.

use axum::{
    extract::{Path, Query},
    http::StatusCode,
    response::Redirect,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    Locale,
    layout::{Frame, short_name},
};
use crate::{
    api::Quantity,
    member::kept::{Kept, Unremoved},
    portal::{
        caller::{Member, Name},
        problem::Outcome,
    },
};

#[derive(Deserialize)]
pub struct Shown {
    id: String,
}

fn size(t: Locale, kept: &Kept) -> String {
    let size = kept.size.as_deref().and_then(Quantity::parse);
    size.map_or_else(|| t.say("No volume", "沒有磁碟區").to_owned(), Quantity::as_memory)
}

pub async fn page(member: Member, frame: Frame) -> Outcome<Markup> {
    let (t, me) = (frame.locale, member.caller.name());
    let (mut all, is_admin) = tokio::try_join!(member.kept(), member.caller.may("act-as", &member.project))?;
    let is_own = |kept: &Kept| kept.owner.as_deref() == Some(me);
    all.sort_by_key(|kept| !is_own(kept));
    let [site, owner, bytes, made] =
        t.say(["Left by", "Owner", "Size", "Made"], ["原本的服務", "擁有者", "大小", "建立時間"]);
    let title = t.say("Kept data", "保留的資料");
    let body = html! {
        div.heading { div {
            h1 { (title) }
            p.quiet { (t.say("Volumes and passwords that deleted Sites have left. They count against the project's storage.", "已刪除的服務留下的磁碟區與密碼，仍會佔用專案的儲存空間。")) }
        } }
        @if all.is_empty() {
            div.card.empty { h2 { (t.say("No deleted Site has left anything", "目前沒有保留的資料")) } }
        } @else { section.card.flush { table #kept .stacking {
            thead { tr { @for label in [site, owner, bytes, made] { th scope="col" { (label) } } td {} } }
            tbody { @for kept in &all { tr id={ "kept-" (kept.site) "-" (kept.id) } {
                th scope="row" { (kept.site) small { (kept.solution) } }
                td data-label=(owner) title=[&kept.owner] { (kept.owner.as_deref().map_or("—", short_name)) }
                td data-label=(bytes) { (size(t, kept)) }
                td data-label=(made) { (t.ago(&kept.created_at)) }
                td {
                    div.actions {
                        @if is_own(kept) { a.button.reuse href=(member.link(&format!("/catalog/{}?reuse&name={}", kept.solution, kept.site))) { (t.say("Reuse", "再次使用")) } }
                        @if kept.used_by.is_empty() && (is_admin || is_own(kept)) {
                            a.button.danger.remove href=(member.link(&format!("/kept/{}?id={}", kept.site, kept.id))) { (t.say("Remove", "移除")) }
                        }
                    }
                    @if !kept.used_by.is_empty() { small { (t.say("In use by ", "使用中：")) (kept.used_by.join(", ")) } }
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
        return Err(Unremoved::NotYours.into());
    }
    let title = t.say(format!("Remove the data of {name}?"), format!("要移除 {name} 的資料嗎？"));
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            section.notice.bad {
                h2 {
                    @if kept.size.is_some() { (t.say("Its files and passwords are deleted for good", "其中的檔案與密碼將永久刪除")) }
                    @else { (t.say("Its passwords and settings are deleted for good", "其中的密碼與設定將永久刪除")) }
                }
                p { (kept.owner.as_deref().map_or("—", short_name)) " · " (size(t, &kept)) }
                ul { @for object in &kept.objects { li { code { (object.kind) "/" (object.name) } } } }
            }
            p #stays { (t.say("Files in a home, or elsewhere on the project's own volume, stay.", "家目錄與專案磁碟區中的其他檔案不受影響。")) }
            div.actions {
                button #confirm .primary.danger { (t.say("Remove", "移除")) }
                a.button href=(member.link("/kept")) { (t.say("Cancel", "取消")) }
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
    match member.kept_of(&name, Some(&id)).await {
        // The first of two presses has done it, or it has changed. The list shows which.
        Err(problem) if problem.status == StatusCode::NOT_FOUND => {}
        kept => member.remove_kept(&kept?).await?,
    }
    Ok(Redirect::to(&member.link("/kept")))
}
