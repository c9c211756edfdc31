//! A value that prints and compares as its name, and has attributes too.

use std::{fmt, sync::Arc};

use minijinja::{
    Value,
    value::{Object, ObjectRepr, Serde},
};

use super::{bounds::refusal, print::Serialized, standin};
use crate::core::api::Json;

#[derive(Debug)]
pub struct Named {
    pub name: String,
    /// Or why there are none.
    pub attributes: Result<Json, String>,
}

impl Named {
    pub fn into_value(self) -> Value {
        Value::from_object(self)
    }
}

/// What prints as text, as that plain text: a name, or a macro's output without its stand-ins. Values pass through this
/// wherever they are compared or measured.
pub fn comparable(value: Value) -> Value {
    let is_text = value.is_safe()
        || value.downcast_object_ref::<Named>().is_some()
        || value.downcast_object_ref::<Serialized>().is_some();
    if is_text { standin::restore(&value.to_string()).into() } else { value }
}

impl Object for Named {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        match &self.attributes {
            Ok(attributes) => attributes.get(key.as_str()?).map(|value| Value::from(Serde(value))),
            Err(why) => Some(refusal(why).into()),
        }
    }

    fn render(self: &Arc<Self>, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)
    }
}
