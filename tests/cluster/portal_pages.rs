//! The portal's guards and forms, without a browser. `tests/services` has one.

use std::net::TcpListener;

use crate::{
    harness::{manifests::*, portal::*, *},
    portal_api::{expect_rendered, new_site, published},
};

#[test]
fn foreign_hosts_and_other_sites_requests_are_refused() {
    let (project, ada) = published();
    let create = |name: &str, headers: &[(&str, &str)]| {
        ada.call_with("POST", "/sites", headers, &new_site(&project, name, json!({})))
    };
    create("a", &[("host", "rebound.example")]).is(421);
    for header in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://127.0.0.1:1"),
        ("origin", "null"),
    ] {
        create("a", &[header]).is(403);
    }
    assert!(project.list("Site").is_empty());
    create("a", &[("host", "portal.example.com"), ("origin", "https://portal.example.com")]).is(201);
    assert_has(
        ada.page("").headers["content-security-policy"].to_str().unwrap(),
        "default-src 'none'; script-src 'self';",
    );
}

#[test]
fn signing_in_sets_a_guarded_cookie_and_never_leads_to_another_site() {
    let (project, ada) = published();
    let page = format!("/projects/{}", project.name);
    let visit = |headers: &[(&str, &str)]| fetch("GET", &format!("{}{page}", *PORTAL), headers, String::new());
    assert_has(visit(&[]).is(303).headers["location"].to_str().unwrap(), "/sign-in?back=%2Fprojects");
    let sign_in = |token: &str, back: &str| {
        let headers = [("host", "portal.example.com"), ("content-type", "application/x-www-form-urlencoded")];
        fetch("POST", &format!("{}/sign-in", *PORTAL), &headers, format!("token={token}&back={back}"))
    };
    assert!(!sign_in("forged", "/").is(401).headers.contains_key("set-cookie"));
    for elsewhere in ["//evil.example", "https://evil.example", "/%5Cevil.example", "/%09/evil.example"] {
        assert_eq!(sign_in(&ada.token, elsewhere).is(303).headers["location"], "/");
    }
    let signed_in = sign_in(&ada.token, &page).is(303);
    let last = signed_in.headers.get_all("set-cookie").iter().next_back().unwrap();
    let (cookie, guards) = last.to_str().unwrap().split_once("; ").unwrap();
    assert!(!cookie.contains(&ada.token));
    assert_eq!(guards, "HttpOnly; SameSite=Lax; Secure; Path=/");
    visit(&[("host", "portal.example.com"), ("cookie", cookie)]).is(200);
    let by_link = fetch("GET", &format!("{}/sign-in?key={}", *PORTAL, ada.token), &[], String::new());
    assert!(!format!("{:?}", by_link.is(200).headers).contains("gsp-sign-in"));
}

#[test]
fn on_a_laptop_only_the_printed_link_signs_in_as_the_kubeconfigs_user() {
    let (project, _) = published();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let script = format!(
        r#"cd "$(mktemp -d)"; gsp portal --listen {address} >out & trap "kill $!; rm -r $PWD" EXIT
        timeout 30 sh -c 'until grep -q key= out; do sleep 0.1; done'
        call() {{ curl -s --noproxy '*' -b jar -c jar -w ' %{{http_code}}\n' "$@"; }}
        sites={address}/api/v1/projects/{0}/sites
        call $sites; call -H 'Authorization: Bearer forged' $sites; call "$(tail -n 1 out)"
        call $sites --json '{1}'"#,
        project.name,
        new_site(&project, "a", json!({"keys": [{"secret": "ssh", "mountPath": "/k"}]}))
    );
    let output = project.shell_as("grace", &script).ok();
    assert_eq!(
        output.lines().map(|line| &line[line.len() - 3..]).collect::<Vec<_>>(),
        ["401", "401", "303", "201"],
        "{output}"
    );
    assert_eq!(project.ready("a")["spec"]["owner"]["username"], "grace");
}

#[test]
fn text_from_templates_and_members_stays_text() {
    const MARKUP: &str = "\"><script>alert(1)</script>";
    let project = Project::new();
    let mut files = project.files(
        "note: {type: string}",
        &(config_map("m", "1") + "outputs: {a: {value: '{{ note }}'}, b: {value: 'javascript:alert(1)'}}"),
    );
    let about = format!("title: '{MARKUP}'\ndescription: '{MARKUP}'\ncategory: '{MARKUP}'\n");
    files["metadata.yaml"] = (about + files["metadata.yaml"].as_str().unwrap()).into();
    files["forms.yaml"] =
        format!("create_site: [{{parameter: note, label: '{MARKUP}', description: '{MARKUP}'}}]").into();
    project.publish_spec(&json!({"files": files}));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    project.site_of(&ada.name, "a", json!({"note": format!("http://a/{MARKUP}")}));
    project.ready("a");
    for page in [
        "?whose=all",
        "/catalog",
        "/catalog?q=%22%3E%3Cscript%3E",
        &format!("/catalog/{}", project.name),
        "/sites/a",
        "/sites/a/edit",
    ] {
        let text = ada.page(page).is(200).text;
        assert!(
            text.contains("&lt;script&gt;") && !text.contains("<script>") && !text.contains("href=\"javascript"),
            "{text}"
        );
    }
}

#[test]
fn a_form_works_without_its_script_and_an_edit_changes_only_what_was_edited() {
    let (project, ada) = published();
    let form = format!("/catalog/{}", project.name);
    let entries = |size| {
        [
            ("do", "save"),
            ("name", "a"),
            ("one:value:size", size),
            ("one:value:user_note", "two\r\nlines"),
            ("one:value:password", "hunter22"),
            ("row:secret:keys", "ssh"),
            ("row:mountPath:keys", "/k"),
            ("row:readOnly:keys", "true"),
            ("row:secret:keys", ""),
            ("row:mountPath:keys", ""),
            ("row:readOnly:keys", "false"),
            ("row:key:env", "A"),
            ("row:value:env", "key"),
            ("row:secret:env", "ssh"),
        ]
    };
    let refused = ada.submit(&form, &entries("9")).is(422).text;
    for kept in ["must be at most 3", "two\nlines", "value=\"/k\""] {
        assert_has(&refused, kept);
    }
    ada.submit(&form, &entries("2")).is(303);
    expect_rendered(&project, "a", "2 two\nlines hunter22 secret.key 1");
    assert_has(&ada.submit(&form, &entries("2")).is(409).text, "already has a Site of that name");

    let before = project.get("Site", "a")["spec"].clone();
    let edit = |more: &[(&str, &str)]| {
        let shown = entries("2").into_iter().filter(|(name, _)| !name.ends_with("env") && !name.ends_with("password"));
        ada.submit("/sites/a/edit", &[more, &shown.collect::<Vec<_>>()].concat())
    };
    edit(&[("row:key:env", "A"), ("row:value:env", "secret.key"), ("row:secret:env", "ssh"), ("row:saved:env", "")])
        .is(303);
    assert_eq!(project.get("Site", "a")["spec"], before);
    edit(&[("one:value:size", "3"), ("one:had:env", "A")]).is(303);
    expect_rendered(&project, "a", "3 two\nlines hunter22  1");
    let refused = edit(&[("one:value:size", "9"), ("one:forget:password", "on")]).is(422).text;
    assert_has(&refused, r#"name="one:forget:password" checked"#);
}

#[test]
fn default_variables_stay_and_hidden_values_are_neither_shown_nor_replaced_unsaid() {
    let project = Project::new();
    let parameters = "env: {label: env_list, default: [{key: A, value: given}]}, password: {hidden: true, default: ''}";
    let text = "{% for it in env %}{{ it.key }}={{ it.value }};{% endfor %}{{ password }}";
    project.publish(parameters, &config_map("{{ site_name }}", text));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    let form = format!("/catalog/{}", project.name);
    assert_has(&ada.page(&form).is(200).text, r#"name="row:saved:env" value="A""#);
    let row = |key, value, saved| {
        [("row:key:env", key), ("row:value:env", value), ("row:secret:env", ""), ("row:saved:env", saved)]
    };
    let first = [("do", "save"), ("name", "a"), ("one:had:env", "A"), ("one:value:password", "first")];
    ada.submit(&form, &[first, row("A", "", "A"), row("B", "hunter22", "")].concat()).is(303);
    project.wait("ConfigMap", "a", |map| map["data"]["key"] == "A=given;B=hunter22;first");

    let saved = [row("A", "", "A"), row("B", "", "B")].concat();
    let unfinished = [&[("do", "summary")], &saved[..], &row("", "x", "")].concat();
    assert!(!ada.submit("/sites/a/edit", &unfinished).is(200).text.contains("hunter22"));
    let stale = [("do", "save"), ("one:value:password", "second"), ("one:from:password", "an-earlier-secret")];
    assert_has(&ada.submit("/sites/a/edit", &[&stale[..], &saved].concat()).is(409).text, "has changed these too");
}

#[test]
fn a_full_quota_is_no_reason_to_refuse_a_form() {
    let project = Project::new();
    project.publish("", &config_map("{{ site_name }}", "text"));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"configmaps": "0"}}}));
    project.wait("ResourceQuota", "q", |quota| quota["status"]["used"]["configmaps"].is_string());
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    ada.submit(&format!("/catalog/{}", project.name), &[("do", "save"), ("name", "a")]).is(303);
}

#[test]
fn the_estimate_stands_against_the_quota_left_and_the_yaml_can_be_applied() {
    let project = Project::new();
    project.publish("n: {type: number}", &deployment("{{ site_name }}", "{{ n }}", "resources: {requests: {cpu: 1}}"));
    project.apply("ResourceQuota", "q", json!({"spec": {"hard": {"cpu": "3"}}}));
    let ada = project.person("ada", "gsp-member");
    ada.wait_for(&project.name, "1");
    let summary = |n| {
        ada.submit(&format!("/catalog/{}", project.name), &[("do", "summary"), ("name", "a"), ("one:value:n", n)])
            .is(200)
            .text
    };
    let fitting = summary("2");
    assert_has(&fitting, "<td>2</td><td>3</td>");
    assert!(fitting.contains("There is room"));
    let yaml = fitting.split_once("tabindex=\"0\">").unwrap().1.split_once("</pre>").unwrap().0.replace("&quot;", "\"");
    project.shell(&format!("kubectl apply -f - <<'END'\n{yaml}\nEND")).ok();
    project.ready("a");
    eventually(|| {
        Some(summary("2"))
            .filter(|text| text.contains("<td>2</td><td>1</td>") && text.contains("It would wait"))
            .ok_or(summary("2"))
    });
}
