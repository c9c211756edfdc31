//! One parameter's control.

use maud::{Markup, html};

use super::entries::{SAVED, columns_of, input_name};
use crate::cluster::sources::Unlisted;
use crate::core::api::{Json, Message, items_of, text_of};
use crate::core::params::{Choice, Field, Language, Parameter, Rule, Shape, Type};
use crate::portal::words::{self, Locale};

pub struct Control<'a> {
    pub locale: Locale,
    pub language: &'a Language,
    pub field: &'a Field,
    pub parameter: &'a Parameter,
    pub choices: Option<&'a [Choice]>,
    pub unlisted: Option<&'a Unlisted>,
    pub value: Json,
    pub is_saved_unseen: bool,
    pub is_forgotten: bool,
    pub is_fixed: bool,
    pub faults: Vec<&'a Message>,
    /// Hidden inputs that say what it first showed.
    pub start: Vec<(String, String)>,
}

fn text(value: &Json) -> String {
    if value.is_null() { String::new() } else { text_of(value) }
}

impl Control<'_> {
    pub fn render(&self) -> Markup {
        let (t, parameter) = (self.locale, self.parameter);
        let label = html! {
            (self.language.translate(&self.field.label))
            @if !parameter.required || parameter.defaults_to_site_name { span.optional { (t.optional()) } }
        };
        let notes = html! {
            div id=(self.notes_id()) {
                @for fault in &self.faults { p.error { (words::complaint(t, self.language, fault, !self.field.description.is_empty())) } }
                @if !self.field.description.is_empty() { p.hint { (self.language.translate(&self.field.description)) } }
                @if let Some((min, max)) = self.range().filter(|_| self.faults.is_empty() && self.choices.is_none()) { p.hint { (words::bounds(t, min, max)) } }
                @if items_of(&self.value).iter().any(|row| row[SAVED].as_str().is_some_and(|name| !name.is_empty())) {
                    p.hint { (t.saved_values_are_hidden()) }
                }
                @if let Some(why) = self.unlisted {
                    p.hint.warning { (t.choices_cannot_be_listed_now()) span lang="en" { (why) } }
                }
                @if self.choices.is_some_and(<[_]>::is_empty) && parameter.shape() != Shape::Env {
                    p.hint { (t.project_has_nothing_to_choose_here()) }
                }
            }
            @for (name, value) in &self.start { input type="hidden" name=(name) value=(value); }
            @if self.is_saved_unseen {
                p.hint { (t.a_value_is_saved()) }
                @if !parameter.must_be_given() {
                    label.tick { input type="checkbox" name=(input_name(parameter, "forget")) checked[self.is_forgotten]; (t.remove_the_saved_value()) }
                }
            }
        };
        let several = self.choices.filter(|_| parameter.type_ == Type::List);
        html! {
            @if self.is_fixed {
                div.field {
                    label for=(self.id()) { (self.language.translate(&self.field.label)) }
                    input id=(self.id()) value=(Some(text(&self.value)).filter(|it| !it.is_empty()).unwrap_or("—".into())) readonly aria-describedby=(self.notes_id());
                    p.hint id=(self.notes_id()) { (t.cannot_be_changed_once_site()) }
                }
            } @else if parameter.shape().is_list() {
                fieldset.field id=(self.id()) aria-describedby=(self.notes_id()) { legend { (label) } (self.rows()) (notes) }
            } @else if let Some(choices) = several {
                fieldset.field id=(self.id()) aria-describedby=(self.notes_id()) { legend { (label) } (self.ticks(choices)) (notes) }
            } @else if self.is_checkbox() {
                div.field {
                    label.tick {
                        input id=(self.id()) type="checkbox" name=(input_name(parameter, "tick")) aria-describedby=(self.notes_id())
                            checked[parameter.accept(&self.value).is_ok_and(|value| value == true)];
                        (label)
                    }
                    (notes)
                }
            } @else {
                div.field { label for=(self.id()) { (label) } (self.single()) (notes) }
            }
        }
    }

    /// A box cannot say that it was left out, which an optional switch with no default may be.
    fn is_checkbox(&self) -> bool {
        let parameter = self.parameter;
        parameter.type_ == Type::Boolean && (parameter.required || parameter.default.is_some()) && !self.is_secret()
    }

    fn accepted(&self) -> Option<Json> {
        self.parameter.accept(&self.value).ok().filter(|_| !self.value.is_null())
    }

    fn range(&self) -> Option<(Option<f64>, Option<f64>)> {
        let mut rules = self.parameter.constraints.iter().map(|constraint| &constraint.rule);
        rules.find_map(|rule| if let Rule::Range { min, max } = *rule { Some((min, max)) } else { None })
    }

    fn is_secret(&self) -> bool {
        self.parameter.is_hidden() || self.is_saved_unseen
    }

    fn id(&self) -> String {
        format!("field-{}", self.parameter.name)
    }

    fn notes_id(&self) -> String {
        format!("notes-{}", self.parameter.name)
    }

    fn single(&self) -> Markup {
        let (parameter, name, invalid) =
            (self.parameter, input_name(self.parameter, "value"), (!self.faults.is_empty()).then_some("true"));
        let accepted = self.accepted();
        let with_commas = accepted.iter().flat_map(items_of).map(text).collect::<Vec<_>>().join(", ");
        let value = match parameter.type_ {
            Type::List if accepted.is_some() && parameter.accept(&with_commas.as_str().into()).ok() == accepted => {
                with_commas
            }
            Type::Boolean => text(accepted.as_ref().unwrap_or(&self.value)),
            _ => text(&self.value),
        };
        let t = self.locale;
        let yes_or_no = [Choice::new(t.yes(), "true"), Choice::new(t.no(), "false")];
        let choices = self.choices.or((parameter.type_ == Type::Boolean).then_some(&yes_or_no));
        let is_long = (parameter.type_ == Type::Json && !self.is_secret())
            || self.field.written["type"] == "textarea"
            || value.contains(['\n', '\r']);
        // A box of the type `number` sends nothing for what it cannot read. A phone's digits have no minus.
        let type_ = if self.is_secret() { "password" } else { "text" };
        let has_digits = parameter.type_ == Type::Number && self.range().is_some_and(|(min, _)| min >= Some(0.0));
        html! {
            @if let Some(choices) = choices {
                select id=(self.id()) name=(name) aria-describedby=(self.notes_id()) aria-invalid=[invalid] {
                    (self.options(choices, &value, value.is_empty() || parameter.default.is_none()))
                }
            } @else if is_long {
                // The parser drops one line break after the tag.
                textarea id=(self.id()) name=(name) rows="4" aria-describedby=(self.notes_id()) aria-invalid=[invalid] { "\n" (value) }
            } @else {
                input id=(self.id()) name=(name) type=(type_) value=(value) inputmode=[has_digits.then_some("decimal")]
                    autocomplete=(if type_ == "password" { "new-password" } else { "off" }) autocapitalize="none"
                    aria-describedby=(self.notes_id()) aria-invalid=[invalid];
            }
        }
    }

    /// A value that is no longer offered stays a choice, so that opening the form changes nothing.
    fn options(&self, choices: &[Choice], value: &str, with_blank: bool) -> Markup {
        let chosen = crate::cluster::sources::pick(choices, value);
        html! {
            @if with_blank { option value="" { "—" } }
            @if chosen.is_none() && !value.is_empty() { option value=(value) selected { (value) } }
            @for choice in choices {
                option value=(choice.value) selected[chosen == Some(choice)] { (self.language.translate(&choice.label())) }
            }
        }
    }

    fn ticks(&self, choices: &[Choice]) -> Markup {
        let ticked = self.accepted().unwrap_or_else(|| self.value.clone());
        let ticked: Vec<_> = items_of(&ticked).iter().map(text).collect();
        let gone = ticked
            .iter()
            .filter(|value| crate::cluster::sources::pick(choices, value).is_none())
            .map(|value| Choice::plain(value));
        html! {
            @for choice in choices.iter().cloned().chain(gone) {
                label.tick {
                    input type="checkbox" name=(input_name(self.parameter, "tick")) value=(choice.value)
                        checked[ticked.contains(&choice.value) || ticked.contains(&choice.label())];
                    (self.language.translate(&choice.label()))
                }
            }
        }
    }

    /// With a spare row, which is all that a browser without the script has.
    fn rows(&self) -> Markup {
        let rows = self.accepted().unwrap_or_else(|| self.value.clone());
        html! {
            div.rows { @for row in items_of(&rows).iter().chain([&Json::Null]) { (self.row(row)) } }
            template { (self.row(&Json::Null)) }
            button.add-row.scripted type="button" hidden { "+ " (self.locale.add_a_row()) }
        }
    }

    fn row(&self, row: &Json) -> Markup {
        let (t, shape) = (self.locale, self.parameter.shape());
        let cell = |column: &str| {
            let (name, value) = (input_name(self.parameter, column), text(&row[column]));
            let (label, is_chosen) = (
                words::column(t, column, shape == Shape::Env),
                ["secret", "persistent_volume", "name"].contains(&column),
            );
            let is_kept = column == "value" && !text(&row[SAVED]).is_empty();
            html! {
                label {
                    span { (label) }
                    @if column == "readOnly" {
                        select name=(name) {
                            option value="false" { (t.read_and_write()) }
                            option value="true" selected[value == "true"] { (t.read_only()) }
                        }
                    } @else if let Some(choices) = self.choices.filter(|_| is_chosen) {
                        select name=(name) { (self.options(choices, &value, true)) }
                    } @else {
                        input name=(name) value=(value) placeholder=[is_kept.then_some(t.unchanged())] autocomplete="off" autocapitalize="none";
                    }
                }
            }
        };
        html! {
            div.row {
                @for column in columns_of(shape) {
                    @if *column == SAVED { input type="hidden" name=(input_name(self.parameter, SAVED)) value=(text(&row[SAVED])); } @else { (cell(column)) }
                }
                button.remove-row.scripted type="button" hidden aria-label=(t.remove_this_row()) { "×" }
            }
        }
    }
}
