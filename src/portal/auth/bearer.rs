//! The portal's own bearer tokens, `gsp_KIND_ID_SECRET`. Only a hash of the secret is stored, in the record `gsp-KIND-ID`.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::{Auth, Handle, Person, Proof, SignIn};
use crate::portal::problem::Outcome;
use crate::service::random_text;

pub const COMMAND: &str = "cli";
pub const APP: &str = "app";
const ID_LENGTH: usize = 12;

pub fn record_name(kind: &str, id: &str) -> String {
    format!("gsp-{kind}-{id}")
}

fn hash(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

pub fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

impl Handle {
    /// Nothing for a token that is not one of the portal's. Those that are go to no app, and not to the cluster.
    pub fn of_token(token: &str) -> Option<Self> {
        match token.trim().split('_').collect::<Vec<_>>()[..] {
            ["gsp", kind @ (COMMAND | APP), id, secret] if is_id(id) => {
                Some(Self { id: record_name(kind, id), secret: hash(secret) })
            }
            _ => None,
        }
    }
}

impl Auth {
    /// Returns the new token's id, and the token.
    pub async fn issue(&self, person: Arc<Person>, proof: Proof, lapses_at: i64) -> Outcome<(String, String)> {
        let kind = if matches!(proof, Proof::App(_)) { APP } else { COMMAND };
        let (id, secret) = (random_text(ID_LENGTH), random_text(40));
        self.records.make_room(&person).await?;
        let record = SignIn { person, proof, lapses_at, key: hash(&secret), pass: random_text(32) };
        self.records.change(&record_name(kind, &id), |_| Some(record.clone())).await?;
        let token = format!("gsp_{kind}_{id}_{secret}");
        Ok((id, token))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_names_only_a_record_of_its_own_kinds() {
        let handle = Handle::of_token("gsp_app_0123456789ab_secret").unwrap();
        assert_eq!((&*handle.id, handle.secret.len()), ("gsp-app-0123456789ab", 64));
        for other in ["gsp_code_0123456789ab_s", "gsp_cli_../../secret_s", "gsp_cli_0123456789ab", "sk-abc"] {
            assert!(Handle::of_token(other).is_none(), "{other}");
        }
    }
}
