//! The bounds that keep one package or one Site from harming the rest.

pub const PACKAGE_BYTES: usize = 1 << 20;
pub const PACKAGE_FILES: usize = 64;
pub const PARAMETER_BYTES: usize = 128 << 10;
/// Of one owner in one project: their Sites, and the values, labels and annotations of all those together.
pub const OWNER_SITES: usize = 2000;
pub const OWNER_BYTES: usize = 8 << 20;
/// Of one parameter. Each may cost a request, and a pod with more would not start anyway.
pub const CHOICES: usize = 100;
pub const DEPTH: usize = 64;
pub const RENDERED_OBJECTS: usize = 1000;
pub const RENDERED_BYTES: usize = 8 << 20;
pub const RENDERED_NODES: usize = 400_000;
pub const JINJA_FUEL: u64 = 3_000_000;

/// Room for the deepest template that the other limits let through, in a debug build too.
pub const STACK_BYTES: usize = 32 << 20;

pub fn check_parameters(bytes: usize) -> Result<(), String> {
    let refusal = || format!("the parameters take {} KiB, past the limit of 128 KiB", bytes.div_ceil(1024));
    (bytes <= PARAMETER_BYTES).then_some(()).ok_or_else(refusal)
}
