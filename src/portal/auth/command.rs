//! Signs a command in. A person carries a code from their browser to it, so the two may be on different machines.

use std::sync::Arc;

use axum::http::{HeaderMap, StatusCode, header::AUTHORIZATION, request::Parts};
use sha2::{Digest, Sha256};

use super::{
    Handle, Person, Proof, SignIn, SignedIn, Standing, person_of,
    seal::{in_a_while, now},
};
use crate::client::accounts::{Claim, challenge_of};
use crate::portal::{
    Portal, Shared,
    headers::bearer,
    problem::{Outcome, Problem},
};
use crate::service::random_text;

const CODE_SECONDS: i64 = 600;

fn record_of_code(challenge: &str, code: &str) -> String {
    format!("gsp-code-{}", hex::encode(&Sha256::digest(format!("{challenge} {code}"))[..16]))
}

fn unauthorized(why: &str) -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, why)
}

impl Portal {
    pub(in crate::portal) async fn make_code(
        &self,
        challenge: &str,
        person: Arc<Person>,
        proof: Proof,
    ) -> Outcome<String> {
        self.limits.write(person.name())?;
        self.auth.records.make_room(&person).await?;
        let code = random_text(24);
        let waiting =
            SignIn { person, proof, lapses_at: now() + CODE_SECONDS, key: random_text(32), pass: random_text(32) };
        self.auth.records.change(&record_of_code(challenge, &code), |_| Some(waiting.clone())).await?;
        Ok(code)
    }

    /// Whether it is live or has lapsed.
    pub(in crate::portal) async fn end_token(&self, headers: &HeaderMap) -> Outcome<()> {
        let handle = bearer(headers).and_then(Handle::of_token).ok_or_else(|| unauthorized("send the token to end"))?;
        if self.auth.records.get(&handle.id).await?.is_some_and(|it| it.is_named_by(&handle)) {
            self.auth.records.delete(&handle.id).await?;
        }
        Ok(())
    }
}

/// Returns the command's token.
pub async fn claim(portal: &Shared, claim: Claim) -> Outcome<String> {
    let (person, proof) = match claim {
        Claim::Token(token) => {
            let person = person_of(portal, token.trim()).await?;
            (
                person.ok_or_else(|| unauthorized("the cluster does not accept that token"))?,
                Proof::Token(token.trim().to_owned()),
            )
        }
        Claim::Code { code, verifier } => {
            let name = record_of_code(&challenge_of(&verifier), code.trim());
            let waiting = portal.auth.records.get(&name).await?.filter(|it| now() < it.lapses_at);
            let waiting =
                waiting.ok_or_else(|| unauthorized("that code is not for this login, or is over ten minutes old"))?;
            portal.auth.records.delete(&name).await?;
            (waiting.person.clone(), waiting.proof.clone())
        }
    };
    portal.limits.write(person.name())?;
    Ok(portal.auth.issue(person, proof, in_a_while(portal.settings.session_lifetime)).await?.1)
}

/// Returns whether the request has one of the portal's own tokens, which is then replaced by its `SignedIn`.
pub async fn resume(portal: &Shared, request: &mut Parts) -> Outcome<bool> {
    let Some(handle) = bearer(&request.headers).and_then(Handle::of_token) else { return Ok(false) };
    request.headers.remove(AUTHORIZATION);
    match handle.standing(portal, false).await? {
        Standing::Live(sign_in) if sign_in.app().is_some() => {
            Err(unauthorized("that token opens one app, and nothing else"))
        }
        Standing::Live(sign_in) => {
            // A command that only stands open asks these again and again.
            if !["/shells", "/target"].iter().any(|end| request.uri.path().ends_with(end)) {
                portal.auth.note_use(&handle);
            }
            request.extensions.insert(SignedIn { handle, sign_in });
            Ok(true)
        }
        _ => {
            if let Some(source) = request.extensions.get() {
                portal.limits.refusal(*source).await?;
            }
            Err(unauthorized("your sign-in has ended; run: gsp login"))
        }
    }
}
