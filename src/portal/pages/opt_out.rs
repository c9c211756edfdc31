//! Where a person turns their notices off, and on again.

use axum::{extract::Form, response::Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::Frame;
use crate::portal::problem::Outcome;
use crate::service::Caller;

#[derive(Deserialize)]
pub struct Fields {
    wanted: bool,
}

pub async fn page(caller: Caller, frame: Frame) -> Outcome<Markup> {
    let (t, are_wanted) = (frame.locale, caller.wants_notices().await?);
    let body = html! {
        form.card.narrow method="post" {
            h1 { (t.notices()) }
            p { (t.about_notices()) }
            p #state { strong { @if are_wanted { (t.notices_are_on()) } @else { (t.notices_are_off()) } } }
            button #switch .primary[!are_wanted] name="wanted" value=(!are_wanted) { @if are_wanted { (t.turn_off()) } @else { (t.turn_on()) } }
        }
    };
    Ok(frame.page(t.notices(), Some(&caller), &body))
}

pub async fn switch(caller: Caller, Form(Fields { wanted }): Form<Fields>) -> Outcome<Redirect> {
    caller.set_notices(wanted).await?;
    Ok(Redirect::to("/notices"))
}
