//! Which devices a DeviceClass selects, by its CEL as Kubernetes' scheduler evaluates that.

use serde_json::json;

use super::expression::{Expression, Scope};
use crate::core::api::{Json, items_of};

pub struct DeviceSelector(Vec<Expression>);

impl DeviceSelector {
    /// `spec` is the class's.
    pub fn of(spec: &Json) -> Self {
        // A rule's expressions know an object's five parts, so the device is passed as one of them.
        let compile = |(at, selector): (usize, &Json)| {
            let source = format!("[spec].all(device, {}\n)", selector["cel"]["expression"].as_str().unwrap_or("true"));
            Expression::new(format!("spec.selectors[{at}]"), &source)
        };
        Self(items_of(&spec["selectors"]).iter().enumerate().map(compile).collect())
    }

    /// `device` is an item of a ResourceSlice.
    pub fn selects(&self, driver: &str, device: &Json) -> Result<bool, String> {
        let mut attributes = json!({driver: {}});
        for (name, typed) in device["attributes"].as_object().into_iter().flatten() {
            let (domain, name) = name.split_once('/').unwrap_or((driver, name));
            attributes[domain][name] = typed.as_object().and_then(|it| it.values().next().cloned()).unwrap_or_default();
        }
        let scope = Scope::of(&json!({"spec": {"driver": driver, "attributes": attributes}}));
        self.0.iter().try_fold(true, |holds, expression| Ok(holds && expression.is_true(&scope)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_selects_by_driver_and_attributes() {
        let class = |text: &str| DeviceSelector::of(&json!({"selectors": [{"cel": {"expression": text}}]}));
        let whole = class("device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu'");
        let device = |type_: &str| json!({"attributes": {"type": {"string": type_}, "a.io/root": {"int": 1}}});
        assert_eq!(whole.selects("gpu.nvidia.com", &device("gpu")), Ok(true));
        assert_eq!(whole.selects("gpu.nvidia.com", &device("mig")), Ok(false));
        assert_eq!(whole.selects("nic.example.com", &device("gpu")), Ok(false));
        let by_size = class("device.capacity['a.io'].memory.compareTo(quantity('1Gi')) > 0");
        assert!(by_size.selects("a.io", &device("gpu")).unwrap_err().starts_with("spec.selectors[0]"));
    }
}
