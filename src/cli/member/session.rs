//! A member's commands run the service with the caller's own rights, and ask the portal where those are not enough.
//! After `gsp login` the portal also relays their requests to the cluster. Only this file makes those choices.

use anyhow::Context;
use futures::stream::BoxStream;
use kube::{Client, Config, ResourceExt};
use tokio::sync::OnceCell;
use tokio_util::bytes::Bytes;

use super::login::Login;
use crate::cli::connection::Connection;
use crate::client::tunnel::{Exec, Forward, Shell, Socket, Target};
use crate::client::{
    Bill, BillQuery, Budgets, Container, Kept, NewHours, NewSite, PortalClient, Refused, Report, SiteChange,
    UsageQuery, Wanted,
};
use crate::core::api::Site;
use crate::service::{self, Error, Member, Service, Submission, usage::Record};

pub struct Session {
    pub member: Member,
    /// Nothing after `gsp login`.
    config: Option<Config>,
    portal: OnceCell<PortalClient>,
}

impl Connection {
    pub fn login(&self) -> anyhow::Result<Option<Login>> {
        if self.names_a_cluster() { Ok(None) } else { Login::read() }
    }

    pub async fn session(&self) -> anyhow::Result<Session> {
        self.session_with(|_| ()).await
    }

    /// For logs and shells, which may be silent for hours.
    pub async fn patient_session(&self) -> anyhow::Result<Session> {
        self.session_with(|config| config.read_timeout = None).await
    }

    async fn session_with(&self, adjust: fn(&mut Config)) -> anyhow::Result<Session> {
        let (client, config, portal) = if let Some(login) = self.login()? {
            let project = self.namespace.as_ref().or(login.project.as_ref());
            let portal = login
                .portal(project.context("no project is picked; give -n PROJECT, or run: gsp login -n PROJECT")?)?;
            (portal.cluster(), None, Some(portal))
        } else {
            let mut config = self.config().await?;
            adjust(&mut config);
            (Client::try_from(config.clone())?, Some(config), None)
        };
        Ok(Session { member: Service::for_command(client).await?, config, portal: OnceCell::new_with(portal) })
    }
}

/// Whether asking again would not help.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    match (error.downcast_ref::<Refused>(), error.downcast_ref::<Error>()) {
        (Some(refused), _) => matches!(refused.status.as_u16(), 401 | 403 | 404),
        (_, Some(error)) => {
            matches!(error, Error::NoSite { .. } | Error::NoShell) || matches!(error.code(), Some(401 | 403))
        }
        _ => false,
    }
}

impl Session {
    pub async fn portal(&self) -> anyhow::Result<&PortalClient> {
        self.portal
            .get_or_try_init(async || PortalClient::find(self.config.as_ref().context("there is no kubeconfig")?).await)
            .await
    }

    async fn or_portal<T>(
        &self,
        own: service::Result<T>,
        ask: impl AsyncFnOnce(&PortalClient) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        match own {
            Err(error) if error.code() == Some(403) => {
                ask(self.portal().await.with_context(|| format!("{error}. The portal cannot be asked"))?).await
            }
            own => Ok(own?),
        }
    }

    /// The submission has been checked, and is the same Site as `new`.
    pub async fn create(&self, submission: &Submission<'_>, new: &NewSite, dry_run: bool) -> anyhow::Result<()> {
        let made =
            if dry_run { Box::pin(submission.try_out()).await } else { Box::pin(submission.carry_out(None)).await };
        let ask = async || self.portal().await?.create(new, dry_run).await;
        match made {
            Err(error @ Error::MayNotHide(_)) => {
                self.portal().await.with_context(|| format!("{error}. The portal cannot keep it"))?;
                ask().await
            }
            Ok(_) if dry_run && submission.solution.may_be_barred => ask().await.or_else(|error| {
                if error.is::<Refused>() {
                    return Err(error);
                }
                eprintln!("warning: the template is only for some projects, and you may not see whether this is one");
                Ok(())
            }),
            made => Ok(made.map(drop)?),
        }
    }

    pub async fn change(&self, site: &Site, change: &SiteChange) -> anyhow::Result<()> {
        // The portal can check more than a laptop can reach.
        if self.config.is_some() {
            match Box::pin(self.member.change(site.clone(), change.clone())).await {
                Err(error @ Error::MayNotHide(_)) => {
                    _ = self.portal().await.with_context(|| format!("{error}. The portal cannot keep it"))?;
                }
                changed => return Ok(changed.map(drop)?),
            }
        }
        self.portal().await?.change(&site.name_any(), change).await
    }

    pub async fn shells(&self, site: &Site) -> anyhow::Result<Vec<Shell>> {
        self.or_portal(self.member.shells(site).await, async |portal| portal.shells(&site.name_any()).await).await
    }

    pub async fn target(&self, site: &Site, wanted: &Forward) -> anyhow::Result<Target> {
        self.or_portal(self.member.target(site, wanted).await, async |portal| {
            portal.target(&site.name_any(), wanted).await
        })
        .await
    }

    pub async fn exec(&self, site: &Site, wanted: &Exec) -> anyhow::Result<Socket> {
        self.or_portal(self.member.exec(site, wanted).await, async |portal| portal.exec(&site.name_any(), wanted).await)
            .await
    }

    pub async fn forward(&self, site: &Site, wanted: &Forward) -> anyhow::Result<Socket> {
        self.or_portal(self.member.forward(site, wanted).await, async |portal| {
            portal.forward(&site.name_any(), wanted).await
        })
        .await
    }

    pub async fn reveal(&self, site: &Site, parameter: &str) -> anyhow::Result<String> {
        let own = self.member.reveal(site, parameter).await;
        self.or_portal(own, async |portal| portal.reveal(&site.name_any(), parameter).await).await
    }

    pub async fn containers(&self, site: &Site) -> anyhow::Result<Vec<Container>> {
        self.or_portal(self.member.containers(site).await, async |portal| portal.containers(&site.name_any()).await)
            .await
    }

    pub async fn log(
        &self,
        site: &Site,
        wanted: &Wanted,
    ) -> anyhow::Result<BoxStream<'static, std::io::Result<Bytes>>> {
        let own = self.member.log(site, wanted).await.map(|log| log.bytes);
        self.or_portal(own, async |portal| portal.log(&site.name_any(), wanted).await).await
    }

    pub async fn kept(&self) -> anyhow::Result<Vec<Kept>> {
        self.or_portal(self.member.kept().await, async |portal| portal.kept().await).await
    }

    pub async fn remove_kept(&self, kept: &Kept) -> anyhow::Result<()> {
        let own = self.member.remove_kept(&kept.site, Some(&kept.id)).await;
        self.or_portal(own, async |portal| portal.remove_kept(kept).await).await
    }

    pub async fn budgets(&self) -> anyhow::Result<Budgets> {
        self.or_portal(self.member.budgets().await, async |portal| portal.budgets().await).await
    }

    pub async fn grant_hours(&self, hours: &NewHours) -> anyhow::Result<()> {
        self.or_portal(self.member.grant_hours(hours).await, async |portal| portal.grant_hours(hours).await).await
    }

    pub async fn bill(&self, query: &BillQuery, project: Option<&str>) -> anyhow::Result<Bill> {
        let record = Record::read(&self.member.caller.client, &query.period()?, project).await;
        self.or_portal(record.map(|record| record.bill()), async |portal| portal.bill(query).await).await
    }

    /// With no project, that of the whole cluster if the caller may read it.
    pub async fn usage(&self, query: &UsageQuery, project: Option<&str>) -> anyhow::Result<Report> {
        let (by, record) = (query.columns()?, Record::read(&self.member.caller.client, query, project).await);
        self.or_portal(record.map(|record| record.report(&by)), async |portal| portal.usage(query).await).await
    }
}
