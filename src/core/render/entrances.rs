//! Finds the containers and ports that a template opens to a Site's owner.

use super::{Flaw, Manifest, exposure::service_port, pods};
use crate::core::api::{Entrance, items_of, names};

pub fn find(objects: &[Manifest], flaws: &mut Vec<Flaw>) -> Vec<Entrance> {
    let mut found = Vec::new();
    for object in objects {
        let shell = object.annotation(names::SHELL).map(|name| container(object, name)).transpose();
        let forward =
            object.annotation(names::FORWARD).map(|name| service_port(object, names::FORWARD, name)).transpose();
        match (shell, forward) {
            (Ok(None), Ok(None)) => {}
            (Ok(shell), Ok(forward)) => found.push(Entrance { id: object.id.clone(), shell, forward }),
            (Err(why), _) | (_, Err(why)) => flaws.push(Flaw::refused(object.offset, format!("{}: {why}", object.id))),
        }
    }
    found
}

fn container(workload: &Manifest, name: &str) -> Result<String, String> {
    let mut containers = pods(&workload.body).into_iter().flat_map(|(_, pod)| items_of(&pod["spec"]["containers"]));
    let is_its = name.len() <= 63 && containers.any(|container| container["name"] == name);
    is_its
        .then(|| name.to_owned())
        .ok_or_else(|| format!("`{}` names the container {name:?}, which it does not have", names::SHELL))
}
