//! The order of applying: what a pod refers to comes before the pod, and what an object depends on before it.

use std::collections::HashSet;

use super::step::Wanted;
use crate::core::kinds;

pub fn sorted(mut waiting: Vec<Wanted>) -> Vec<Wanted> {
    waiting.sort_by_key(|wanted| kinds::traits(wanted.id.group_kind()).order);
    let (mut ordered, mut placed) = (Vec::new(), HashSet::new());
    while !waiting.is_empty() {
        let next = waiting.iter().position(|wanted| wanted.depends_on.iter().all(|id| placed.contains(id)));
        let wanted = waiting.remove(next.unwrap_or(0));
        placed.insert(wanted.id.clone());
        ordered.push(wanted);
    }
    ordered
}
