//! A Site's logs and hidden values. They are for whoever may change it, and the portal's account fetches them.

use axum::{body::Bytes, http::StatusCode};
use futures::{StreamExt, stream::BoxStream};
use kube::ResourceExt;

use super::{
    apps::right_to_change_ends,
    auth::streams::cut_off,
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

fn not_yours(what: &str, in_chinese: &str) -> Problem {
    let english = format!("a Site's {what} are for its owner and the project's admins");
    Problem::said(StatusCode::FORBIDDEN, english, format!("只有擁有者與專案管理員可以查看服務的{in_chinese}。"))
}

impl Member {
    /// Returns whether they may read all the project's logs. They then do that with their own token.
    async fn check_may_read_logs(&self, site: &Site) -> Outcome<bool> {
        let may = |verb, part| self.caller.may_on(verb, &self.project, ("", "pods", part));
        match tokio::try_join!(may("get", Some("log")), may("list", None), self.may_change(site))? {
            (true, true, _) => Ok(true),
            (.., true) => Ok(false),
            _ => Err(not_yours("logs", "日誌")),
        }
    }

    pub async fn containers(&self, site: &Site) -> Outcome<Vec<Container>> {
        self.check_may_read_logs(site).await?;
        Ok(logs::containers(&self.caller.portal.own, site).await?)
    }

    pub async fn log(
        &self,
        site: &Site,
        wanted: &Wanted,
    ) -> Outcome<(Container, BoxStream<'static, std::io::Result<Bytes>>)> {
        let (portal, has_own_right) = (&self.caller.portal, self.check_may_read_logs(site).await?);
        let all = logs::containers(&portal.own, site).await?;
        let container = wanted
            .among(&all)
            .map_err(|why| Problem::said(StatusCode::NOT_FOUND, why, "服務目前沒有這個容器，因此沒有日誌。"))?;
        let log = if has_own_right && !container.saved {
            logs::read(&self.caller.client, site, container, wanted).await?
        } else {
            let log = logs::read(&portal.patient, site, container, wanted).await?;
            if container.saved {
                log
            } else {
                cut_off(log, right_to_change_ends(self.caller.clone(), site.clone())).boxed()
            }
        };
        Ok((container.clone(), log))
    }

    pub async fn reveal(&self, site: &Site, parameter: &str) -> Outcome<String> {
        if !self.may_change(site).await? {
            return Err(not_yours("hidden values", "隱藏值"));
        }
        let value =
            reveal(&self.caller.portal.own, site, parameter, self.caller.name()).await.map_err(|why| match why {
                Unrevealed::Request(error) => error.into(),
                Unrevealed::NotItsOwn { .. } => Problem::said(
                    StatusCode::FORBIDDEN,
                    why.to_string(),
                    "這個值來自不屬於此服務的密鑰，請洽建立該密鑰的人。",
                ),
                _ => Problem::said(StatusCode::NOT_FOUND, why.to_string(), "服務目前沒有這個可顯示的值。"),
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
