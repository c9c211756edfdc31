//! A Site's logs and hidden values. They are for whoever may change it, and the portal's account fetches them.

use std::time::Duration;

use axum::{body::Bytes, http::StatusCode};
use futures::{Stream, StreamExt};
use kube::{Client, ResourceExt};

use super::{
    caller::Member,
    problem::{Outcome, Problem},
};
use crate::{
    api::Site,
    member::{
        logs::{self, Container, Wanted},
        reveal::{Unrevealed, reveal},
    },
};

const BETWEEN_REVIEWS: Duration = Duration::from_secs(20);

fn not_yours(what: &str) -> Problem {
    Problem::new(StatusCode::FORBIDDEN, format!("a Site's {what} are for its owner and the project's admins"))
}

impl Member {
    /// Someone who may read all the project's logs does that with their own token.
    async fn log_reader(&self, site: &Site) -> Outcome<&Client> {
        let may = |verb, part| self.caller.may_on(verb, &self.project, ("", "pods", part));
        match tokio::try_join!(may("get", Some("log")), may("list", None), self.may_change(site))? {
            (true, true, _) => Ok(&self.caller.client),
            (.., true) => Ok(&self.caller.portal.patient),
            _ => Err(not_yours("logs")),
        }
    }

    pub async fn containers(&self, site: &Site) -> Outcome<Vec<Container>> {
        self.log_reader(site).await?;
        Ok(logs::containers(&self.caller.portal.own, site).await?)
    }

    /// It ends soon after the caller's right to it does.
    pub async fn log(
        &self,
        site: &Site,
        wanted: &Wanted,
    ) -> Outcome<(Container, impl Stream<Item = std::io::Result<Bytes>> + use<>)> {
        let (reader, all) = (self.log_reader(site).await?, logs::containers(&self.caller.portal.own, site).await?);
        let container = wanted.among(&all).map_err(|why| Problem::new(StatusCode::NOT_FOUND, why))?;
        let (member, same) = (self.clone(), site.clone());
        let right_ends = async move {
            tokio::time::sleep(BETWEEN_REVIEWS).await;
            while member.log_reader(&same).await.is_ok() {
                tokio::time::sleep(BETWEEN_REVIEWS).await;
            }
        };
        Ok((container.clone(), logs::read(reader, site, container, wanted).await?.take_until(right_ends)))
    }

    pub async fn reveal(&self, site: &Site, parameter: &str) -> Outcome<String> {
        if !self.may_change(site).await? {
            return Err(not_yours("hidden values"));
        }
        let value =
            reveal(&self.caller.portal.own, site, parameter, self.caller.name()).await.map_err(|why| match why {
                Unrevealed::Request(error) => error.into(),
                Unrevealed::NotItsOwn { .. } => Problem::new(StatusCode::FORBIDDEN, why.to_string()),
                _ => Problem::new(StatusCode::NOT_FOUND, why.to_string()),
            })?;
        tracing::info!(
            project = self.project,
            site = site.name_any(),
            parameter,
            user = self.caller.name(),
            "revealed"
        );
        Ok(value)
    }
}
