//! One browser's or command's sign-in, and how long it holds. Times are in seconds from 1970.

use std::sync::Arc;

use k8s_openapi::{api::authentication::v1::UserInfo, jiff::SignedDuration};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{oidc::Tokens, seal::Sealed};

/// While the provider does not answer, apps go on for this long after the token has expired.
const GRACE: i64 = 10 * 60;
const LONGEST_NOTICE: i64 = 5 * 60;

/// As the API server knows them.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "UserInfo", into = "UserInfo")]
pub struct Person {
    pub info: UserInfo,
    /// Of all that decides their rights, which may be hundreds of groups.
    pub digest: [u8; 32],
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SignIn {
    pub person: Arc<Person>,
    pub proof: Proof,
    /// Use puts it off.
    pub lapses_at: i64,
    /// In the portal's cookie. For a token, the hash of its secret.
    pub key: String,
    /// In apps' cookies. It stays when the same person signs in again in that browser, so that their tabs go on.
    pub pass: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Proof {
    Provider(Tokens),
    /// It was pasted, or came in a laptop's private link.
    Token(String),
    /// A sign-in proxy sends a token with each request to the portal, and with none to an app.
    Proxy,
    /// It opens one Site's app, and nothing else.
    App(App),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct App {
    pub project: String,
    pub site: String,
    pub site_uid: Option<String>,
    pub last_used_at: Option<i64>,
}

/// What a cookie holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Handle {
    pub id: String,
    /// The sign-in's key, or its pass.
    pub secret: String,
}

impl Sealed for Handle {
    const KIND: &str = "sign-in";
}

pub enum Standing {
    Live(Arc<SignIn>),
    /// It has run out, and comes back if the same person signs in again.
    Lapsed,
    /// By signing out, or by someone else's sign-in.
    Ended,
}

impl From<UserInfo> for Person {
    fn from(info: UserInfo) -> Self {
        Self { digest: Sha256::digest(serde_json::json!(info).to_string()).into(), info }
    }
}

impl From<Person> for UserInfo {
    fn from(person: Person) -> Self {
        person.info
    }
}

impl Person {
    pub fn name(&self) -> &str {
        self.info.username.as_deref().unwrap_or_default()
    }
}

/// How long before the end of something that lasts this long it is renewed, or warned of.
pub fn notice(lifetime: i64) -> i64 {
    (lifetime / 2).clamp(1, LONGEST_NOTICE)
}

impl SignIn {
    pub fn is_named_by(&self, handle: &Handle) -> bool {
        [&self.key, &self.pass].contains(&&handle.secret)
    }

    pub fn token(&self) -> Option<&str> {
        match &self.proof {
            Proof::Provider(tokens) => Some(&tokens.id_token),
            Proof::Token(token) => Some(token),
            Proof::Proxy | Proof::App(_) => None,
        }
    }

    pub fn app(&self) -> Option<&App> {
        if let Proof::App(app) = &self.proof { Some(app) } else { None }
    }

    /// An app needs no token, only to know who is there.
    pub fn holds(&self, now: i64, for_app: bool) -> bool {
        let Proof::Provider(tokens) = &self.proof else { return now < self.lapses_at };
        let grace = if for_app && tokens.refresh_token.is_some() { GRACE } else { 0 };
        now < self.lapses_at.min(tokens.expires_at.saturating_add(grace))
    }

    /// Whether only signing in again can keep it for much longer.
    pub fn ends_soon(&self, now: i64, lifetime: SignedDuration) -> bool {
        match &self.proof {
            Proof::Provider(tokens) => tokens.refresh_token.is_none() && tokens.renew_at <= now,
            Proof::Token(_) | Proof::App(_) => false,
            Proof::Proxy => self.lapses_at - notice(lifetime.as_secs()) <= now,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_apps_outlast_a_token_and_only_while_it_may_yet_be_renewed() {
        let sign_in = |refresh_token: Option<&str>, lapses_at| {
            let refresh_token = refresh_token.map(str::to_owned);
            let tokens =
                Tokens { id_token: String::new(), refresh_token, expires_at: 100, renew_at: 50, is_renewing: false };
            let (person, key, pass) = (Arc::new(UserInfo::default().into()), String::new(), String::new());
            SignIn { person, proof: Proof::Provider(tokens), lapses_at, key, pass }
        };
        let holds = |it: &SignIn, now| [false, true].map(|for_app| it.holds(now, for_app));
        let (renewable, last) = (sign_in(Some("r"), 9999), sign_in(None, 9999));
        assert_eq!([99, 100, 700].map(|now| holds(&renewable, now)), [[true, true], [false, true], [false, false]]);
        assert_eq!([holds(&last, 100), holds(&sign_in(Some("r"), 80), 80)], [[false, false]; 2]);
        let ends_soon = |it: &SignIn, now| it.ends_soon(now, SignedDuration::from_hours(1));
        assert_eq!([ends_soon(&last, 49), ends_soon(&last, 50), ends_soon(&renewable, 50)], [false, true, false]);
    }
}
