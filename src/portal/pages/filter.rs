//! Which of a project's Sites a list shows, and in what order.

use std::{cmp::Reverse, collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use maud::{Markup, html};
use serde::{Deserialize, Deserializer, Serialize};

use crate::core::api::{Site, names};
use crate::portal::words::{self, Locale, Tone};
use crate::service::{Member, Solution, headline::Headline};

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
        let orders =
            [("", t.by_name()), ("newest", t.newest_first()), ("state", t.trouble_first()), ("owner", t.by_owner())];
        html! {
            form.filter role="search" {
                input type="hidden" name="whose" value=(self.whose);
                input #search type="search" name="q" value=(self.q) aria-label=(t.search_by_name()) placeholder=(t.search());
                (select("state", t.state(), &self.state, [("", t.any_state())].into_iter().chain(states).collect()))
                (select("template", t.template(), &self.template, [("", t.any_template())].into_iter().chain(templates).collect()))
                (select("sort", t.order(), &self.sort, orders.into()))
                button.unscripted { (t.show()) }
            }
        }
    }
}
