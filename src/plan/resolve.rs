//! From what a Site gives to the values that its template sees.

use super::{Request, references};
use crate::{
    api::{Fault, JsonMap, Mask, Reason},
    params::{Identity, Parameter, Schema},
};

pub async fn resolve(
    request: &Request<'_>,
    schema: &Schema,
    identity: &Identity,
    mask: &mut Mask,
) -> Result<JsonMap, Fault> {
    let given = request.site.spec.parameters()?;
    let mut accepted = schema.accept(&given, identity);
    schema.hide(&given, mask);
    schema.hide(&accepted.values, mask);
    let mut faults = Vec::new();
    for parameter in schema.parameters.values() {
        match (parameter.automatic(), accepted.values.get(&parameter.name)) {
            (Some(automatic), _) => match identity.fill(automatic) {
                Some(value) => accepted.take(parameter, &value.into()),
                None => faults.push(unsupported(parameter)),
            },
            (None, Some(value)) => faults.extend(references::check(request, parameter, value).await),
            (None, None) => {}
        }
    }
    if !accepted.faults.is_empty() {
        faults.insert(0, Fault::all(Reason::InvalidParameters, accepted.faults));
    }
    Fault::any(faults).map(|()| accepted.values)
}

pub fn unsupported(parameter: &Parameter) -> Fault {
    let label = parameter.label.map_or("", |label| label.name);
    Fault::new(
        Reason::RenderFailed,
        format!("parameter `{}` has the label `{label}`, which this operator does not support", parameter.name),
    )
}
