//! What listing a Harbor and listing a plain registry have in common.

use reqwest::RequestBuilder;

/// How many repositories are asked for their tags at once.
pub const AT_ONCE: usize = 8;

pub struct Login {
    pub username: String,
    pub password: String,
}

pub fn signed_in(request: RequestBuilder, login: Option<&Login>) -> RequestBuilder {
    match login {
        Some(login) => request.basic_auth(&login.username, Some(&login.password)),
        None => request,
    }
}
