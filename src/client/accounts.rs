//! The sign-ins of commands, and tokens for one app.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

/// The page that shows a person the code for their command.
pub const CODE_PAGE: &str = "/laptop/code";
pub const SIGN_INS: &str = "/api/v1/sign-ins";

/// A code is of use only with the verifier that its challenge was made of, which never leaves the command until then.
pub fn challenge_of(verifier: &str) -> String {
    hex::encode(&Sha256::digest(verifier)[..16])
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Claim {
    Code {
        code: String,
        verifier: String,
    },
    /// One that the cluster accepts.
    Token(String),
}

#[derive(Serialize, Deserialize)]
pub struct NewSignIn {
    pub token: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Me {
    pub username: String,
    pub groups: Vec<String>,
    pub projects: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    /// The Site whose app it opens.
    pub site: String,
    /// As in 12h or 30d, which is the default. At most 180d.
    pub expires: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct TokenView {
    pub id: String,
    pub site: String,
    pub expires_at: String,
    /// To within a minute.
    pub last_used_at: Option<String>,
    /// Only in the answer that makes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Tokens {
    pub items: Vec<TokenView>,
}
