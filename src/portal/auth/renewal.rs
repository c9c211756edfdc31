//! Keeps a sign-in going. One replica at a time renews its tokens, since a provider may take a refresh token only once.

use std::{convert::Infallible, sync::Arc, time::Duration};

use k8s_openapi::jiff::SignedDuration;
use tokio::time::{Instant, sleep};

use super::{
    Auth, Handle, Proof, SignIn, Standing,
    oidc::{Failure, Tokens},
    person_of,
    seal::{in_a_while, now},
    sign_in::{App, notice},
};
use crate::portal::{Shared, problem::Outcome};

/// In seconds. By then a replica that has begun to renew has ended, or died.
const ONE_RENEWAL: i64 = 60;
const BETWEEN_TRIES: i64 = 5;
/// How long a request waits for a renewal that it cannot do without.
const PATIENCE: Duration = Duration::from_secs(20);
const MOST_WRITES: usize = 10;

fn renewable(sign_in: &SignIn) -> Option<&Tokens> {
    match &sign_in.proof {
        Proof::Provider(tokens) if tokens.refresh_token.is_some() && now() < sign_in.lapses_at => Some(tokens),
        _ => None,
    }
}

impl Handle {
    /// It sets off a renewal that is due.
    pub async fn standing(&self, portal: &Shared, for_app: bool) -> Outcome<Standing> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let Some(sign_in) = portal.auth.records.get(&self.id).await?.filter(|it| it.is_named_by(self)) else {
                return Ok(Standing::Ended);
            };
            let is_due = renewable(&sign_in).is_some_and(|tokens| tokens.renew_at <= now());
            if is_due {
                // In a task of its own: a caller who hangs up must not lose a token that the provider has just replaced.
                let begin = || async {
                    tokio::spawn(renew(portal.clone(), self.id.clone()));
                    Ok::<_, Infallible>(())
                };
                let Ok(()) = portal.auth.renewing.get(self.id.clone(), begin).await;
            }
            if sign_in.holds(now(), for_app) {
                let is_accepted = match &sign_in.proof {
                    Proof::Token(token) => person_of(portal, token).await?.is_some(),
                    _ => true,
                };
                return Ok(if is_accepted { Standing::Live(sign_in) } else { Standing::Lapsed });
            }
            if !(is_due || renewable(&sign_in).is_some_and(|tokens| tokens.is_renewing)) || deadline < Instant::now() {
                return Ok(Standing::Lapsed);
            }
            sleep(Duration::from_millis(50)).await;
        }
    }
}

async fn renew(portal: Shared, id: String) {
    let (Some(provider), records) = (&portal.auth.provider, &portal.auth.records) else { return };
    let _under_way = portal.auth.renewals.read().await;
    let claim = |old: Option<&SignIn>| {
        let due = renewable(old?).filter(|tokens| tokens.renew_at <= now())?;
        let claimed = Tokens { renew_at: now() + ONE_RENEWAL, is_renewing: true, ..due.clone() };
        Some(SignIn { proof: Proof::Provider(claimed), ..old?.clone() })
    };
    let Ok(Some(claimed)) = records.change(&id, claim).await else { return };
    let Proof::Provider(old) = &claimed.proof else { return };
    let (mut person, kept) = (claimed.person.clone(), Tokens { is_renewing: false, ..old.clone() });
    let last = Tokens { refresh_token: None, renew_at: now(), ..kept.clone() };
    let tokens = match provider.renew(old).await {
        Ok(new) => match person_of(&portal, &new.id_token).await {
            // Their groups may have changed.
            Ok(Some(renewed)) if renewed.name() == person.name() => {
                person = renewed;
                new
            }
            // An API server that has just started does not know its provider yet.
            Ok(None) if claimed.holds(now(), true) => {
                Tokens { refresh_token: new.refresh_token, renew_at: now() + BETWEEN_TRIES, ..kept }
            }
            Ok(_) => last,
            Err(_) => new,
        },
        Err(failure) => {
            tracing::info!(user = person.name(), %failure, "a sign-in was not renewed");
            if matches!(failure, Failure::Refused(_)) {
                last
            } else {
                Tokens { renew_at: now() + BETWEEN_TRIES, ..kept }
            }
        }
    };
    // Never over a sign-out, or a newer sign-in.
    let store = |stored: Option<&SignIn>| {
        let stored = stored.filter(|stored| stored.token() == claimed.token())?;
        Some(SignIn { person: Arc::clone(&person), proof: Proof::Provider(tokens.clone()), ..stored.clone() })
    };
    for _ in 0..MOST_WRITES {
        if records.change(&id, store).await.is_ok() {
            return;
        }
        sleep(Duration::from_secs(3)).await;
    }
}

/// Whether so much of its lifetime has gone that a write is worth it.
pub(super) fn is_worn(sign_in: &SignIn, lifetime: SignedDuration) -> bool {
    in_a_while(lifetime) - sign_in.lapses_at >= notice(lifetime.as_secs() / 5)
}

impl Auth {
    /// A person has done something, which a page's own polling is not.
    pub fn note_use(&self, handle: &Handle) {
        self.used.lock().insert(handle.id.clone());
    }

    pub(super) async fn store_use(&self, lifetime: SignedDuration) {
        let put_off = |old: Option<&SignIn>| {
            if let Some(app) = old?.app() {
                let used = App { last_used_at: Some(now()), ..app.clone() };
                let is_news = app.last_used_at.is_none_or(|at| at + 60 <= now());
                return is_news.then_some(SignIn { proof: Proof::App(used), ..old?.clone() });
            }
            // Only the proxy can say that someone is still signed in there.
            let old = old.filter(|it| now() < it.lapses_at && it.token().is_some() && is_worn(it, lifetime))?;
            Some(SignIn { lapses_at: in_a_while(lifetime), ..old.clone() })
        };
        loop {
            sleep(Duration::from_secs(1)).await;
            let used = std::mem::take(&mut *self.used.lock());
            for id in used {
                // If it fails, their next use tries again.
                if self.records.get(&id).await.is_ok_and(|cached| put_off(cached.as_deref()).is_some()) {
                    drop(self.records.change(&id, put_off).await);
                }
            }
        }
    }
}
