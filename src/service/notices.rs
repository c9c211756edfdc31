//! Whether a person wants notices. It holds for all of their projects.

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api,
    api::{Patch, PatchParams},
};
use serde_json::json;

use super::{Caller, Result};
use crate::core::api::names;

impl Caller {
    fn record(&self) -> Api<ConfigMap> {
        Api::default_namespaced(self.service.own.clone())
    }

    pub async fn wants_notices(&self) -> Result<bool> {
        let unwilling = self.record().get_opt(names::NO_NOTICES).await?.and_then(|record| record.data);
        Ok(!unwilling.is_some_and(|all| all.contains_key(&names::digest(self.name()))))
    }

    pub async fn set_notices(&self, are_wanted: bool) -> Result<()> {
        let change = json!({"data": {names::digest(self.name()): (!are_wanted).then_some("")}});
        self.record().patch(names::NO_NOTICES, &PatchParams::default(), &Patch::Merge(change)).await?;
        Ok(())
    }
}
