//! `metadata.yaml`.

use super::{METADATA, count, no_values, reader::Reader};
use crate::core::api::{Diagnostic, Module, Place, Quantity, did_you_mean};
use crate::core::jinja::{Node, Templates, Value};
use crate::core::params::{Schema, Shape, canonical_name};

const KEYS: &[&str] = &[
    "version",
    "container_type",
    "module",
    "goc_template_version",
    "os",
    "resource_definitions",
    "name",
    "title",
    "description",
    "category",
];
const DEFINITION_KEYS: &[&str] = &["parameter", "type", "count", "params", "availability_zone"];
const LONGEST_VERSION: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ContainerType {
    Vm,
    Docker,
}

#[derive(Debug)]
pub struct Metadata {
    pub version: String,
    pub container_type: ContainerType,
    pub module: Module,
    pub template_version: u8,
    pub name: Option<String>,
    pub about: About,
    definitions: Vec<Definition>,
}

/// The catalog's words. Each may be empty.
#[derive(Debug)]
pub struct About {
    pub title: String,
    pub description: String,
    pub category: String,
}

#[derive(Debug)]
struct Definition {
    parameter: String,
    is_flavor: bool,
    place: Place,
}

/// One of `resource_definitions`, as it stands for one Site.
pub struct Counted {
    pub parameter: String,
    pub is_flavor: bool,
    pub count: Quantity,
    /// Empty if it names none.
    pub zone: String,
}

pub fn read(templates: &Templates, findings: &mut Vec<Diagnostic>) -> Option<Metadata> {
    let (mut reader, root) = Reader::open(templates, METADATA, &no_values(), findings)?;
    let reader = &mut reader;
    let at = |key| root.get(key).unwrap_or(&root);
    reader.warn_of_slips(&root, KEYS);

    let version = reader.required_text(&root, "version").unwrap_or_default().trim().to_owned();
    if version.len() > LONGEST_VERSION {
        reader.error(at("version"), format!("`version` is past the limit of {LONGEST_VERSION} bytes"));
    }
    let container_type =
        reader.one_of(&root, "container_type", &[("vm", ContainerType::Vm), ("docker", ContainerType::Docker)]);
    let modules =
        [("IaaSVM", Module::IaaSVM), ("KubeShare", Module::KubeShare), ("NativeResource", Module::NativeResource)];
    let module = reader.one_of(&root, "module", &modules);
    let template_version = reader.one_of(&root, "goc_template_version", &[("1", 1), ("2", 2), ("3", 3)]);
    let os = reader.one_of(&root, "os", &[("Linux", ()), ("Windows", ())]);

    // A key that was given wrongly has its error; guessing its value would only add false ones.
    let container_type = container_type.or(root.get("container_type").is_none().then_some(ContainerType::Vm))?;
    let module = module.or(root.get("module").is_none().then_some(Module::IaaSVM))?;
    let template_version = template_version.or(root.get("goc_template_version").is_none().then_some(1))?;
    if module != Module::IaaSVM && container_type == ContainerType::Vm {
        reader.error(at("module"), format!("module {module:?} needs `container_type: docker`"));
    }
    if template_version == 3 && module != Module::NativeResource {
        reader.error(at("goc_template_version"), "`goc_template_version: 3` needs `module: NativeResource`");
    } else if template_version != 3 && module == Module::NativeResource {
        reader.error(at("module"), "module NativeResource needs `goc_template_version: 3`");
        return None;
    }
    if os.is_some() && container_type == ContainerType::Docker {
        reader.warn(at("os"), "`os` has no effect with `container_type: docker`");
    }
    if root.map()?.get("resource_definitions").is_none() && module != Module::NativeResource {
        reader.note(Place::file(METADATA).warning(
            "there is no `resource_definitions`; write `resource_definitions: []` if no parameter is a flavor",
        ));
    }
    let definitions = reader.maps(&root, "resource_definitions");
    let definitions = definitions.into_iter().filter_map(|node| definition(reader, node, container_type)).collect();
    let name = reader.text(&root, "name").map(str::to_owned);
    let text = |key| root.get(key).and_then(Node::text).unwrap_or_default().trim().to_owned();
    let about = About { title: text("title"), description: text("description"), category: text("category") };
    Some(Metadata { version, container_type, module, template_version, name, about, definitions })
}

fn definition(reader: &mut Reader, node: &Node, container_type: ContainerType) -> Option<Definition> {
    reader.warn_of_slips(node, DEFINITION_KEYS);
    let parameter = reader.required_text(node, "parameter");
    let is_flavor = reader
        .required_text(node, "type")
        .and_then(|_| reader.one_of(node, "type", &[("flavor", true), ("floating_ip", false)]));
    if is_flavor == Some(false) && container_type == ContainerType::Docker {
        reader.error(node.get("type")?, "type floating_ip is only for `container_type: vm`");
    }
    if let Some(zone) = node.get("availability_zone").filter(|_| is_flavor == Some(false)) {
        reader.warn(zone, "`availability_zone` has an effect only on a flavor");
    }
    let params = node.get("params").filter(|params| reader.is_map(params, "`params`")).and_then(Node::map);
    // An unquoted `{{ name }}` is empty until there are values.
    if node.get("count").and_then(Node::text) != Some("")
        && let Some(expression) = reader.required_text(node, "count")
        && let Err(fault) = count::check(
            expression,
            &params.into_iter().flat_map(|params| params.keys().map(String::as_str)).collect::<Vec<_>>(),
        )
    {
        reader.error(node.get("count")?, format!("`count` {fault}"));
    }
    Some(Definition { parameter: canonical_name(parameter?), is_flavor: is_flavor?, place: reader.place(node) })
}

impl Metadata {
    /// Renders the file again, now that there are values.
    pub(super) fn counts(
        &self,
        templates: &Templates,
        context: &Value,
        findings: &mut Vec<Diagnostic>,
    ) -> Vec<Counted> {
        let opened =
            if self.definitions.is_empty() { None } else { Reader::open(templates, METADATA, context, findings) };
        let Some((mut reader, root)) = opened else { return Vec::new() };
        let mut counts = Vec::new();
        for node in reader.maps(&root, "resource_definitions") {
            let text = |key| node.get(key).and_then(Node::text).unwrap_or_default();
            let params = node.get("params").unwrap_or(node);
            let names = node.get("params").and_then(Node::map).into_iter().flatten();
            // An optional number that was left out counts as none.
            let number = |(name, value): (&String, &Node)| {
                (name.clone(), if value.text() == Some("") { None } else { reader.number(params, name) }.unwrap_or(0.0))
            };
            match count::evaluate(text("count"), &names.map(number).collect()) {
                Ok(count) => counts.push(Counted {
                    parameter: canonical_name(text("parameter")),
                    is_flavor: text("type") == "flavor",
                    count,
                    zone: text("availability_zone").to_owned(),
                }),
                Err(fault) => reader.error(node, format!("`count` {fault}")),
            }
        }
        counts
    }

    pub(super) fn check_definitions(&self, schema: &Schema) -> Vec<Diagnostic> {
        let check = |Definition { parameter: name, is_flavor, place }: &Definition| match schema.parameters.get(name) {
            None => {
                let hint = did_you_mean(name, schema.parameters.keys().map(String::as_str));
                Some(place.error(format!("there is no parameter `{name}`{hint}")))
            }
            Some(parameter)
                if *is_flavor && self.container_type == ContainerType::Docker && parameter.shape() != Shape::Flavor =>
            {
                Some(
                    place.warning(format!("parameter `{name}` has no flavor label, so it is left out of the estimate")),
                )
            }
            Some(_) => None,
        };
        self.definitions.iter().filter_map(check).collect()
    }
}
