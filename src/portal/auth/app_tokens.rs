//! Tokens that open one Site's app, in the name of whoever made them.

use std::{collections::HashSet, sync::Arc, time::Duration};

use axum::http::StatusCode;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{
    Person, Proof, SignIn,
    bearer::{APP, is_id, record_name},
    seal::now,
    sign_in::App,
};
use crate::client::accounts::{NewToken, TokenView};
use crate::core::api::{Key, Period};
use crate::portal::{
    Portal,
    problem::{Outcome, Problem},
};
use crate::service::Member;

const DAY: i64 = 24 * 3600;
const USUAL_DAYS: i64 = 30;
/// A token keeps the groups that its person had when it was made.
const MOST_DAYS: i64 = 180;
const MOST_FOR_ONE_PERSON: usize = 50;
const BETWEEN_CHECKS: Duration = Duration::from_secs(20);

fn view(id: &str, app: &App, lapses_at: i64) -> TokenView {
    let time = |second| Timestamp::from_second(second).unwrap_or_default().to_string();
    TokenView {
        id: id.to_owned(),
        site: app.site.clone(),
        expires_at: time(lapses_at),
        last_used_at: app.last_used_at.map(time),
        token: None,
    }
}

fn lifetime(given: Option<&str>) -> Outcome<i64> {
    let seconds = given.map_or(Some(USUAL_DAYS * DAY), |text| Some(text.parse::<Period>().ok()?.seconds()));
    seconds.filter(|seconds| *seconds <= MOST_DAYS * DAY).ok_or_else(|| {
        Problem::new(
            StatusCode::BAD_REQUEST,
            format!("a token must expire within {MOST_DAYS} days; give a length such as 12h or 30d"),
        )
    })
}

impl Portal {
    pub(in crate::portal) async fn make_app_token(&self, member: &Member, new: &NewToken) -> Outcome<TokenView> {
        let (lapses_at, (site, _)) = (now() + lifetime(new.expires.as_deref())?, member.site(&new.site).await?);
        let person = Arc::new(Person::from(member.caller.user.clone()));
        self.check_may_open(&person, &site).await?;
        let conflict = |why: String| Err(Problem::new(StatusCode::CONFLICT, why));
        if site.exposed().is_none() {
            return conflict("the Site has no app to open, or has not run yet".into());
        }
        if self.live_app_tokens(member).await?.len() >= MOST_FOR_ONE_PERSON {
            return conflict(format!("you have {MOST_FOR_ONE_PERSON} tokens, which is the limit; delete one first"));
        }
        let app =
            App { project: member.project.clone(), site: site.name_any(), site_uid: site.uid(), last_used_at: None };
        let (id, token) = self.auth.issue(person, Proof::App(app.clone()), lapses_at).await?;
        Ok(TokenView { token: Some(token), ..view(&id, &app, lapses_at) })
    }

    /// The caller's, in every project, each with its id.
    async fn live_app_tokens(&self, member: &Member) -> Outcome<Vec<(String, Arc<SignIn>)>> {
        let all = self.auth.records.of_person(member.caller.name()).await?.into_iter();
        let live = all.filter(|(_, it)| now() < it.lapses_at && !self.has_died(it));
        Ok(live.filter_map(|(name, it)| Some((name.strip_prefix(&record_name(APP, ""))?.to_owned(), it))).collect())
    }

    pub(in crate::portal) async fn app_tokens(&self, member: &Member) -> Outcome<Vec<TokenView>> {
        let all = self.live_app_tokens(member).await?;
        let here = all
            .iter()
            .filter_map(|(id, it)| Some(view(id, it.app().filter(|app| app.project == member.project)?, it.lapses_at)));
        let mut views: Vec<_> = here.collect();
        views.sort_by(|left, right| (&left.site, &left.expires_at).cmp(&(&right.site, &right.expires_at)));
        Ok(views)
    }

    pub(in crate::portal) async fn delete_app_token(&self, member: &Member, id: &str) -> Outcome<()> {
        let (name, records) = (record_name(APP, id), &self.auth.records);
        let found = if is_id(id) { records.get(&name).await? } else { None };
        found
            .filter(|it| it.person.name() == member.caller.name())
            .ok_or_else(|| Problem::not_found("such token of yours"))?;
        records.delete(&name).await
    }

    fn has_died(&self, token: &SignIn) -> bool {
        let (Some(app), sites) = (token.app(), &self.service.sites.store) else { return false };
        let site = sites.get(&Key::new(&app.project, &app.site));
        (sites.is_listed() && site.is_none_or(|site| site.metadata.uid != app.site_uid))
            || self.service.directory.is_removed(&app.project, token.person.name())
    }

    async fn is_refused(&self, token: &SignIn) -> bool {
        let site = token.app().and_then(|app| self.service.sites.store.get(&Key::new(&app.project, &app.site)));
        let Some(site) = site else { return false };
        self.check_may_open(&token.person, &site).await.is_err_and(|problem| problem.status == StatusCode::FORBIDDEN)
    }

    /// For good, so that adding the person again does not bring their tokens back.
    pub(in crate::portal) async fn delete_dead_app_tokens(&self) {
        let mut doubtful = HashSet::new();
        loop {
            tokio::time::sleep(BETWEEN_CHECKS).await;
            let before = std::mem::take(&mut doubtful);
            for name in self.auth.records.names(&record_name(APP, "")) {
                // What is read here never changes in a token's life.
                let Ok(Some(token)) = self.auth.app_tokens.get(name.clone(), || self.auth.records.get(&name)).await
                else {
                    continue;
                };
                // Twice, since a binding may be made again, and an API server that has just started refuses everyone.
                let is_refused = self.is_refused(&token).await;
                if self.has_died(&token) || (is_refused && before.contains(&name)) {
                    drop(self.auth.records.delete(&name).await);
                }
                doubtful.extend(is_refused.then_some(name));
            }
        }
    }
}
