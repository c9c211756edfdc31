//! The project's Secret for OpenStack, as the request that signs in with it.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Secret;
use serde_json::json;

use crate::cluster::sources::{Unlisted, offers::OPENSTACK_CREDENTIALS};
use crate::core::api::Json;

/// The keys are those of an `openrc` file, or of `clouds.yaml`. An address among them is never read.
pub fn sign_in_request(secret: Option<&Secret>) -> Result<Json, Unlisted> {
    let data = secret.into_iter().flat_map(|secret| secret.data.iter().flatten());
    let values: HashMap<_, _> = data
        .filter_map(|(key, value)| {
            let text = str::from_utf8(&value.0).ok()?.trim_start_matches('\u{FEFF}').trim_end_matches(['\r', '\n']);
            Some((key.to_ascii_lowercase().trim_start_matches("os_").to_owned(), text)).filter(|_| !text.is_empty())
        })
        .collect();
    let by = |key: &str, field: &str| values.get(&format!("{key}_{field}")).map(|value| json!({field: value}));
    let domain = |of: &str| {
        let named = |key: &str| by(key, "id").or_else(|| by(key, "name"));
        named(&format!("{of}_domain")).or_else(|| named("domain")).unwrap_or(json!({"id": "default"}))
    };
    let user = by("user", "id").or_else(|| Some(json!({"name": values.get("username")?, "domain": domain("user")})));
    let with_password = || {
        let mut user = user.clone()?;
        user["password"] = json!(values.get("password")?);
        let named = || Some(json!({"name": values.get("project_name")?, "domain": domain("project")}));
        let scope = json!({"project": by("project", "id").or_else(named)?});
        Some(json!({"identity": {"methods": ["password"], "password": {"user": user}}, "scope": scope}))
    };
    // It is bound to its project, and Keystone refuses a scope beside it.
    let with_application_credential = || {
        let named = || Some(json!({"name": values.get("application_credential_name")?, "user": user.as_ref()?}));
        let mut credential = by("application_credential", "id").or_else(named)?;
        credential["secret"] = json!(values.get("application_credential_secret")?);
        Some(json!({"identity": {"methods": ["application_credential"], "application_credential": credential}}))
    };
    with_password().or_else(with_application_credential).map(|auth| json!({"auth": auth})).ok_or_else(|| {
        Unlisted::NotSetUp(format!(
            "the project needs a Secret {OPENSTACK_CREDENTIALS} with the keys OS_USERNAME, OS_PASSWORD and OS_PROJECT_NAME, \
             or OS_APPLICATION_CREDENTIAL_ID and OS_APPLICATION_CREDENTIAL_SECRET"
        ))
    })
}

#[cfg(test)]
mod tests {
    use k8s_openapi::ByteString;

    use super::*;

    fn request(pairs: &[(&str, &str)]) -> Result<Json, Unlisted> {
        let data = pairs.iter().map(|(key, value)| ((*key).to_owned(), ByteString(value.as_bytes().to_vec())));
        sign_in_request(Some(&Secret { data: Some(data.collect()), ..Secret::default() }))
    }

    #[test]
    fn a_password_is_sent_as_typed_less_what_an_editor_adds() {
        let pairs = [
            ("OS_USERNAME", "\u{FEFF}ada\r\n"),
            ("password", " \"密碼\" \n"),
            ("OS_PROJECT_NAME", "lab"),
            ("OS_USER_DOMAIN_NAME", "staff"),
            ("OS_AUTH_URL", "http://elsewhere.example"),
        ];
        let user = json!({"name": "ada", "domain": {"name": "staff"}, "password": " \"密碼\" "});
        let scope = json!({"project": {"name": "lab", "domain": {"id": "default"}}});
        let expected = json!({"identity": {"methods": ["password"], "password": {"user": user}}, "scope": scope});
        assert_eq!(request(&pairs), Ok(json!({"auth": expected})));
        assert!(matches!(request(&pairs[..2]), Err(Unlisted::NotSetUp(why)) if why.contains("OS_PROJECT_NAME")));
    }
}
