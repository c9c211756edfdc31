use serde_json::json;

use super::*;
use crate::core::api::names;
use crate::core::package::tests::{V2, V3, package};

fn flavors() -> Flavors {
    let whole = json!({
        "resources": {"cpu": "4", "memory": "84Gi", "gpu": 1, "sharedMemory": "28Gi"},
        "nodeSelector": {"pool": "gpu"},
        "tolerations": [{"key": "gpu", "operator": "Exists"}],
    });
    let half = json!({"resources": {"cpu": "500m", "memory": "1Gi", "gpu": "0.5"}});
    serde_json::from_value(json!({"whole": whole, "half": half})).unwrap()
}

fn rendered(package: &Package, given: &Json) -> Result<Rendered, String> {
    let schema = package.example_schema();
    let accepted = schema.accept(given.as_object().unwrap(), &Identity::example());
    assert_eq!(accepted.faults, Vec::<String>::new());
    render(&Input {
        package,
        schema,
        identity: &Identity::example(),
        values: &accepted.values,
        flavors: &flavors(),
        used: &UsedOutputs::new(),
        platform: &PlatformSpec::default(),
    })
    .map_err(|faults| faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))
}

/// The pod spec of a template with these parameters, all optional, and these lines in its one container.
fn pod(parameters: &[(&str, &str)], container: &str, given: &Json) -> Result<Json, String> {
    let declared: Vec<_> = parameters.iter().map(|(name, declaration)| format!("{name}: {{{declaration}}}")).collect();
    let fields: Vec<_> = parameters.iter().map(|(name, _)| format!("{{parameter: {name}, required: false}}")).collect();
    let site = format!(
        "parameters: {{ {} }}\nresources:\n- apiVersion: v1\n  kind: Pod\n  metadata: {{name: p}}\n  spec:\n    containers:\n    - name: c\n      {}\n",
        declared.join(", "),
        container.replace('\n', "\n      ")
    );
    let package = package(V2, &site, &format!("create_site: [{}]", fields.join(", ")));
    Ok(rendered(&package, given)?.objects[0].body["spec"].clone())
}

fn manifests(site: &str) -> Result<Vec<Json>, String> {
    Ok(rendered(&package(V3, site, ""), &json!({}))?.objects.into_iter().map(|object| object.body).collect())
}

#[test]
fn where_kubernetes_wants_a_string_a_value_stays_its_text() {
    let container =
        "image: {{ x }}\nargs:\n- {{ x }}\nenv:\n- name: A\n  value: {{ x }}\nports:\n- containerPort: {{ n }}";
    for x in ["yes", "004", "1.10", "null", "~", "", "0x1F", "$(A) 中"] {
        let spec = pod(&[("x", ""), ("n", "")], container, &json!({"x": x, "n": "80"})).unwrap();
        let expected = json!({"name": "c", "image": x, "args": [x], "env": [{"name": "A", "value": x}], "ports": [{"containerPort": 80}]});
        assert_eq!(spec["containers"][0], expected);
    }
    let site = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ '004' }}\n  labels: {{ {'a': 1} }}\n  annotations: {b: yes}\ndata:\n  c: 1.10\n  d: {{ {'k': [1]} | tojson }}";
    let map = &manifests(site).unwrap()[0];
    assert_eq!(
        [&map["metadata"]["name"], &map["metadata"]["labels"]["a"], &map["metadata"]["annotations"]["b"]],
        ["004", "1", "yes"]
    );
    assert_eq!(map["data"], json!({"c": "1.10", "d": "{\"k\": [1]}"}));
}

#[test]
fn selectors_are_text_and_a_custom_kinds_own_fields_keep_their_types() {
    let site = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\ndata: {n: 1}\nspec:\n  args: [1]\n  value: 2\n  \
                selector: {a: 1, matchLabels: {{ {'b': 2} }}, matchExpressions: [{key: 3, values: [4]}]}";
    let widget = &manifests(site).unwrap()[0];
    assert_eq!(widget["data"], json!({"n": 1}));
    let selector = json!({"a": "1", "matchLabels": {"b": "2"}, "matchExpressions": [{"key": "3", "values": ["4"]}]});
    assert_eq!(widget["spec"], json!({"args": [1], "value": 2, "selector": selector}));
}

#[test]
fn mount_shorthands_become_volumes_named_from_their_source() {
    let parameters = [("s", "label: secret_list"), ("v", "label: persistent_volume_list")];
    let container = "secretvolumes: {{ s }}\npersistentvolumes: {{ v }}";
    let given = json!({
        "s": [{"secret": "tls", "mountPath": "/a", "readOnly": true}, {"secret": "tls", "mountPath": "/b"}],
        "v": [{"persistent_volume": "data", "mountPath": "/c"}],
    });
    let (tls, data) = (names::derived("secret", "tls"), names::derived("claim", "data"));
    let expected = json!({
        "containers": [{"name": "c", "volumeMounts": [
            {"name": tls, "mountPath": "/a", "readOnly": true}, {"name": tls, "mountPath": "/b", "readOnly": false}, {"name": data, "mountPath": "/c"},
        ]}],
        "volumes": [{"name": tls, "secret": {"secretName": "tls"}}, {"name": data, "persistentVolumeClaim": {"claimName": "data"}}],
    });
    assert_eq!(pod(&parameters, container, &given), Ok(expected));
    let clash = pod(&parameters, &format!("{container}\nvolumeMounts: [{{name: own, mountPath: /c/}}]"), &given);
    assert!(clash.unwrap_err().contains("\"/c\" twice in `volumeMounts`"));
}

#[test]
fn empty_shorthands_vanish() {
    let parameters = [("s", "label: secret_list"), ("e", "label: env_list"), ("p", "label: pull_secret")];
    let container = "secretvolumes: {{ s }}\npersistentvolumes:\nimagePullSecrets:\n- name: {{ p }}\nenv:\n- name: BUFFER\n  value: {{ e }}";
    assert_eq!(pod(&parameters, container, &json!({})), Ok(json!({"containers": [{"name": "c"}]})));
    assert_eq!(
        pod(&parameters, container, &json!({"p": "login"})),
        Ok(json!({"containers": [{"name": "c"}], "imagePullSecrets": [{"name": "login"}]}))
    );
}

#[test]
fn an_env_list_takes_the_place_of_its_entry_and_a_look_alike_does_not() {
    let parameters = [("e", "label: env_list"), ("j", "type: json")];
    let container = "env:\n- name: BUFFER\n  value: {{ e }}\n- name: J\n  value: {{ j | tojson }}";
    let given = json!({"e": [{"A": "$(B) $$"}, {"key": "C", "value": "secret.k", "secret": "s"}], "j": [{"key": "D", "secret": "gsp-s3", "value": "secret.k"}]});
    let expected = json!([
        {"name": "A", "value": "$$(B) $$$$"},
        {"name": "C", "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}},
        {"name": "J", "value": r#"[{"key": "D", "secret": "gsp-s3", "value": "secret.k"}]"#},
    ]);
    assert_eq!(pod(&parameters, container, &given).unwrap()["containers"][0]["env"], expected);
    assert!(pod(&parameters, container, &json!({"e": {"J": "x"}})).unwrap_err().contains("\"J\" twice in `env`"));
}

#[test]
fn an_object_is_marked_as_its_sites_and_string_data_is_encoded() {
    let site = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, uid: x, labels: {gsp.io/site: other}}\nstringData: {pin: 0042}\nstatus: {}";
    let labels = json!({"gsp.io/site": "example", "geminiopencloud.com/uuid": Identity::example().site_id});
    let expected = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "default", "labels": labels}, "data": {"pin": "MDA0Mg=="}});
    assert_eq!(manifests(site), Ok(vec![expected]));
}

#[test]
fn resources_may_be_a_list_or_a_map_and_outputs_stand_beside_them() {
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    let outputs = "outputs:\n  url:\n    value: http://{{ site_name }}";
    for (metadata, site) in [
        (V2, format!("resources: [{map}]\n{outputs}")),
        (V2, format!("resources: {{any: {map}, empty: }}\n{outputs}")),
        (V3, format!("---\n---\n{map}\n---\n{outputs}")),
        (V3, format!("apiVersion: v1\nkind: List\nitems: [{map}]\n---\n{outputs}")),
    ] {
        let Rendered { objects, outputs, .. } = rendered(&package(metadata, &site, ""), &json!({})).unwrap();
        assert_eq!((objects.len(), json!(outputs)), (1, json!({"url": "http://example"})), "{site}");
    }
}

#[test]
fn what_a_site_cannot_have_is_refused_at_its_line() {
    let map = |metadata: &str| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{{metadata}}}\n");
    let many = |count: usize, data: &str| {
        format!("{{% for i in range({count}) %}}{}data: {{a: {data} }}\n{{% endfor %}}", map("name: m{{ i }} "))
    };
    for (site, expected) in [
        (map("name: a").repeat(2), "site.yaml:8: ConfigMap/a is rendered twice"),
        (map("name: a, namespace: kube-system"), "site.yaml:4: ConfigMap/a is for the namespace \"kube-system\""),
        (map("name: ../secrets/a"), "cannot be the name"),
        (map("generateName: a"), "the manifest has no `metadata.name`"),
        (map("name: a, annotations: {gsp.io/keep: ture}"), "must be \"true\" or \"false\""),
        ("apiVersion: v1\nkind: Namespace\nmetadata: {name: a}".to_owned(), "Namespace/a is cluster-scoped"),
        ("# nothing".to_owned(), "renders no objects"),
        (many(1001, "x"), "limit of 1000"),
        (many(9, "{{ 'x' * 1000000 }}"), "limit of 8 MiB"),
    ] {
        let refusal = manifests(&site).unwrap_err();
        assert!(refusal.contains(expected), "{refusal}");
    }
    let at_the_limits = manifests(&many(1000, "{{ 'x.' * 4000 }}")).unwrap();
    assert_eq!(at_the_limits.len(), 1000);
}

#[test]
fn the_flavor_shorthand_sizes_the_container_and_places_the_pod() {
    let spec = pod(
        &[("f", "label: public_flavor")],
        "flavor: {{ f }}\nresources: {limits: {cpu: 1, ephemeral-storage: 1Gi}}",
        &json!({"f": "whole"}),
    )
    .unwrap();
    let (container, amounts) = (&spec["containers"][0], json!({"cpu": "4", "memory": "84Gi", "nvidia.com/gpu": "1"}));
    assert_eq!(container["resources"]["requests"], amounts);
    assert_eq!(
        [&container["resources"]["limits"]["cpu"], &container["resources"]["limits"]["ephemeral-storage"]],
        ["4", "1Gi"]
    );
    assert_eq!(container["volumeMounts"][0]["mountPath"], "/dev/shm");
    assert_eq!(spec["volumes"][0]["emptyDir"], json!({"medium": "Memory", "sizeLimit": "28Gi"}));
    assert_eq!(
        [&spec["nodeSelector"], &spec["tolerations"]],
        [&json!({"pool": "gpu"}), &json!([{"key": "gpu", "operator": "Exists"}])]
    );
    assert!(
        pod(&[("f", "label: public_flavor")], "flavor: {{ f }}", &json!({"f": "half"}))
            .unwrap_err()
            .contains("module KubeShare")
    );
}

#[test]
fn a_flavor_prints_and_compares_as_its_name_and_has_its_sizes() {
    let container = "args: [\"{{ f }} {{ f | upper }} {{ f == 'half' }} {{ f in ['half'] }} {{ f.cpu * 4 }} {{ f.gpu }} {{ f.memory }}\"]\nresources: {{ f.resources }}";
    let spec = pod(&[("f", "label: public_flavor")], container, &json!({"f": "half"})).unwrap();
    assert_eq!(spec["containers"][0]["args"][0], "half HALF True True 2.0 0.5 1Gi");
    assert_eq!(spec["containers"][0]["resources"]["limits"], json!({"cpu": "500m", "memory": "1Gi"}));
    assert!(
        pod(&[("f", "label: public_flavor")], container, &json!({"f": "other"}))
            .unwrap_err()
            .contains("give its GspFlavor with -f")
    );
}

#[test]
fn pods_are_counted_as_the_scheduler_counts_them() {
    let container = |cpu: &str| json!({"resources": {"limits": {"cpu": cpu}}});
    let mut sidecar = container("250m");
    sidecar["restartPolicy"] = "Always".into();
    let template = json!({"spec": {"initContainers": [sidecar, container("2")], "containers": [container("500m"), container("1")]}});
    let cpu = |kind: &str, spec: Json| {
        let rule = crate::core::kinds::Rules::default().get(("example.com", kind)).clone();
        Demand::of_object(&rule, &json!({"spec": spec}), &PodDefaults::default()).get("requests.cpu").decimal()
    };
    assert_eq!(cpu("Deployment", json!({"replicas": 2, "template": template})), "4.5");
    assert_eq!(cpu("Job", json!({"parallelism": 5, "completions": 1, "template": template})), "2.25");
    assert_eq!(
        cpu("TorchJob", json!({"roles": {"a": {"template": template}, "b": {"replicas": 3, "template": template}}})),
        "9"
    );
}

#[test]
fn one_service_is_exposed_by_a_port_that_it_has_with_a_secret_that_the_template_renders() {
    let service = |name: &str, annotations: &str, selector: &str| {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: {name}, annotations: {{ {annotations} }} }}, \
             spec: {{selector: {{ {selector} }}, ports: [{{name: web, port: 80}}] }} }}\n---\n"
        )
    };
    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v} }";
    let exposure =
        |site: String| rendered(&package(V3, &(site + secret), ""), &json!({})).map(|it| it.exposure.unwrap());
    let guarded = |key: &str| service("a", &format!("gsp.io/expose: web, gsp.io/expose-authorization: {key}"), "a: b");
    let found = exposure(guarded("s/k")).unwrap();
    assert_eq!((&*found.service, &*found.port, &*found.authorization.unwrap().key), ("a", "web", "k"));
    for (site, words) in [
        (guarded("s/other"), "a Secret that the template renders"),
        (guarded("gsp-s3/k"), "a Secret that the template renders"),
        (guarded("s/k") + &service("b", "gsp.io/expose: web", "a: b"), "Service/a is marked already"),
        (service("a", "gsp.io/expose: http", "a: b"), "does not have"),
        (service("a", "gsp.io/expose: web", ""), "a Service that has a selector"),
        (service("a", "gsp.io/expose-authorization: s/k", "a: b"), "needs `gsp.io/expose` beside it"),
    ] {
        let fault = exposure(site).unwrap_err();
        assert!(fault.contains(words), "{fault}");
    }
}
