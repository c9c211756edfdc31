//! What one project has spent of its budgets, by the record.

use std::{collections::HashMap, sync::Arc};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;

use super::{Period, bill::parts, counted_spans};
use crate::core::api::{Budget, ExtraHours, GspPolicy, GspUsage, Span};
use crate::core::domain::policy::has_template;

type Owner = Option<Arc<str>>;

#[derive(Default)]
pub struct BudgetSettings {
    pub of_project: Option<Budget>,
    /// Those that select the project.
    pub policies: Vec<Arc<GspPolicy>>,
    pub extra_hours: Vec<ExtraHours>,
}

impl BudgetSettings {
    fn all(&self) -> impl Iterator<Item = (Option<&Arc<GspPolicy>>, &Budget)> {
        let enforced = self.policies.iter().filter(|policy| !policy.spec.dry_run);
        let of_owners =
            enforced.filter_map(|policy| Some((Some(policy), policy.spec.per_owner.as_ref()?.budget.as_ref()?)));
        of_owners.chain(self.of_project.iter().map(|budget| (None, budget)))
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// How far back the record matters. Nothing if no budget is in force.
    pub fn since(&self, now: Timestamp) -> Option<Timestamp> {
        self.all().filter_map(|(_, budget)| Some(budget.term(now)?.0)).min()
    }
}

struct Charge {
    owner: Owner,
    template: Box<str>,
    held: Period,
    /// GPUs times their rates.
    rate: f64,
}

/// The hours up to a time `t` after the budget's start are `fixed + rate * t`.
#[derive(Clone, Copy, Default)]
struct Spending {
    fixed: f64,
    rate: f64,
}

type Spendings = Arc<HashMap<Owner, Spending>>;
/// A policy's UID and generation.
type Edition = (Option<String>, Option<i64>);

#[derive(Default)]
pub struct Ledger {
    pages: HashMap<String, Vec<Charge>>,
    /// By a budget's start, and its policy.
    sums: HashMap<(Timestamp, Option<Edition>), Spendings>,
}

#[derive(Clone)]
pub struct Balance {
    /// Nothing for the project's own budget, which all of its owners share.
    pub policy: Option<Arc<GspPolicy>>,
    pub since: Timestamp,
    pub renews_at: Option<Timestamp>,
    hours: f64,
    extra: HashMap<Arc<str>, f64>,
    spent: Spendings,
}

impl Ledger {
    pub fn of(page: &GspUsage) -> Self {
        let charge = |(_, span, held): (_, &Span, _)| {
            let rate = parts(span).map(|(_, rate, gpus)| rate.as_f64() * gpus).sum();
            let (owner, template) = (span.owner.as_deref().map(Into::into), span.template.as_str().into());
            (rate > 0.0 && !span.unknown).then_some(Charge { owner, template, held, rate })
        };
        let spans = counted_spans(std::slice::from_ref(page), Timestamp::MAX);
        Self { pages: [(page.name_any(), spans.into_iter().filter_map(charge).collect())].into(), ..Self::default() }
    }

    /// A page replaces any earlier form of itself.
    pub fn absorb(&mut self, other: Self) {
        self.pages.extend(other.pages);
        self.sums.clear();
    }

    /// When the oldest span began that still lasts.
    pub fn open_since(&self) -> Option<Timestamp> {
        self.pages.values().flatten().filter(|it| it.held.until == Timestamp::MAX).map(|it| it.held.since).min()
    }

    pub fn forget_before(&mut self, since: Timestamp) {
        self.pages.retain(|_, charges| charges.iter().any(|it| it.held.until > since));
    }

    fn spendings(&mut self, policy: Option<&GspPolicy>, since: Timestamp) -> Spendings {
        let sum = || {
            let (mut all, counted) = (HashMap::<_, Spending>::new(), Period { since, until: Timestamp::MAX });
            for it in self
                .pages
                .values()
                .flatten()
                .filter(|it| policy.is_none_or(|policy| has_template(policy, &it.template)))
            {
                let sum = all.entry(it.owner.clone().filter(|_| policy.is_some())).or_default();
                if it.held.until == Timestamp::MAX {
                    sum.rate += it.rate;
                    sum.fixed -= it.rate * Period { since, until: it.held.since }.hours_within(counted).max(0.0);
                } else {
                    sum.fixed += it.rate * it.held.hours_within(counted).max(0.0);
                }
            }
            Arc::new(all)
        };
        self.sums.entry((since, policy.map(|it| (it.uid(), it.metadata.generation)))).or_insert_with(sum).clone()
    }

    pub fn balances(&mut self, settings: &BudgetSettings, now: Timestamp) -> Vec<Balance> {
        let balance = |(policy, budget): (Option<&Arc<GspPolicy>>, &Budget)| {
            let ((since, renews_at), mut extra) = (budget.term(now)?, HashMap::new());
            let is_current = |at: Timestamp| at >= since && renews_at.is_none_or(|end| at < end);
            for it in
                settings.extra_hours.iter().filter(|it| policy.is_some() && it.granted_at.parse().is_ok_and(is_current))
            {
                *extra.entry(it.user.as_str().into()).or_default() += it.gpu_hours.as_f64();
            }
            let spent = self.spendings(policy.map(AsRef::as_ref), since);
            Some(Balance { policy: policy.cloned(), since, renews_at, hours: budget.gpu_hours.as_f64(), extra, spent })
        };
        settings.all().filter_map(balance).collect()
    }
}

impl Balance {
    pub fn policy_name(&self) -> Option<String> {
        self.policy.as_ref().map(|policy| policy.name_any())
    }

    pub fn covers(&self, template: &str) -> bool {
        self.policy.as_ref().is_none_or(|policy| has_template(policy, template))
    }

    pub fn allowed(&self, owner: Option<&str>) -> f64 {
        self.hours + owner.and_then(|owner| self.extra.get(owner)).unwrap_or(&0.0)
    }

    pub fn spent(&self, owner: Option<&str>, now: Timestamp) -> f64 {
        let Spending { fixed, rate } =
            self.spent.get(&owner.filter(|_| self.policy.is_some()).map(Into::into)).copied().unwrap_or_default();
        (fixed + rate * now.duration_since(self.since).as_secs_f64() / 3600.0).max(0.0)
    }

    /// Those who have spent or been given any hours. The project's budget has one, with no name.
    pub fn owners(&self) -> impl Iterator<Item = Option<&str>> {
        let given = self.extra.keys().filter(|user| !self.spent.contains_key(&Some(Arc::clone(user))));
        self.spent.keys().map(Option::as_deref).chain(given.map(|user| Some(&**user)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::core::domain::usage::bill;

    fn page() -> GspUsage {
        let span = |site: &str, [from, until]: [Option<&str>; 2], mut rest: crate::core::api::Json| {
            (rest["site"], rest["owner"], rest["holds"]) =
                (site.into(), site[..3].into(), json!({"cpu": "1", "memory": "0", "gpu": "2"}));
            (rest["from"], rest["until"]) = (json!(from), json!(until));
            rest
        };
        let spans = [
            span(
                "ada-across",
                [Some("2027-01-31T23:00:00Z"), Some("2027-02-01T01:00:00Z")],
                json!({"template": "job", "pools": {"a": "2"}, "rates": {"a": "2.5"}}),
            ),
            span(
                "ada-unknown",
                [Some("2027-02-01T00:00:00Z"), Some("2027-02-01T03:00:00Z")],
                json!({"template": "job", "unknown": true}),
            ),
            span(
                "ada-other",
                [Some("2027-02-01T00:00:00Z"), Some("2027-02-01T04:00:00Z")],
                json!({"template": "other"}),
            ),
            span(
                "bob-open",
                [Some("2027-02-02T00:00:00Z"), None],
                json!({"template": "job", "pools": {"a": "1"}, "rates": {"a": "3"}}),
            ),
        ];
        GspUsage::new("lab.1", serde_json::from_value(json!({"project": "lab", "spans": spans})).unwrap())
    }

    #[test]
    fn hours_count_at_their_rates_within_the_term_and_unknown_ones_do_not() {
        let (mut ledger, now) = (Ledger::default(), "2027-02-02T02:00:00Z".parse().unwrap());
        ledger.absorb(Ledger::of(&page()));
        ledger.absorb(Ledger::of(&page()));
        let budget = |period: &str| json!({"gpuHours": 40, "period": period});
        let policy = json!({"templates": ["job"], "perOwner": {"budget": budget("Month")}});
        let extra = |at: &str| json!({"user": "ada", "gpuHours": 5, "grantedAt": at});
        let settings = BudgetSettings {
            of_project: serde_json::from_value(budget("Week")).unwrap(),
            policies: vec![GspPolicy::new("p", serde_json::from_value(policy).unwrap()).into()],
            extra_hours: serde_json::from_value(json!([extra("2027-01-31T00:00:00Z"), extra("2027-02-01T00:00:00Z")]))
                .unwrap(),
        };
        let [own, shared] = &ledger.balances(&settings, now)[..] else { panic!() };
        let told = |it: &Balance, owner| format!("{:.1} of {}", it.spent(Some(owner), now), it.allowed(Some(owner)));
        assert_eq!([told(own, "ada"), told(own, "bob"), told(shared, "ada")], ["5.0 of 45", "8.0 of 40", "21.0 of 40"]);
        assert_eq!(
            [own, shared].map(|it| it.renews_at.unwrap().strftime("%F").to_string()),
            ["2027-03-01", "2027-02-08"]
        );

        let lines = bill(&counted_spans(&[page()], now), Period::month(Some("2027-02"), now).unwrap());
        let lines = lines.iter().map(|it| {
            format!("{} {} {} {} {}", it.owner, it.pool, it.gpu_hours, it.charged_hours, it.unknown_gpu_hours)
        });
        assert_eq!(lines.collect::<Vec<_>>(), ["ada  8 8 6", "ada a 2 5 0", "bob  2 2 0", "bob a 2 6 0"]);
    }
}
