//! The part of the record of usage that a caller may see.

use clap::ValueEnum;
use k8s_openapi::jiff::Timestamp;
use kube::{Api, Client, api::ListParams};

use super::{Error, Member, Result};
use crate::client::{Bill, BillQuery, Report, UsageQuery};
use crate::cluster::runtime::list_all;
use crate::core::api::{GspUsage, Span};
use crate::core::domain::usage::{Column, Period, bill, counted_spans, pages_within, report};

const PAGES_AT_ONCE: u32 = 100;

pub struct Record {
    pub period: Period,
    /// Nothing for a project admin.
    pub only_of: Option<String>,
    pages: Vec<GspUsage>,
}

impl UsageQuery {
    pub fn columns(&self) -> Result<Vec<Column>> {
        let unknown =
            |name| Error::BadPeriod(format!("{name:?} is not project, owner, template, site, flavor or pool"));
        let names = self.by.as_deref().unwrap_or("project,owner,template").split(',');
        names.map(|name| Column::from_str(name, false).map_err(|_| unknown(name))).collect()
    }
}

impl BillQuery {
    pub fn period(&self) -> Result<UsageQuery> {
        let month = Period::month(self.month.as_deref().filter(|it| !it.is_empty()), Timestamp::now())
            .map_err(Error::BadPeriod)?;
        Ok(UsageQuery { since: Some(month.since.to_string()), until: Some(month.until.to_string()), by: None })
    }
}

impl Member {
    pub async fn usage(&self, query: &UsageQuery) -> Result<Record> {
        let reviewed = self.review("list").await?;
        let only_of = (!self.caller.may("act-as", &self.project).await?).then(|| self.caller.name().to_owned());
        Ok(Record { only_of, ..Record::read(&reviewed.service.own, query, Some(&self.project)).await? })
    }
}

impl Record {
    /// With no project, that of the whole cluster.
    pub async fn read(client: &Client, query: &UsageQuery, project: Option<&str>) -> Result<Self> {
        // A form sends a field that was left empty.
        let [since, until] = [&query.since, &query.until].map(|time| time.as_deref().filter(|time| !time.is_empty()));
        let period = Period::read(since, until, Timestamp::now()).map_err(Error::BadPeriod)?;
        let request = ListParams::default().labels(&pages_within(period, project)).limit(PAGES_AT_ONCE);
        Ok(Self { period, only_of: None, pages: list_all(&Api::all(client.clone()), request, Some).await? })
    }

    pub fn spans(&self) -> Vec<(&str, &Span, Period)> {
        let mut spans = counted_spans(&self.pages, Timestamp::now());
        spans.retain(|(_, span, _)| self.only_of.is_none() || span.owner == self.only_of);
        spans
    }

    pub fn bill(&self) -> Bill {
        Bill::new(self.period, bill(&self.spans(), self.period))
    }

    pub fn report(&self, by: &[Column]) -> Report {
        Report::new(self.period, report(&self.spans(), self.period, by))
    }
}
