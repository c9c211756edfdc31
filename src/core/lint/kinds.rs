//! What the operator will not be able to stop or count.

use crate::core::api::Diagnostic;
use crate::core::kinds::Rules;
use crate::core::render::{DeviceClaims, Input, Manifest, pods};

pub fn uncounted_devices(input: &Input, objects: &[Manifest]) -> Vec<Diagnostic> {
    let (known, _) = DeviceClaims::among(objects, &Rules::default());
    let claims_devices = |object: &&Manifest| !known.knows_all_of(&object.body);
    let warn = |object: &Manifest| {
        input.source_map().place(object.offset).warning(format!(
            "{} names a claim for devices (DRA) that the template does not make; they are counted only if the project has it",
            object.id
        ))
    };
    objects.iter().filter(claims_devices).map(warn).collect()
}

pub fn against_rules(input: &Input, objects: &[Manifest], rules: &Rules) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    for Manifest { id, body, offset, .. } in objects {
        let rule = rules.get(id.group_kind());
        let mut words: Vec<_> =
            rule.faults(body).iter().map(|fault| format!("{id}: in its GspKind, {fault}")).collect();
        match rule.read(body).1.stop {
            Err(why) if words.is_empty() => words.push(format!("{id} cannot be stopped, because {why}")),
            Ok(None) if rule.is_workload() || (!rule.is_native() && !pods(body).is_empty()) => {
                words
                    .push(format!("{id} cannot be stopped, because no GspKind says how; if one does, give it with -f"));
            }
            _ => {}
        }
        findings.extend(words.into_iter().map(|words| input.source_map().place(*offset).warning(words)));
    }
    findings
}
