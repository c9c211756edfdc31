//! The schemas of kinds: Kubernetes' own from `k8s-openapi`, and others from their CRDs.

use k8s_openapi::{
    Resource,
    api::{apps, autoscaling, batch, coordination, core, discovery, networking, policy, rbac},
    apimachinery::pkg::apis::meta::v1::ObjectMeta,
};
use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::fields::{Mismatch, Walk};
use crate::core::api::{Json, ObjectId, did_you_mean, items_of, text_of};

struct BuiltIn {
    api_version: &'static str,
    group: &'static str,
    kind: &'static str,
    schema: fn(&mut SchemaGenerator) -> Schema,
}

const fn built_in<K: Resource + JsonSchema>() -> BuiltIn {
    BuiltIn { api_version: K::API_VERSION, group: K::GROUP, kind: K::KIND, schema: SchemaGenerator::subschema_for::<K> }
}

/// The namespaced kinds that every supported Kubernetes serves in the same versions.
const BUILT_IN: &[BuiltIn] = &[
    built_in::<apps::v1::DaemonSet>(),
    built_in::<apps::v1::Deployment>(),
    built_in::<apps::v1::ReplicaSet>(),
    built_in::<apps::v1::StatefulSet>(),
    built_in::<autoscaling::v2::HorizontalPodAutoscaler>(),
    built_in::<autoscaling::v1::HorizontalPodAutoscaler>(),
    built_in::<batch::v1::CronJob>(),
    built_in::<batch::v1::Job>(),
    built_in::<coordination::v1::Lease>(),
    built_in::<core::v1::ConfigMap>(),
    built_in::<core::v1::Endpoints>(),
    built_in::<core::v1::LimitRange>(),
    built_in::<core::v1::PersistentVolumeClaim>(),
    built_in::<core::v1::Pod>(),
    built_in::<core::v1::PodTemplate>(),
    built_in::<core::v1::ReplicationController>(),
    built_in::<core::v1::ResourceQuota>(),
    built_in::<core::v1::Secret>(),
    built_in::<core::v1::Service>(),
    built_in::<core::v1::ServiceAccount>(),
    built_in::<discovery::v1::EndpointSlice>(),
    built_in::<networking::v1::Ingress>(),
    built_in::<networking::v1::NetworkPolicy>(),
    built_in::<policy::v1::PodDisruptionBudget>(),
    built_in::<rbac::v1::Role>(),
    built_in::<rbac::v1::RoleBinding>(),
];

/// A kind's schema is worked out when it is first needed.
pub struct Schemas<'a> {
    generator: SchemaGenerator,
    crds: &'a [Json],
}

impl<'a> Schemas<'a> {
    pub fn new(crds: &'a [Json]) -> Self {
        Self { generator: SchemaGenerator::default(), crds }
    }

    /// None for a kind that it does not know.
    pub fn mismatches(&mut self, object: &Json) -> Vec<Mismatch> {
        match self.schema(&ObjectId::new(&text_of(&object["apiVersion"]), &text_of(&object["kind"]), "")) {
            Ok(schema) => Walk::new(self.generator.definitions()).all(object, &schema),
            Err(mismatch) => vec![mismatch],
        }
    }

    fn schema(&mut self, id: &ObjectId) -> Result<Json, Mismatch> {
        let not_served = |served: String| {
            Mismatch::at("apiVersion", format!("{} is not served as {}; use {served}", id.kind, id.api_version))
        };
        let defines = |crd: &&Json| crd["spec"]["group"] == id.group() && crd["spec"]["names"]["kind"] == id.kind;
        if let Some(crd) = self.crds.iter().find(defines) {
            let served = || items_of(&crd["spec"]["versions"]).iter().filter(|version| version["served"] != false);
            let named = |version: &Json| format!("{}/{}", id.group(), text_of(&version["name"]));
            let version = served().find(|version| named(version) == id.api_version);
            let version = version.ok_or_else(|| not_served(served().map(named).collect::<Vec<_>>().join(" or ")))?;
            let mut schema = version["schema"]["openAPIV3Schema"].clone();
            if let Some(Json::Object(fields)) = schema.get_mut("properties") {
                fields.extend(["apiVersion", "kind"].map(|field| (field.to_owned(), Json::Null)));
                fields.insert("metadata".into(), self.generator.subschema_for::<ObjectMeta>().into());
            }
            return Ok(schema);
        }
        if let Some(known) = BUILT_IN.iter().find(|it| it.kind == id.kind && it.api_version == id.api_version) {
            return Ok((known.schema)(&mut self.generator).into());
        }
        // A CRD's group has a dot.
        if id.group().contains('.') && BUILT_IN.iter().all(|known| known.group != id.group()) {
            return Ok(Json::Null);
        }
        match (BUILT_IN.iter().find(|it| it.kind == id.kind), did_you_mean(&id.kind, BUILT_IN.iter().map(|it| it.kind)))
        {
            (Some(known), _) => Err(not_served(known.api_version.to_owned())),
            (None, hint) if hint.is_empty() => Ok(Json::Null),
            (None, hint) => Err(Mismatch::at("kind", format!("there is no kind `{}`{hint}", id.kind))),
        }
    }
}
