//! Notices through a real SMTP server. A server of the test's own stands in for a chat service.

use std::sync::Arc;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::{
    harness::{portal::PORTAL, *},
    mail::Mailpit,
    nodes::Pool,
};

#[test]
fn a_sweep_is_one_summary_and_a_dead_server_shows_and_delays_nothing() {
    let (lab, mail, chat) = (Project::alone(), Mailpit::start(""), Arc::new(Mutex::new(Vec::<String>::new())));
    let (pool, heard) = (Pool::new(&lab, [1, 16], json!({})), chat.clone());
    pool.publish(&lab);
    let hook = api::serve(
        axum::Router::new()
            .route("/secret-path", axum::routing::post(async move |body: String| heard.lock().push(body))),
    );
    let keep = |name: &str, values: &str| {
        lab.shell(&format!(
            "kubectl -n gsp-system create secret generic {name} {values} --dry-run=client -o yaml | kubectl apply -f -"
        ))
        .ok()
    };
    keep("chat", &format!("--from-literal url=http://{hook}/secret-path"));
    keep("smtp", "--from-literal username=gsp --from-literal password=wrong");
    let certificate = mail.shell(
        "halt mailpit; echo gsp:right >users
        openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false -keyout key 2>/dev/null | tee certificate",
    );
    let mut settings = mail.settings();
    (settings["secretName"], settings["caBundle"]) = ("smtp".into(), certificate.into());
    lab.set_platform(
        &json!({"notices": {"mail": settings, "webhook": {"secretName": "chat"}}, "portal": {"url": *PORTAL}}),
    );
    let shows = |type_: &str, words: &str| {
        lab.wait("GspPlatform", "default", |it| {
            items(&it["status"]["conditions"]).iter().any(|it| it["type"] == type_ && it.to_string().contains(words))
        })
    };

    let unwilling = lab.person("quiet", "gsp-member");
    let form = [("content-type", "application/x-www-form-urlencoded")];
    unwilling.send("POST", "/notices", &form, "wanted=false".into()).is(303);
    let mut names: Vec<_> = (0..12).map(|number| (format!("s{number}"), "oidc:ada")).collect();
    names.extend([("unwanted".to_owned(), &*unwilling.name), ("odd".to_owned(), "<!channel>")]);
    for (name, owner) in &names {
        lab.site_of(owner, name, json!({}));
    }
    for (name, _) in &names {
        lab.in_phase(name, "Running");
    }
    lab.site_of("bo", "broken", json!({}));
    pool.has_run("broken", 1);
    lab.in_phase("broken", "Running");
    for (name, _) in &names {
        pool.finish(&lab, name);
    }
    shows("MailDelivered", "Unavailable");
    for (name, _) in &names {
        lab.in_phase(name, "Completed");
    }
    pool.end(&lab, "broken", "Failed");

    mail.run("--smtp-tls-cert certificate --smtp-tls-key key --smtp-require-starttls --smtp-auth-file users");
    shows("MailDelivered", "535");
    keep("smtp", "--from-literal username=gsp --from-literal password=right");
    mail.expect("ada", &format!("{}: 12 finished", lab.name));
    mail.expect("bo", &format!("{}/projects/{}/sites/broken", *PORTAL, lab.name));
    assert_eq!(mail.messages_to("ada").len(), 1);
    shows("MailDelivered", "Delivered\",\"status\":\"True");
    let said = eventually(|| {
        let said = chat.lock().join("\n");
        if said.contains("has failed: `bo`") { Ok(said) } else { Err(said) }
    });
    assert!(
        said.contains("finished") && !said.contains("unwanted") && !said.contains("<!") && chat.lock().len() <= 3,
        "{said}"
    );

    keep("chat", &format!("--from-literal url=http://{hook}/other-secret"));
    let end = (Timestamp::now() + SignedDuration::from_hours(48)).strftime("%FT%TZ").to_string();
    lab.apply("GspProject", &lab.name, json!({"spec": {"admins": {"users": ["grace"]}, "endsAt": end}}));
    mail.expect("grace", "its Sites stop then");
    assert!(!shows("WebhookDelivered", "404").to_string().contains("other-secret"));
}
