//! One hidden value, for the Site's owner.

use axum::{Form, extract::Path};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::Frame;
use crate::portal::{caller::Name, problem::Outcome};
use crate::service::Member;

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
            p.quiet { (t.reveal_is_on_record()) }
            a.button href=(member.site_link(&name, "")) { (t.back_to()) (name) }
        }
    };
    Ok(frame.project_page(&name, &member, &body))
}
