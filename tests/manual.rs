//! The manual stays short, and its links lead somewhere.

use std::{
    fs,
    path::{Path, PathBuf},
};

const MOST_WORDS: usize = 33_000;

fn pages(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| pages(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|it| it == "md").then(|| path.to_owned())),
    }
}

fn prose(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// As GitHub makes them of headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().replace(|c: char| !c.is_alphanumeric() && !" -_".contains(c), "");
        kept.to_lowercase().replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_heading_or_a_file_and_every_page_has_a_link() {
    let all = ["docs", "README.md", "CHANGELOG.md", "CONTRIBUTING.md"].map(|path| pages(Path::new(path))).concat();
    let (mut broken, mut reached) = (Vec::new(), Vec::new());
    for page in &all {
        for link in
            prose(page).split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).iter().any(|it| it == anchor)) {
                broken.push(format!("{}: {link}", page.display()));
            }
            reached.extend(target.canonicalize().ok().filter(|_| page.ends_with("README.md")));
        }
    }
    let is_listed = |page: &PathBuf| reached.contains(&page.canonicalize().unwrap());
    broken.extend(
        pages(Path::new("docs"))
            .iter()
            .filter(|page| !is_listed(page))
            .map(|page| format!("no README lists {}", page.display())),
    );
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_manual_is_short() {
    let words: usize =
        pages(Path::new("docs")).iter().map(|page| fs::read_to_string(page).unwrap().split_whitespace().count()).sum();
    assert!(words <= MOST_WORDS, "{words} words");
}
