//! One hidden value, for the Site's owner.

use axum::{Form, extract::Path};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::Frame;
use crate::portal::{
    caller::{Member, Name},
    problem::Outcome,
};

#[derive(Deserialize)]
pub struct Wish {
    parameter: String,
}

pub async fn page(
    member: Member,
    frame: Frame,
    Path(Name { name }): Path<Name>,
    Form(Wish { parameter }): Form<Wish>,
) -> Outcome<Markup> {
    let (t, value) = (frame.locale, member.reveal(&member.site(&name).await?.0, &parameter).await?);
    let body = html! {
        section.card.narrow {
            h1 { (name) " · " (parameter) }
            pre #revealed tabindex="0" { (value) }
            p.quiet { (t.say("The Site's events now say that you have seen this.", "服務的事件已記錄您查看過這個值。")) }
            a.button href=(member.site_link(&name, "")) { (t.say("Back to ", "返回 ")) (name) }
        }
    };
    Ok(frame.project_page(&name, &member, &body))
}
