//! Turns a page of the docs into a script.

use super::ROOT;

/// `make e2e` runs these.
pub const NEED_A_NODE: [&str; 3] = ["docs/admin/installing.md", "docs/admin/gitops.md", "docs/member/laptop.md"];
/// `make test-upgrade` runs this.
pub const NEEDS_THE_RELEASE: &str = "CHANGELOG.md";
/// `make test-pools` runs these, one after the other.
pub const NEED_GPUS: [&str; 2] = ["docs/admin/sharing-gpus.md", "docs/admin/reservations-and-budgets.md"];
/// `make test-openstack` runs this, and `make test` all others.
pub const NEEDS_A_CLOUD: &str = "docs/admin/openstack.md";

/// The blocks of one page, in order, as one script. A `sh` block is run. A block whose first line is `# PATH` is
/// written there. Any other `yaml` block is applied. Each line of a `text` block must be in the output before it.
pub fn script_of(path: &str) -> String {
    let page = std::fs::read_to_string(format!("{ROOT}/{path}")).unwrap();
    let mut script = vec!["last=$(mktemp -p .)".to_owned()];
    for block in page.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let file = body.lines().next().and_then(|line| line.strip_prefix("# ")).filter(|path| !path.contains(' '));
        script.push(match (language, file) {
            ("yaml", Some(path)) => format!("mkdir -p \"$(dirname {path})\"; cat >{path} <<'BLOCK'\n{body}BLOCK"),
            ("yaml", None) => format!("kubectl apply -f - <<'BLOCK'\n{body}BLOCK"),
            ("sh", _) => format!("IFS= read -rd '' block <<'BLOCK' || true\n{body}BLOCK\nbash -euo pipefail -c \"$block\" >\"$last\" 2>&1 || {{ cat \"$last\" >&2; exit 1; }}"),
            ("text", _) => format!("while read -r line; do grep -qF -- \"$line\" \"$last\" || {{ echo \"no $line in\"; cat \"$last\"; exit 1; }} >&2; done <<'BLOCK'\n{body}BLOCK"),
            // `make` targets are what runs these tests, and a diagram is no example.
            ("console" | "mermaid", _) => continue,
            _ => panic!("a block of {language:?} would not be tested"),
        });
    }
    script.join("\n")
}
