//! The steps of the release workflow, against a real registry.

use crate::{
    Service,
    common::{GSP, ROOT},
    harness::*,
};

#[test]
fn one_tag_gives_a_program_an_image_and_a_chart_that_names_it() {
    let (registry, version) = (Service::start("registry.sh"), env!("CARGO_PKG_VERSION"));
    let (folder, team) = (tempfile::tempdir().unwrap(), format!("{}/team", registry.url().replace("http://", "")));
    let run = |script: &str| api::shell(&format!("export HOME=$PWD; {script}"), folder.path().to_str().unwrap(), "");
    let release = format!("{ROOT}/hack/release.sh");
    assert_has(&run(&format!("{release} build v9.9.9 dist {GSP}")).failed(), "the chart's version is not 9.9.9");
    run(&format!("{release} build v{version} dist {GSP}; {release} publish v{version} dist {team}")).ok();

    assert_eq!(run("cd dist; sha256sum --check SHA256SUMS").ok().matches(": OK").count(), 4);
    assert_eq!(run("tar -xzf dist/gsp-*-linux-*.tar.gz; ./gsp --version").ok(), format!("gsp {version}\n"));
    let image = format!("{team}/gsp-operator:{version}");
    run(&format!("crane export --platform linux/$(dpkg --print-architecture) {image} root.tar; tar -xOf root.tar bin/gsp | cmp - gsp")).ok();
    let chart =
        run(&format!("helm template gsp oci://{team}/charts/gsp-operator --plain-http --kube-version 1.31.0")).ok();
    assert_has(&chart, &image);
    assert_has(&run("cat dist/*.yaml").ok(), &image);
}
