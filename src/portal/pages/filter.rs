//! Which of a project's Sites a list shows, and in what order.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::{Deserialize, Deserializer, Serialize};

use super::{
    Locale,
    words::{self, Tone},
};
use crate::{
    api::{Site, names},
    member::headline::Headline,
    portal::{caller::Member, solutions::Solution},
};

/// An empty field, as a form sends it, leaves nothing out.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// `mine` or `all`.
    pub whose: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    q: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    state: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    template: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    sort: String,
    /// From 0.
    #[serde(deserialize_with = "number_or_first")]
    pub page: usize,
}

fn number_or_first<'de, D: Deserializer<'de>>(text: D) -> Result<usize, D::Error> {
    Ok(String::deserialize(text)?.parse().unwrap_or_default())
}

impl Filter {
    pub fn is_mine(&self) -> bool {
        self.whose != "all"
    }

    pub fn narrows(&self) -> bool {
        [&self.q, &self.state, &self.template].iter().any(|field| !field.is_empty())
    }

    pub fn link(&self, member: &Member, page: usize) -> String {
        member.link(&format!("?{}", serde_urlencoded::to_string(Self { page, ..self.clone() }).unwrap_or_default()))
    }

    /// `sites` are in the order of their names.
    pub fn apply(&self, sites: &[Arc<Site>], member: &Member, solutions: &[Solution]) -> Vec<Arc<Site>> {
        let titles = |solution: &Solution| {
            [Locale::English, Locale::Chinese].map(|t| solution.words(t.tag())[0].clone()).join(" ")
        };
        let titles: HashMap<_, _> = solutions.iter().map(|solution| (&solution.name, titles(solution))).collect();
        let (search, tone) = (self.q.to_lowercase(), |site: &Site| words::tone(Headline::of(site, Timestamp::now())));
        let is_found = |site: &Site| {
            let template = &site.spec.template_ref.name;
            let more = [Some(template), titles.get(template), site.labels().get(names::GROUP_LABEL)]
                .map(|text| text.map_or("", String::as_str));
            let text = format!("{} {} {}", site.name_any(), site.owner_name().unwrap_or_default(), more.join(" "))
                .to_lowercase();
            search.split_whitespace().all(|word| text.contains(word))
        };
        let is_shown = |site: &&Arc<Site>| {
            (!self.is_mine() || site.owner_name() == Some(member.caller.name()))
                && (self.template.is_empty() || self.template == site.spec.template_ref.name)
                && (self.state.is_empty() || self.state == tone(site).name())
                && (search.is_empty() || is_found(site))
        };
        let mut shown: Vec<_> = sites.iter().filter(is_shown).cloned().collect();
        match self.sort.as_str() {
            "newest" => shown.sort_by_key(|site| Reverse(site.creation_timestamp())),
            "state" => shown.sort_by_cached_key(|site| tone(site)),
            "owner" => shown.sort_by(|one, other| one.owner_name().cmp(&other.owner_name())),
            _ => {}
        }
        shown
    }

    /// `templates` are names with their titles.
    pub fn form(&self, t: Locale, templates: &[(&str, String)]) -> Markup {
        let select = |name: &str, label: &str, chosen: &str, options: Vec<(&str, &str)>| {
            html! { select id=(name) name=(name) aria-label=(label) { @for (value, words) in options { option value=(value) selected[value == chosen] { (words) } } } }
        };
        let states = Tone::ALL.map(|tone| (tone.name(), tone.label(t)));
        let templates = templates.iter().map(|(name, title)| (*name, title.as_str()));
        let orders = [
            ("", t.say("By name", "依名稱")),
            ("newest", t.say("Newest first", "最新優先")),
            ("state", t.say("Trouble first", "問題優先")),
            ("owner", t.say("By owner", "依擁有者")),
        ];
        html! {
            form.filter role="search" {
                input type="hidden" name="whose" value=(self.whose);
                input #search type="search" name="q" value=(self.q) aria-label=(t.say("Search by name, owner or template", "以名稱、擁有者或方案搜尋")) placeholder=(t.say("Search", "搜尋"));
                (select("state", t.say("State", "狀態"), &self.state, [("", t.say("Any state", "所有狀態"))].into_iter().chain(states).collect()))
                (select("template", t.say("Template", "方案"), &self.template, [("", t.say("Any template", "所有方案"))].into_iter().chain(templates).collect()))
                (select("sort", t.say("Order", "排序"), &self.sort, orders.into()))
                button.unscripted { (t.say("Show", "顯示")) }
            }
        }
    }
}
