//! What stands above a form: why it has not been saved, or that it shows a draft.

use maud::{Markup, html};

use super::edits::Changes;
use crate::core::api::{Message, Subject};
use crate::core::params::{Language, Schema};
use crate::portal::{
    problem::Problem,
    words::{self, locale::Locale},
};

/// Why a press has saved nothing.
pub enum Unsaved {
    Refused(Problem),
    /// Someone else has changed these parameters too.
    Contested(Vec<String>),
    InterruptsWork,
    RepeatsWork,
    /// With why some of the values could not be checked.
    Unchecked(Vec<Message>),
}

pub struct Notices<'a> {
    pub t: Locale,
    pub language: Language,
    pub schema: &'a Schema,
}

pub fn is_about_name(message: &Message) -> bool {
    message.subject() == Some(&Subject::Name)
}

impl Notices<'_> {
    fn links(&self, is_named: impl Fn(&String) -> bool) -> Markup {
        let fields = self.schema.form.fields().filter(|field| is_named(&field.parameter));
        html! { @for field in fields { a href={ "#field-" (field.parameter) } { (self.language.translate(&field.label)) } } }
    }

    pub fn restored(&self, changes: &Changes) -> Markup {
        let t = self.t;
        html! {
            section #restored .card.notice.waiting role="status" {
                h2 { (t.this_is_a_draft()) }
                @if !changes.values.is_empty() {
                    p { (t.saving_also_saves_what_you_changed()) }
                    (self.links(|name| changes.values.contains_key(name)))
                }
                div.actions { button #drop-draft type="button" { (t.drop_the_draft()) } }
            }
        }
    }

    /// Links to the fields at fault, and the faults that have no field. `takes_unchecked` is an earlier answer to keep.
    pub fn trouble(&self, unsaved: &Unsaved, takes_unchecked: bool) -> Markup {
        let t = self.t;
        let has_field = |name: &String| self.schema.form.fields().any(|field| field.parameter == *name);
        let tick =
            |name: &str, words: &str| html! { label.tick { input id=(name) type="checkbox" name=(name); (words) } };
        html! {
            section #trouble .card.notice.bad role="alert" tabindex="-1" autofocus {
                h2 { (t.nothing_has_been_saved()) }
                @if takes_unchecked { input type="hidden" name="unchecked" value="on"; }
                @match unsaved {
                    Unsaved::Refused(problem) => {
                        @if problem.faults.is_empty() { p { (words::problem(t, problem)) } }
                        @for fault in problem.faults.iter().filter(|fault| !fault.parameter.as_ref().is_some_and(has_field)) {
                            @if is_about_name(&fault.message) { a href="#name" { (t.name()) } }
                            @else { p { (words::line(t, &fault.message)) } }
                        }
                        (self.links(|name| problem.faults.iter().any(|fault| fault.parameter.as_ref() == Some(name))))
                    }
                    Unsaved::Contested(names) => {
                        p { (t.changed_by_someone_else()) }
                        (self.links(|name| names.contains(name)))
                    }
                    Unsaved::InterruptsWork => {
                        p { (t.saving_ends_its_work()) }
                        (tick("warned", t.end_run_when_i_save()))
                    }
                    Unsaved::RepeatsWork => {
                        p { (t.its_work_has_ended()) }
                        (tick("warned", t.run_again_when_i_save()))
                    }
                    Unsaved::Unchecked(reasons) => {
                        p { (t.not_all_values_are_checked()) }
                        @for why in reasons { p { (words::line(t, why)) } }
                        (tick("unchecked", t.save_them_unchecked()))
                    }
                }
            }
        }
    }
}
