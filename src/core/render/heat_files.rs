//! Finds the files of the package that a Heat template refers to: scripts, and templates of its own resource types.

use super::{Stack, stack::keep_disks};
use crate::core::api::{Files, Json};
use crate::core::jinja::yaml;

const TEMPLATE_ENDINGS: [&str; 2] = [".yaml", ".template"];

/// Heat knows a file by the path that refers to it. So that two folders may each have an `init.sh`, the paths in a
/// nested template are made whole.
pub(super) fn gather(stack: &mut Stack, package: &Files) {
    let mut pending = Vec::new();
    let mut outermost = stack.template.clone();
    each_reference(&mut outermost, &mut |reference, is_template| {
        let chosen = reference.as_object().and_then(|function| stack.parameter_read_by(function));
        pending.extend(path_in(chosen.unwrap_or(reference), is_template).map(|path| (path.to_owned(), is_template)));
    });
    while let Some((path, is_template)) = pending.pop() {
        if stack.files.contains_key(&path) || stack.missing_files.contains(&path) {
            continue;
        }
        let Some((name, text)) = find(package, "", &path) else {
            stack.missing_files.push(path);
            continue;
        };
        // Heat says what is wrong with one that does not load.
        let Some(mut nested) = is_template.then(|| yaml::load_file(name, text).ok()?.pop()).flatten() else {
            stack.files.insert(path, text.clone());
            continue;
        };
        let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder);
        each_reference(&mut nested, &mut |reference, is_template| {
            if let Some(written) = path_in(reference, is_template) {
                let whole = find(package, folder, written).map_or(written, |(name, _)| name).to_owned();
                *reference = whole.as_str().into();
                pending.push((whole, is_template));
            }
        });
        keep_disks(&mut nested);
        stack.files.insert(path, nested.to_string());
    }
}

/// Visits the value of each `get_file`, and of each `type`, which may be a template's path.
fn each_reference(value: &mut Json, visit: &mut impl FnMut(&mut Json, bool)) {
    for item in value.as_array_mut().into_iter().flatten() {
        each_reference(item, visit);
    }
    for (key, inner) in value.as_object_mut().into_iter().flatten() {
        if key == "get_file" || key == "type" {
            visit(inner, key == "type");
        }
        each_reference(inner, visit);
    }
}

fn path_in(reference: &Json, is_template: bool) -> Option<&str> {
    reference.as_str().filter(|path| !is_template || TEMPLATE_ENDINGS.iter().any(|ending| path.ends_with(ending)))
}

/// Beside the file that refers to it, or from the top. Real packages also give the bare name of a script in a folder.
fn find<'a>(package: &'a Files, folder: &str, path: &str) -> Option<(&'a String, &'a String)> {
    let from = |folder: &str| {
        let mut parts = Vec::new();
        for part in folder.split('/').chain(path.split('/')).filter(|part| !["", "."].contains(part)) {
            if part == ".." {
                parts.pop()?;
            } else {
                parts.push(part);
            }
        }
        package.get_key_value(&parts.join("/"))
    };
    let mut elsewhere = package.iter().filter(|(name, _)| name.rsplit('/').next() == Some(path));
    from(folder).or_else(|| from("")).or_else(|| elsewhere.next().filter(|_| elsewhere.next().is_none()))
}
