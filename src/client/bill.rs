//! A month's bill and a person's budgets, as the REST API gives them.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::usage::{as_text, csv};
use crate::core::domain::usage::{Line, Period};

#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BillQuery {
    /// As in 2027-01, in UTC. By default, this one.
    pub month: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    pub month: String,
    pub items: Vec<Line>,
    pub gpu_hours: f64,
    pub charged_hours: f64,
    pub unknown_gpu_hours: f64,
}

impl Bill {
    pub const HEADER: [&str; 7] =
        ["project", "owner", "pool", "rate", "gpu-hours", "charged-hours", "unknown-gpu-hours"];

    pub fn new(month: Period, items: Vec<Line>) -> Self {
        let [gpu_hours, charged_hours, unknown_gpu_hours] = Self::sums(&items);
        Self { month: month.since.strftime("%Y-%m").to_string(), items, gpu_hours, charged_hours, unknown_gpu_hours }
    }

    pub fn sums(lines: &[Line]) -> [f64; 3] {
        let add = |[held, charged, unknown]: [f64; 3], it: &Line| {
            [held + it.gpu_hours, charged + it.charged_hours, unknown + it.unknown_gpu_hours]
        };
        lines.iter().fold([0.0; 3], add)
    }

    /// The last has the totals.
    pub fn rows(&self, decimals: usize, name: impl Fn(&str) -> String) -> Vec<Vec<String>> {
        let row = |first: [String; 4], lines: &[Line]| {
            first.into_iter().chain(Self::sums(lines).map(|sum| format!("{sum:.decimals$}"))).collect()
        };
        let of_line = |it: &Line| {
            row([name(&it.project), name(&it.owner), name(&it.pool), it.rate.to_string()], std::slice::from_ref(it))
        };
        self.items.iter().map(of_line).chain([row(["Total", "", "", ""].map(str::to_owned), &self.items)]).collect()
    }

    pub fn csv(&self) -> csv::Result<Vec<u8>> {
        csv(Self::HEADER.map(str::to_owned).into(), self.rows(4, as_text))
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Budgets {
    pub items: Vec<BudgetView>,
}

/// In GPU-hours, at each pool's rate.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetView {
    /// Absent for the project's own budget.
    pub policy: Option<String>,
    pub owner: Option<String>,
    pub hours: f64,
    pub spent: f64,
    pub left: f64,
    pub renews_at: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct NewHours {
    pub user: String,
    pub gpu_hours: f64,
}
