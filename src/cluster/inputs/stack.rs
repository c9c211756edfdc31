//! What a Site of a `vm` package should have in OpenStack.

use crate::core::api::{Diagnostic, JsonMap};
use crate::core::params::Parameter;
use crate::core::render::{Input, Need, Stack};

pub struct StackPlan {
    pub stack: Stack,
    pub needs: Vec<Need>,
    /// The outputs that no hidden value decides.
    pub shown_outputs: Vec<String>,
}

impl StackPlan {
    /// Takes the rendered `outputs`, which are only Heat's instructions for them.
    pub(super) fn new(
        mut stack: Stack,
        input: &Input,
        outputs: &mut JsonMap,
        hidden: &dyn Fn(&str) -> bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let lacks_a_value = |it: &&Parameter| it.is_unreachable() && !input.values.contains_key(&it.name);
        let fault = |Parameter { name, place, .. }: &Parameter| {
            place.error(format!(
                "`{name}` has no value; the package's author must give it a default, or a place in the form"
            ))
        };
        let faults: Vec<_> = input.schema.parameters.values().filter(lacks_a_value).map(fault).collect();
        if !faults.is_empty() {
            return Err(faults);
        }
        stack.hide(hidden);
        let shown_outputs = std::mem::take(outputs).into_iter().map(|(name, _)| name).collect();
        Ok(Self { stack, needs: Need::all(input)?, shown_outputs })
    }
}
