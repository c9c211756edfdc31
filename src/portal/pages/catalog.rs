//! The catalog, by category.

use std::collections::BTreeMap;

use axum::extract::Query;
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{Frame, tile};
use crate::core::api::text_of;
use crate::core::params::Rule;
use crate::portal::{problem::Outcome, words::Locale};
use crate::service::{Member, Solution};

#[derive(Deserialize)]
pub struct Search {
    #[serde(default)]
    q: String,
}

/// Such as its images, which say what software it has.
fn fixed_choices(solution: &Solution) -> Vec<String> {
    let mut texts = Vec::new();
    for parameter in solution.package.example_schema().parameters.values().filter(|it| it.offered && !it.is_hidden()) {
        let allowed =
            parameter.constraints.iter().flat_map(|it| if let Rule::OneOf(all) = &it.rule { &all[..] } else { &[] });
        texts.extend(allowed.chain(&parameter.listed).cloned().chain(parameter.default.as_ref().map(text_of)));
    }
    texts
}

pub async fn page(member: Member, frame: Frame, Query(Search { q }): Query<Search>) -> Outcome<Markup> {
    let t = frame.locale;
    let mut categories = BTreeMap::<_, Vec<_>>::new();
    for solution in member.review("list").await?.solutions().await? {
        let [title, description, category] = solution.words(t.tag());
        let text = [Locale::English, Locale::Chinese].map(|it| solution.words(it.tag()).join(" ")).join(" ");
        let text = format!("{} {text} {}", solution.name, fixed_choices(&solution).join(" ")).to_lowercase();
        if q.to_lowercase().split_whitespace().all(|word| text.contains(word)) {
            categories.entry((category.is_empty(), category)).or_default().push((solution, title, description));
        }
    }
    let body = html! {
        div.heading {
            div {
                h1 { (t.catalog()) }
                p.quiet { (t.pick_a_service()) }
            }
            form.search role="search" { div {
                input #search type="search" name="q" value=(q) aria-label=(t.search_the_catalog())
                    placeholder=(t.search());
                button { (t.search()) }
            } }
        }
        div #results .categories {
            @for ((is_unnamed, category), solutions) in &categories {
                section {
                    h2.category { @if *is_unnamed { (t.other()) } @else { (category) } }
                    ul.cards {
                        @for (solution, title, description) in solutions {
                            li { a.card.choice href=(member.link(&format!("/catalog/{}", solution.name))) {
                                (tile(&solution.name, title))
                                div { h3 { (title) } p { (description) } small { (t.version()) (solution.package.metadata.version) } }
                            } }
                        }
                    }
                }
            }
            @if categories.is_empty() {
                p.card.empty role="status" {
                    @if q.is_empty() { (t.nothing_has_been_published_for_project()) }
                    @else { (t.nothing_matches_that_search()) a href=(member.link("/catalog")) { (t.show_all()) } }
                }
            }
        }
    };
    Ok(frame.project_page(t.catalog(), &member, &body))
}
