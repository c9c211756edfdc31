use super::{
    super::allowance::{Applicant, Holder, SITES, left},
    *,
};
use crate::{api::Quantity, domain::quota::Rank};

const GPU: &str = "requests.nvidia.com/gpu";

/// Sites come in the order of their names.
fn holder(name: &str, template: &str, gpus: u32) -> Holder {
    let takes = serde_json::from_value(json!({GPU: gpus, "requests.cpu": 1})).unwrap();
    Holder { rank: Rank { since: None, created: None, site: name.into() }, template: Some(template.into()), takes }
}

fn applicant(name: &str, gpus: u32, specs: &[Json]) -> Applicant {
    Applicant {
        wants: holder(name, "notebook", gpus),
        holds: None,
        uncounted: None,
        policies: specs.iter().map(|spec| policy("p", spec)).collect(),
    }
}

fn said(applicant: &Applicant, holders: &[Holder], waiting: &[Applicant]) -> String {
    applicant.refusals(holders, waiting).iter().map(ToString::to_string).collect()
}

#[test]
fn each_policy_counts_the_sites_that_it_covers_and_names_them() {
    let others = [holder("lab", "notebook", 1), holder("db", "postgres", 0), holder("train", "training", 2)];
    for (gpus, spec, words) in [
        (1, json!({"perOwner": {"sites": 4, "hard": {GPU: 4, "cpu": 4}}}), ""),
        (
            2,
            json!({"perOwner": {"hard": {GPU: 4}}}),
            "allows each owner 4 of requests.nvidia.com/gpu at once, and the Site needs 2; it starts when its owner's other Sites leave room: lab, train",
        ),
        (2, json!({"perOwner": {"hard": {GPU: 3}}, "templates": ["notebook"]}), ""),
        (0, json!({"perOwner": {"hard": {GPU: 1}}}), ""),
        (
            0,
            json!({"perOwner": {"sites": 3}}),
            "3 of Sites at once, and the Site needs 1; it starts when its owner's other Sites leave room: db, lab, train",
        ),
        (0, json!({"perOwner": {"hard": {"cpu": 3}}}), "3 of requests.cpu"),
        (5, json!({"perOwner": {"hard": {GPU: 4}}}), "can never fit"),
        (5, json!({"perOwner": {"hard": {GPU: 4}}, "dryRun": true}), ""),
    ] {
        let said = said(&applicant("new", gpus, &[json!({}), spec.clone()]), &others, &[]);
        assert!(said.contains(words) && said.is_empty() == words.is_empty(), "{spec}: {said}");
    }
    let policies = [json!({"perOwner": {"sites": 5, "hard": {GPU: 9}}}), json!({"perOwner": {"hard": {GPU: 2}}})];
    let left = left(&policies.map(|spec| policy("p", &spec)), &others);
    assert_eq!((left[SITES].to_string(), left[GPU]), ("2".to_owned(), Quantity::ZERO));
}

#[test]
fn only_growth_is_judged() {
    let others = [holder("a", "notebook", 4), holder("b", "notebook", 4)];
    for (gpus, grows) in [(3, false), (4, false), (5, true)] {
        let mut running = applicant("b", gpus, &[json!({"perOwner": {"sites": 1, "hard": {GPU: 6}}})]);
        running.holds = Some(others[1].takes.clone());
        assert_eq!((running.grows(), !said(&running, &others, &[]).is_empty()), (grows, grows));
    }
}

#[test]
fn an_older_site_goes_first_only_if_it_fits() {
    let specs = [json!({"perOwner": {"hard": {GPU: 2}}})];
    let running = [holder("a", "notebook", 1)];
    let waiting =
        |older_needs| [applicant("b", older_needs, &specs), applicant("c", 1, &specs), applicant("d", 1, &specs)];
    assert!(said(&applicant("c", 1, &specs), &running, &waiting(1)).ends_with("a, b"));
    assert_eq!(said(&applicant("c", 1, &specs), &running, &waiting(2)), "");
}

#[test]
fn a_dry_run_names_only_the_site_that_came_later() {
    let specs = [json!({"perOwner": {"sites": 1}, "dryRun": true})];
    let running = [holder("a", "notebook", 1), holder("b", "notebook", 1)];
    assert_eq!(["a", "b"].map(|name| applicant(name, 1, &specs).dry_run_notes(&running).len()), [0, 1]);
}
