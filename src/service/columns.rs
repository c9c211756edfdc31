//! Reads a Site's objects as they stand, and the `list` columns that describe its first.

use kube::{Api, Client, Discovery, ResourceExt, api::DynamicObject, core::TypeMeta};
use serde_json::json;
use tokio::sync::OnceCell;

use crate::core::api::{Entry, Json, Site, names};
use crate::core::package::{Column, Package};
use crate::core::params::Language;

pub struct ColumnReader {
    client: Client,
    discovery: OnceCell<Discovery>,
}

impl ColumnReader {
    pub fn new(client: &Client) -> Self {
        Self { client: client.clone(), discovery: OnceCell::new() }
    }

    /// Null unless the very object that the Site made is there.
    pub async fn object(&self, site: &Site, Entry { id, uid, .. }: &Entry) -> kube::Result<Json> {
        let discovery = self.discovery.get_or_try_init(|| Discovery::new(self.client.clone()).run_aggregated()).await?;
        let types = TypeMeta { api_version: id.api_version.clone(), kind: id.kind.clone() };
        let Some((resource, _)) = discovery.resolve_typemeta(&types).filter(|_| names::is_object_name(&id.name)) else {
            return Ok(Json::Null);
        };
        let namespace = site.namespace().unwrap_or_default();
        let objects = Api::<DynamicObject>::namespaced_with(self.client.clone(), &namespace, &resource);
        Ok(json!(objects.get_opt(&id.name).await?.filter(|object| object.metadata.uid == *uid)))
    }

    /// The columns, and why they are empty if they are.
    pub async fn columns(&self, site: &Site, package: &Package, locale: &str) -> (Vec<Column>, Option<anyhow::Error>) {
        let mut columns = package.columns(&super::identity_of(site), Json::Null).unwrap_or_default();
        let mut why_empty = None;
        if !columns.is_empty() || package.form_reads_raw() {
            match self.filled(site, package).await {
                Ok(filled) => columns = filled,
                Err(why) => why_empty = Some(why),
            }
        }
        let language = Language::new(&package.files, locale);
        for column in &mut columns {
            column.label = language.translate(&column.label);
        }
        (columns, why_empty)
    }

    async fn filled(&self, site: &Site, package: &Package) -> anyhow::Result<Vec<Column>> {
        let mut raw = match site.status.iter().flat_map(|status| &status.resources).find(|entry| entry.first) {
            Some(first) => self.object(site, first).await?,
            None => Json::Null,
        };
        if raw.is_object() && site.status.as_ref().is_some_and(|status| status.holds_hidden_values) {
            super::hidden::withhold_text(&mut raw);
        }
        let lines = |faults: Vec<_>| faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ");
        package.columns(&super::identity_of(site), raw).map_err(|faults| anyhow::anyhow!(lines(faults)))
    }
}
