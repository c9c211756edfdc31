//! Deleting a Site, after saying what goes and what is kept.

use axum::{extract::Path, response::Redirect};
use futures::{StreamExt, stream};
use maud::{Markup, html};

use super::layout::Frame;
use crate::{
    api::{Entry, Json, items_of, text_of},
    kinds,
    member::ColumnReader,
    portal::{
        caller::{Member, Name},
        problem::Outcome,
    },
};

pub async fn delete(member: Member, Path(Name { name }): Path<Name>) -> Outcome<Redirect> {
    member.delete(&name).await?;
    Ok(Redirect::to(&member.link("")))
}

/// The object and the claims that it has made, each with whether it is kept.
fn fates(entry: &Entry, live: &Json) -> Vec<(String, bool)> {
    let kept = if live.is_null() {
        kinds::traits(entry.id.group_kind()).kept
    } else {
        live["metadata"]["ownerReferences"].is_null()
    };
    let keeps_claims = kept || live["spec"]["persistentVolumeClaimRetentionPolicy"]["whenDeleted"] != "Delete";
    let claims = items_of(&live["spec"]["volumeClaimTemplates"]).iter().map(|claim| {
        (format!("PersistentVolumeClaim/{}-{}-*", text_of(&claim["metadata"]["name"]), entry.id.name), keeps_claims)
    });
    [(entry.id.to_string(), kept)].into_iter().chain(claims).collect()
}

pub async fn page(member: Member, frame: Frame, Path(Name { name }): Path<Name>) -> Outcome<Markup> {
    let (t, (site, reviewed)) = (frame.locale, member.site(&name).await?);
    let reader = ColumnReader::new(&reviewed.portal.own);
    let made = site.status.iter().flat_map(|status| &status.resources).filter(|entry| entry.uid.is_some());
    let looks: Vec<_> =
        made.map(|entry| async { fates(entry, &reader.object(&site, entry).await.unwrap_or_default()) }).collect();
    let (kept, deleted): (Vec<_>, Vec<_>) =
        stream::iter(looks).buffered(8).concat().await.into_iter().partition(|(_, kept)| *kept);
    let stack = site.status.as_ref().and_then(|status| status.stack.as_ref());
    let title = t.say(format!("Delete {name}?"), format!("要刪除 {name} 嗎？"));
    let body = html! {
        form.card.narrow.wide method="post" {
            h1 { (title) }
            p { (t.say("This cannot be undone. To free its resources and keep the Site, stop it instead.", "刪除後無法復原。若只想釋出資源，請改為停止服務。")) }
            section #deleted .notice.bad {
                h2 { (t.say("Deleted", "將會刪除")) }
                ul { @for (object, _) in &deleted { li { code { (object) } } } }
                @if let Some(stack) = stack {
                    ul { @for resource in &stack.resources { li { code { (resource.type_) "/" (resource.name) } } } }
                    p { (t.say("Its servers with their disks, and the volumes listed here unless the template retains them.", "服務的虛擬機器及其磁碟，以及上列未被範本保留的磁碟區。")) }
                }
                p { (t.say("Its settings, and any file that is not on a volume.", "服務的設定，以及不在磁碟區上的所有檔案。")) }
            }
            section #kept .notice.good {
                h2 { (t.say("Kept", "將會保留")) }
                ul { @for (object, _) in &kept { li { code { (object) } } } }
                p { (t.say("The project's own volumes, buckets and Secrets, with their data.", "專案本身的磁碟區、儲存貯體與密鑰，及其中的資料。")) }
                @if !kept.is_empty() { p { (t.say("A new Site with the same name, template and owner takes the rest back.", "日後以相同的名稱、方案與擁有者建立服務，即可取回上列物件。")) } }
            }
            div.actions {
                button #confirm .primary.danger { (t.say("Delete", "刪除")) }
                a.button href=(member.site_link(&name, "")) { (t.say("Cancel", "取消")) }
            }
        }
    };
    Ok(frame.project_page(&title, &member, &body))
}
