//! A browser has one sign-in at a time. Its record is named after the browser, so tabs that sign in at once share it.

use std::sync::Arc;

use axum::http::request::Parts;
use sha2::{Digest, Sha256};

use super::{
    Handle, Person, Proof, SignIn, Standing,
    cookies::Cookies,
    person_of,
    renewal::is_worn,
    seal::{Sealed, in_a_while, now},
};
use crate::portal::{
    Portal, Shared,
    caller::header_token,
    headers::{header, is_by_a_person},
    problem::Outcome,
};
use crate::service::{Caller, random_text};

const BROWSER: &str = "browser";

impl Cookies {
    /// With the cookie that tells this browser from others, and the name of its sign-in's record.
    fn named(self) -> (Self, String) {
        let id = |browser: &str| format!("gsp-sign-in-{}", hex::encode(&Sha256::digest(browser)[..16]));
        if let Some(browser) = self.get(BROWSER) {
            return (self, id(&browser));
        }
        let browser = random_text(32);
        (self.with(BROWSER, &browser), id(&browser))
    }

    pub fn with_browser(self) -> Self {
        self.named().0
    }
}

impl Portal {
    fn handle(&self, cookies: &Cookies) -> Option<Handle> {
        self.auth.sealer.open(&cookies.get(Handle::KIND)?)
    }

    /// Whoever else was signed in in this browser no longer is.
    pub(in crate::portal) async fn sign_in(
        &self,
        cookies: Cookies,
        person: Arc<Person>,
        proof: Proof,
    ) -> Outcome<(Cookies, SignedIn)> {
        self.limits.write(person.name())?;
        let (records, before) = (&self.auth.records, self.handle(&cookies));
        let (cookies, id) = cookies.named();
        let lapses_at = in_a_while(self.settings.session_lifetime);
        let fresh = SignIn { person, proof, lapses_at, key: random_text(32), pass: random_text(32) };
        let replace = |old: Option<&SignIn>| {
            let Some(old) = old.filter(|old| old.person.name() == fresh.person.name()) else {
                return Some(fresh.clone());
            };
            // Another tab may be about to set a cookie with a key that still holds.
            let key = if old.holds(now(), false) { &old.key } else { &fresh.key };
            Some(SignIn { key: key.clone(), pass: old.pass.clone(), ..fresh.clone() })
        };
        if let Some(before) = before.filter(|before| before.id != id)
            && records.get(&before.id).await?.is_some_and(|it| it.is_named_by(&before))
        {
            records.delete(&before.id).await?;
        }
        if records.get(&id).await?.is_none() {
            records.make_room(&fresh.person).await?;
        }
        let sign_in = records.change(&id, replace).await?.unwrap_or_else(|| Arc::new(fresh));
        let handle = Handle { id, secret: sign_in.key.clone() };
        Ok((cookies.with(Handle::KIND, &self.auth.sealer.seal(&handle, i64::MAX)), SignedIn { handle, sign_in }))
    }

    /// Returns what it was, live or lapsed.
    pub(in crate::portal) async fn sign_out(&self, cookies: Cookies) -> Outcome<(Cookies, Option<Arc<SignIn>>)> {
        let (records, mut was) = (&self.auth.records, None);
        if let Some(handle) = self.handle(&cookies) {
            was = records.get(&handle.id).await?.filter(|it| it.is_named_by(&handle));
            if was.is_some() {
                records.delete(&handle.id).await?;
            }
        }
        // A tab that signed in at the same moment may have left a cookie that no longer fits.
        let (cookies, id) = cookies.named();
        records.delete(&id).await?;
        Ok((cookies.with(Handle::KIND, "").with(BROWSER, ""), was))
    }

    /// Whether an admin has signed this browser out.
    pub(in crate::portal) async fn was_signed_out(&self, cookies: &Cookies) -> Outcome<bool> {
        let Some(handle) = self.handle(cookies) else { return Ok(false) };
        Ok(self.auth.records.get(&handle.id).await?.is_none())
    }
}

/// A request's sign-in, if that is live.
#[derive(Clone)]
pub struct SignedIn {
    pub handle: Handle,
    pub sign_in: Arc<SignIn>,
}

/// Gives a request to the portal its `SignedIn`. Returns the cookies that its answer must set.
pub async fn resume(portal: &Shared, request: &mut Parts) -> Outcome<Cookies> {
    let (mut cookies, mut signed_in, mut has_lapsed) = (Cookies::of(&request.headers), None, false);
    if super::command::resume(portal, request).await? {
        return Ok(cookies);
    }
    if let Some(handle) = portal.handle(&cookies) {
        let mut standing = handle.standing(portal, false).await?;
        // Another replica may have signed them in a moment ago.
        if !matches!(standing, Standing::Live(_)) {
            portal.auth.records.forget(&handle.id);
            standing = handle.standing(portal, false).await?;
        }
        has_lapsed = matches!(standing, Standing::Lapsed);
        if let Standing::Live(sign_in) = standing {
            signed_in = Some(SignedIn { handle, sign_in });
        }
    }
    let is_browser = header(&request.headers, "sec-fetch-mode") == Some("navigate") || request.uri.path() == "/open";
    if let Some(token) = header_token(&request.headers).filter(|_| is_browser || has_lapsed || signed_in.is_some())
        && let Some(person) = person_of(portal, token).await?
    {
        let is_current = |SignedIn { sign_in, .. }: &SignedIn| match sign_in.proof {
            Proof::Proxy => {
                sign_in.person.digest == person.digest && !is_worn(sign_in, portal.settings.session_lifetime)
            }
            _ => sign_in.person.name() == person.name(),
        };
        // Afresh, since a proxy may go on sending a token that has just expired.
        if !signed_in.as_ref().is_some_and(is_current) && Caller::with_token(portal, token).await.is_ok() {
            let (set, new) = portal.sign_in(cookies, person, Proof::Proxy).await?;
            (cookies, signed_in) = (set, Some(new));
        }
    }
    if let Some(signed_in) = signed_in {
        if is_by_a_person(request) {
            portal.auth.note_use(&signed_in.handle);
        }
        request.extensions.insert(signed_in);
    }
    Ok(cookies)
}
