//! Reads a package: `metadata.yaml`, `site.yaml` and `forms.yaml`.

mod archive;
mod columns;
mod components;
mod count;
mod files;
mod forms;
mod heat;
mod metadata;
mod open;
mod parameters;
mod reader;
mod version;

use std::sync::Arc;

pub use columns::Column;
pub use files::{PackageFiles, normalized, read_bytes, read_text};
pub use metadata::{ContainerType, Counted, Metadata};
pub use version::compare_versions;

use crate::core::api::{Diagnostic, Files, Json, JsonMap, Place, Severity};
use crate::core::jinja::{self, Templates, Undefined, Value};
use crate::core::params::{Field, Group, Identity, Language, Schema};
use reader::Reader;

pub const METADATA: &str = "metadata.yaml";
pub const SITE: &str = "site.yaml";
pub const FORMS: &str = "forms.yaml";
/// The other fields of the `GspTemplate`'s spec. It is no part of the package.
pub const SETTINGS: &str = "gsptemplate.yaml";

/// A package that reads without error, compiled once for all of its Sites.
pub struct Package {
    pub files: Arc<Files>,
    pub metadata: Metadata,
    pub templates: Templates,
    /// The same files, with `site.yaml` cut down to its parameters, for reading before values exist.
    declarations: Templates,
    example_schema: Arc<Schema>,
    /// Whether the declarations mention the Site or its project, as `allowed_values: [{{ project_name }}]` does.
    schema_varies: bool,
}

/// A package if there was no error, and everything that was found.
pub struct Reading {
    pub package: Option<Package>,
    pub findings: Vec<Diagnostic>,
}

impl Package {
    pub fn read(files: &Files) -> Reading {
        let mut findings = files::check(files);
        let package =
            if findings.is_empty() { Self::compile(Arc::new(normalized(files)), &mut findings) } else { None };
        findings.sort();
        findings.dedup();
        Reading { package: package.filter(|_| !has_error(&findings)), findings }
    }

    fn compile(files: Arc<Files>, findings: &mut Vec<Diagnostic>) -> Option<Self> {
        let templates = Templates::new(files.clone(), Undefined::Empty);
        let survey = templates.survey(SITE);
        let site_faults = survey.faults();
        let mut cut = (*files).clone();
        cut.insert(SITE.to_owned(), jinja::parameters_head(files.get(SITE)?).unwrap_or_default());
        let declarations = Templates::new(Arc::new(cut), Undefined::Chainable);

        let metadata = metadata::read(&declarations, findings);
        findings.extend(site_faults);
        findings.extend(Language::faults(&files));
        let metadata = metadata?;
        let earlier = findings.len();
        let schema = read_schema(&declarations, &files, &metadata, &Identity::example(), findings)?;
        if !has_error(&findings[earlier..]) {
            let declared: Vec<_> = schema.parameters.keys().map(String::as_str).chain(Identity::NAMES).collect();
            findings.extend(survey.undeclared(&declared));
            findings.extend(declarations.survey(METADATA).undeclared(&declared));
            findings.extend(metadata.check_definitions(&schema));
        }
        let surveys = [declarations.survey(SITE), declarations.survey(FORMS)];
        let schema_varies = surveys.iter().any(|survey| Identity::NAMES.iter().any(|name| survey.uses(name)));
        Some(Self { files, metadata, templates, declarations, example_schema: Arc::new(schema), schema_varies })
    }

    /// The parameters as they stand for one Site.
    pub fn schema(&self, identity: &Identity) -> Result<Arc<Schema>, Vec<Diagnostic>> {
        if !self.schema_varies {
            return Ok(self.example_schema.clone());
        }
        let mut findings = Vec::new();
        let schema = read_schema(&self.declarations, &self.files, &self.metadata, identity, &mut findings);
        findings.retain(|finding| finding.severity == Severity::Error);
        schema.filter(|_| findings.is_empty()).map(Arc::new).ok_or(findings)
    }

    pub fn counts(&self, context: &Value) -> Result<Vec<Counted>, Vec<Diagnostic>> {
        let mut findings = Vec::new();
        let counts = self.metadata.counts(&self.declarations, context, &mut findings);
        if findings.is_empty() { Ok(counts) } else { Err(findings) }
    }

    pub fn example_schema(&self) -> &Schema {
        &self.example_schema
    }
}

pub fn has_error(findings: &[Diagnostic]) -> bool {
    findings.iter().any(|finding| finding.severity == Severity::Error)
}

fn read_schema(
    declarations: &Templates,
    files: &Files,
    metadata: &Metadata,
    identity: &Identity,
    findings: &mut Vec<Diagnostic>,
) -> Option<Schema> {
    let context = Value::from(jinja::context(&identity.values()));
    let mut schema = Schema::default();
    if metadata.template_version < 3 {
        let (mut reader, root) = Reader::open(declarations, SITE, &context, findings)?;
        schema = parameters::read(&mut reader, &root, metadata.container_type);
    } else if jinja::parameters_head(&files[SITE]).is_some_and(|head| !head.contains("kind:"))
        && !files[SITE].contains("\nkind:")
    {
        findings.push(
            Place::file(SITE)
                .error("version 3 has no `parameters:`; write plain manifests, and declare the values in forms.yaml"),
        );
    }
    if files.contains_key(FORMS) {
        let (mut reader, root) = Reader::open(declarations, FORMS, &context, findings)?;
        if metadata.template_version < 3 {
            forms::read(&mut reader, &root, metadata.container_type, &mut schema);
        } else {
            schema = components::read(&mut reader, &root);
        }
    }
    if !files.contains_key(FORMS) {
        let fields = schema
            .parameters
            .values()
            .filter(|parameter| parameter.offered)
            .map(|parameter| Field::plain(&parameter.name));
        schema.form.groups.push(Group { label: "default".into(), fields: fields.collect(), written: Json::Null });
    }
    for parameter in schema.parameters.values_mut() {
        parameter.required &= parameter.offered && parameter.automatic().is_none();
    }
    findings.extend(parameters::check_defaults(&schema));
    Some(schema)
}

fn no_values() -> Value {
    Value::from(jinja::context(&JsonMap::new()))
}

#[cfg(test)]
pub mod tests;
