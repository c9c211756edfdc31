//! What is left of a project's budgets, by the record of usage; and more hours for one person.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use kube::{Api, api::ListParams};
use parking_lot::Mutex;

use super::{Error, Member, Result, Reviewed};
use crate::client::{BudgetView, Budgets, NewHours};
use crate::cluster::runtime::list_all;
use crate::core::api::{ExtraHours, GspUsage, Quantity};
use crate::core::domain::{
    deadline::stored,
    usage::{Balance, Ledger, Period, pages_within},
};

/// Hours that are being spent count meanwhile too.
const FRESH: SignedDuration = SignedDuration::from_secs(3);
const PAGES_AT_ONCE: u32 = 100;
const MOST_HOURS: f64 = 1e6;

/// By project. After the first reading, only the pages that can still change are read again.
#[derive(Default)]
pub struct Ledgers(Mutex<HashMap<String, Arc<tokio::sync::Mutex<Option<Reading>>>>>);

struct Reading {
    covers: Period,
    ledger: Ledger,
}

impl BudgetView {
    pub fn of(balance: &Balance, owner: Option<&str>, now: Timestamp) -> Self {
        let (hours, spent) = (balance.allowed(owner), balance.spent(owner, now));
        Self {
            policy: balance.policy_name(),
            owner: owner.filter(|_| balance.policy.is_some()).map(str::to_owned),
            hours,
            spent,
            left: (hours - spent).max(0.0),
            renews_at: balance.renews_at.map(|at| at.to_string()),
        }
    }
}

impl Reviewed<'_> {
    pub async fn balances(self) -> Result<Vec<Balance>> {
        let (project, now) = (&self.member.project, Timestamp::now());
        let settings = self.service.directory.budgets_in(project).await?;
        let Some(since) = settings.since(now) else { return Ok(Vec::new()) };
        let known = self.service.ledgers.0.lock().entry(project.clone()).or_default().clone();
        let mut known = known.lock().await;
        known.take_if(|it| it.covers.since != since);
        let unread = known.as_ref().map_or(since, |it| it.covers.until);
        if known.is_none() || now.duration_since(unread) > FRESH {
            // A page that was closed after an outage ends long before it was written.
            let open = known.as_ref().and_then(|it| it.ledger.open_since()).map_or(unread, |open| open.min(unread));
            let request =
                ListParams::default().labels(&pages_within(Period { since: open, until: now }, Some(project)));
            let (api, of_page) = (Api::all(self.service.own.clone()), |page: GspUsage| Some(Ledger::of(&page)));
            let pages = list_all(&api, request.limit(PAGES_AT_ONCE), of_page).await?;
            let reading =
                known.get_or_insert(Reading { covers: Period { since, until: now }, ledger: Ledger::default() });
            for page in pages {
                reading.ledger.absorb(page);
            }
            reading.covers.until = now;
        }
        Ok(known.as_mut().map(|it| it.ledger.balances(&settings, now)).unwrap_or_default())
    }

    /// Those that this owner's Sites spend, of any template or of one. It is empty if they cannot be read.
    pub async fn budgets_of(self, owner: Option<&str>, template: Option<&str>) -> Vec<BudgetView> {
        let mut balances = self.balances().await.unwrap_or_default();
        balances.retain(|it| template.is_none_or(|template| it.covers(template)));
        balances.iter().map(|it| BudgetView::of(it, owner, Timestamp::now())).collect()
    }
}

impl Member {
    /// The project's and the caller's. A project admin also gets those of everyone who has spent or been given hours.
    pub async fn budgets(&self) -> Result<Budgets> {
        let (balances, now) = (self.review("list").await?.balances().await?, Timestamp::now());
        let is_admin = !balances.is_empty() && self.caller.may("act-as", &self.project).await?;
        let of_balance = |balance: &Balance| {
            let others = balance.owners().filter(|_| is_admin && balance.policy.is_some());
            let owners: BTreeSet<_> = others.chain([Some(self.caller.name())]).collect();
            owners.into_iter().map(|owner| BudgetView::of(balance, owner, now)).collect::<Vec<_>>()
        };
        Ok(Budgets { items: balances.iter().flat_map(of_balance).collect() })
    }

    pub async fn grant_hours(&self, NewHours { user, gpu_hours }: &NewHours) -> Result<()> {
        let (balances, now) = (self.review("act-as").await?.balances().await?, stored(Timestamp::now()).0);
        let hours =
            Quantity::parse(&format!("{gpu_hours:.3}")).filter(|&it| it > Quantity::ZERO && *gpu_hours <= MOST_HOURS);
        let (hours, own) = (hours.ok_or(Error::BadHours)?, balances.iter().filter(|it| it.policy.is_some()));
        let oldest = own.clone().map(|it| it.since).min().ok_or(Error::NoBudget)?;
        let left = |it: &Balance| BudgetView::of(it, Some(user), now).left;
        let has = own.map(left).fold(f64::MAX, f64::min);
        if let Some(shared) = balances.iter().find(|it| it.policy.is_none() && has + gpu_hours > left(it)) {
            return Err(Error::BeyondProjectsBudget(format!("{:.2}", (left(shared) - has).max(0.0))));
        }
        self.check_is_member(user).await?;
        let grant = ExtraHours { user: user.clone(), gpu_hours: hours, granted_at: now.to_string() };
        self.edit_membership(|spec| {
            spec.extra_hours.retain(|it| it.granted_at.parse().is_ok_and(|at: Timestamp| at >= oldest));
            spec.extra_hours.push(grant.clone());
        })
        .await
    }
}
