//! The part of the record of usage that a caller may see.

use axum::http::StatusCode;
use clap::ValueEnum;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    caller::Member,
    problem::{Outcome, Problem},
};
use crate::{
    api::{GspUsage, Span},
    domain::usage::{Column, Period, counted_spans, report},
    member::usage::{self, Report},
};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UsageQuery {
    /// A date, which begins at midnight UTC, or an RFC 3339 time. By default, the start of the month.
    since: Option<String>,
    /// The first moment that is left out. By default, now.
    until: Option<String>,
    /// Any of project, owner and template, joined with commas. By default, all three.
    by: Option<String>,
}

pub struct Record {
    pub period: Period,
    /// Nothing for a project admin.
    pub only_of: Option<String>,
    pages: Vec<GspUsage>,
}

fn bad_request(message: String) -> Problem {
    Problem::said(StatusCode::BAD_REQUEST, message, "期間或分組方式無效；起始日必須早於截止日。")
}

impl UsageQuery {
    pub fn columns(&self) -> Outcome<Vec<Column>> {
        let column = |name| {
            Column::from_str(name, false)
                .map_err(|_| bad_request(format!("{name:?} is not project, owner or template")))
        };
        self.by.as_deref().unwrap_or("project,owner,template").split(',').map(column).collect()
    }
}

impl Member {
    pub async fn usage(&self, query: &UsageQuery) -> Outcome<Record> {
        let reviewed = self.review("list").await?;
        // A form sends a field that was left empty.
        let [since, until] = [&query.since, &query.until].map(|time| time.as_deref().filter(|time| !time.is_empty()));
        let period = Period::read(since, until, Timestamp::now()).map_err(bad_request)?;
        let only_of = (!self.caller.may("act-as", &self.project).await?).then(|| self.caller.name().to_owned());
        Ok(Record { period, only_of, pages: usage::pages(&reviewed.portal.own, period, Some(&self.project)).await? })
    }
}

impl Record {
    pub fn spans(&self) -> Vec<(&str, &Span, Period)> {
        let mut spans = counted_spans(&self.pages, Timestamp::now());
        spans.retain(|(_, span, _)| self.only_of.is_none() || span.owner == self.only_of);
        spans
    }

    pub fn report(&self, by: &[Column]) -> Report {
        Report::new(self.period, report(&self.spans(), self.period, by))
    }
}
