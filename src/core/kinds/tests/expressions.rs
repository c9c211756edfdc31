use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::core::api::GspKind;
use crate::core::kinds::expression::{Expression, Scope};

fn truth(source: &str, object: &Json) -> Result<bool, String> {
    Expression::new("it", source).is_true(&Scope::of(object))
}

fn published(name: &str, spec: Json) -> GspKind {
    GspKind::new(name, serde_json::from_value(spec).unwrap())
}

#[test]
fn an_absent_field_is_not_true_and_does_not_hide_the_rest() {
    let object = json!({"status": {"state": "Done", "gone": null, "list": []}});
    for (source, expected) in [
        ("status.other == 'x'", false),
        ("status.other != 'x'", false),
        ("status.gone.deeper", false),
        ("status.list[0] == 1", false),
        ("status.other == 'x' || status.state == 'Done'", true),
        ("!has(spec.suspend)", true),
    ] {
        assert_eq!(truth(source, &object), Ok(expected), "{source}");
    }
}

#[test]
fn a_bad_expression_says_what_is_wrong() {
    for (source, words) in [
        ("status.state ==", "it does not compile: at 1:"),
        ("stauts.state == 'Done'", "there is no variable `stauts`"),
        ("status.state.containz('a')", "there is no function `containz`"),
        ("size(lists.range(1000000000)) > 0", "there is no function"),
        ("'Done'", "must give true or false"),
        ("1 / 0 == 1", "it fails"),
        (&"(".repeat(2000), "does not compile"),
        (&format!("{}1 > 0", "1 + ".repeat(1000)), "does not compile"),
        (&" ".repeat(4097), "4096 characters"),
    ] {
        let fault = truth(source, &Json::Null).unwrap_err();
        assert!(fault.contains(words), "{source}: {fault}");
    }
}

#[test]
fn loops_and_growth_are_cut_off() {
    let object = json!({"spec": {"list": (0..200).collect::<Vec<_>>(), "text": "x".repeat(1000)}});
    let doubled =
        (0..9).fold("[spec.text]".to_owned(), |inner, _| format!("{inner}.map(t, t + t + t + t + t + t + t + t)"));
    for source in [
        "spec.list.all(a, spec.list.all(b, spec.list.all(c, spec.list.all(d, true))))",
        "spec.list.all(a, spec.list.all(b, spec.list.all(c, a + b + c >= 0))) || true",
        &format!("size({doubled}) > 0"),
        r"spec.list.all(a, !'x'.matches('^\\w{1,63}' + string(a)))",
        r"spec.list.all(a, spec.list.all(b, !spec.text.matches('^\\w{1,63}$')))",
    ] {
        assert_eq!(truth(source, &object), Err("it costs too much to evaluate".into()), "{source}");
    }
    assert_eq!(truth("spec.list.all(a, spec.list.exists(b, a == b))", &object), Ok(true));
    assert_eq!(truth("spec.list.all(a, string(a).matches('^[0-9]+$'))", &object), Ok(true));
}

#[test]
fn a_published_rule_overrides_a_built_in_one_and_a_broken_one_leaves_doubt() {
    let (mut rules, ray_job) = (Rules::default(), ("ray.io", "RayJob"));
    let object = json!({"status": {"jobDeploymentStatus": "Complete"}});
    let broken = published("rayjobs.ray.io", json!({"health": {"completed": "status.("}}));
    rules.publish([&broken]);
    let (assessment, _) = rules.get(ray_job).read(&object);
    assert!(assessment.is_in_doubt && !assessment.has_ended && rules.get(ray_job).ends);
    assert!(assessment.cause.to_string().contains("GspKind rayjobs.ray.io, spec.health.completed does not compile"));
    rules.publish([]);
    assert_eq!(rules.get(ray_job).read(&object).0.health, Health::Completed);
}

#[test]
fn a_rule_that_cannot_be_meant_is_refused() {
    for (name, spec, words) in [
        ("jobs.batch", json!({}), "metadata.name"),
        ("ingresses.networking.k8s.io", json!({}), "metadata.name"),
        ("a.example.com", json!({"stop": {}}), "spec.stop must have"),
        ("a.example.com", json!({"stop": {"delete": true, "spec": {"a": 1}}}), "spec.stop must have"),
        ("a.example.com", json!({"pods": "1"}), "spec.pods must give a list"),
    ] {
        let faults = faults_of(&published(name, spec)).join("\n");
        assert!(faults.contains(words), "{name}: {faults}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_expression_gives_an_answer_or_names_its_field(source in expression()) {
        let object = json!({"spec": {"n": i64::MIN, "s": "語言", "l": [1, "a", {}], "f": 1e308}});
        if let Err(fault) = truth(&source, &object) {
            prop_assert!(fault.starts_with("it "));
        }
    }
}

fn expression() -> impl Strategy<Value = String> {
    let leaves =
        ["spec", "spec.n", "spec.s", "spec.l", "spec.f", "spec.?x", "0", "-1", "1u", "null", "b'a'", "'('", "[]", "{}"];
    let forms = [
        "(A + B)",
        "(A - B)",
        "(A * B)",
        "(A / B)",
        "(A % B)",
        "-(A)",
        "(A < B)",
        "(A in B)",
        "A[B]",
        "A[?B]",
        "{A: B}",
        "[?A, B]",
        "(A).map(x, B)",
        "(A).matches(B)",
        "(A).slice(B, B)",
        "(A).flatten(B)",
        "(A).sort()",
        "(A).orValue(B)",
        "int(A)",
        "uint(A)",
        "string(A)",
        "size(A)",
        "math.abs(A)",
        "math.least(A, B)",
        "math.bitShiftLeft(A, B)",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(3, 16, 2, move |inner| {
        (prop::sample::select(forms.to_vec()), inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}
