//! What stands above a form: why it has not been saved, or that it shows a draft.

use maud::{Markup, html};

use super::{actions::work_is_repeated, edits::Changes, locale::Locale, words};
use crate::{
    api::{Message, Subject},
    params::{Language, Schema},
    portal::problem::Problem,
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
                h2 { (t.say("This is a draft that you have not saved", "這是您尚未儲存的草稿")) }
                @if !changes.values.is_empty() {
                    p { (t.say("Saving also saves what you changed earlier in:", "儲存時，也會一併儲存您先前在下列欄位的變更：")) }
                    (self.links(|name| changes.values.contains_key(name)))
                }
                div.actions { button #drop-draft type="button" { (t.say("Drop the draft", "捨棄草稿")) } }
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
                h2 { (t.say("Nothing has been saved", "尚未儲存")) }
                @if takes_unchecked { input type="hidden" name="unchecked" value="on"; }
                @match unsaved {
                    Unsaved::Refused(problem) => {
                        @if problem.faults.is_empty() { p { (words::problem(t, problem)) } }
                        @for fault in problem.faults.iter().filter(|fault| !fault.parameter.as_ref().is_some_and(has_field)) {
                            @if is_about_name(&fault.message) { a href="#name" { (t.say("Name", "名稱")) } }
                            @else { p { (words::line(t, &fault.message)) } }
                        }
                        (self.links(|name| problem.faults.iter().any(|fault| fault.parameter.as_ref() == Some(name))))
                    }
                    Unsaved::Contested(names) => {
                        p { (t.say("Someone has changed these too while you had this form open. Save again to put your values in their place.", "您編輯期間，其他人也變更了下列欄位。再次儲存會以您的內容取代。")) }
                        (self.links(|name| names.contains(name)))
                    }
                    Unsaved::InterruptsWork => {
                        p { (t.say("Its work is still running. This change ends that run and starts a new one, and what it has not written to a volume is lost.", "工作仍在執行。這項變更會中止目前的執行並重新開始，尚未寫入磁碟區的進度將會遺失。")) }
                        (tick("warned", t.say("End the run when I save", "儲存時中止目前的執行")))
                    }
                    Unsaved::RepeatsWork => {
                        p { (work_is_repeated(t)) }
                        (tick("warned", t.say("Run it again when I save", "儲存時重新執行")))
                    }
                    Unsaved::Unchecked(reasons) => {
                        p { (t.say("Not all of these values could be checked, so the Site may fail with them.", "部分設定無法檢查，服務可能因此無法執行。")) }
                        @for why in reasons { p { (words::line(t, why)) } }
                        (tick("unchecked", t.say("Save them unchecked", "不檢查，直接儲存")))
                    }
                }
            }
        }
    }
}
