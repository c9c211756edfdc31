//! What `gsp new` makes with Helm: a package from a chart, and a catalog that is a chart.

use crate::harness::*;

#[test]
fn what_helm_create_writes_becomes_a_clean_package_that_runs_twice() {
    for helm in ["helm".to_owned(), format!("{}/.local/helm3-tools/bin/helm", crate::common::ROOT)] {
        let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
        let name = &project.name;
        let script = format!(
            "{helm} create web; {helm} template {name} web --set replicaCount=2 | gsp new {name} --from -
            gsp lint --strict {name}; gsp test {name}; gsp pack {name} | kubectl apply -f -"
        );
        let outcome = project.shell_in(folder.path().to_str().unwrap(), &script);
        assert_has(&outcome.stderr, "-test-connection is left out");
        outcome.ok();
        project.site("one", json!({}));
        project.site("two", json!({"replicas": 1, "image": "nginx:1.28"}));
        for (site, replicas) in [("one", 2), ("two", 1)] {
            project.ready(site);
            let (deployment, service) =
                ["Deployment", "Service"].map(|kind| project.get(kind, &format!("{site}-web"))).into();
            assert_eq!(deployment["status"]["replicas"], replicas);
            assert_eq!(deployment["spec"]["template"]["spec"]["serviceAccountName"], format!("{site}-web"));
            assert_eq!(service["spec"]["selector"]["app.kubernetes.io/instance"], site);
        }
    }
}

#[test]
fn the_catalogs_chart_gives_what_pack_gives() {
    const FILL: &str = r#"
        gsp new catalog --catalog; mkdir catalog/packages catalog/manifests
        for example in "$ROOT"/examples/*/package; do cp -r "$example" "catalog/packages/$(basename "${example%/*}")"; done
        cp "$ROOT/examples/platform.yaml" catalog/manifests
        cd catalog/packages; gsp new odd; mv odd 'Odd [one]'; cd 'Odd [one]'
        printf '\xef\xbb\xbfnamespaceSelector:\r\n  matchLabels: {tier: 研究}\r\n' >gsptemplate.yaml
        sed -i 's/^name: .*/name: "My App"/; s/$/\r/' metadata.yaml
        printf '\x89PNG\xff' >logo.png; echo left >.out; printf '{{ .Values }}\n---\n  \ttext ' >notes.txt"#;
    let (project, folder) = (Project::new(), tempfile::tempdir().unwrap());
    let shell = |script: &str| {
        project.shell_in(folder.path().to_str().unwrap(), &format!("ROOT={}\n{script}", crate::common::ROOT))
    };
    shell(FILL).ok();
    let objects = |script: &str| {
        let listed = shell(&format!("({script}) | kubectl create --dry-run=client -o json -f -")).ok();
        let mut all: Vec<Value> = serde_json::Deserializer::from_str(&listed).into_iter().map(Result::unwrap).collect();
        all.sort_by_key(|object| object["metadata"]["name"].to_string());
        all
    };
    let packed = objects("cat catalog/manifests/*; for it in catalog/packages/*; do echo ---; gsp pack \"$it\"; done");
    let private = packed.iter().find(|template| template["metadata"]["name"] == "my-app").unwrap();
    assert_eq!(private["spec"]["namespaceSelector"]["matchLabels"]["tier"], "研究");
    for helm in ["helm", "$ROOT/.local/helm3-tools/bin/helm"] {
        assert_eq!(objects(&format!("{helm} template catalog")), packed);
    }
    assert_eq!(objects("helm package catalog >&2; helm template gsp-catalog-0.1.0.tgz"), packed);
    for slip in ["namespaceSelecter: {}", "namespaceSelector: ["] {
        let refusal = shell(&format!("echo '{slip}' >catalog/packages/wiki/gsptemplate.yaml; helm template catalog"));
        assert_has(&refusal.failed(), "packages/wiki/gsptemplate.yaml is not valid");
    }
}
