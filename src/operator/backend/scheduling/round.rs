//! One round for one project: it takes a snapshot, calls the scheduler, and passes the answers on.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{
    Project,
    account::{Account, Pending},
    holders::holders,
};
use crate::core::api::{Key, Site};
use crate::core::domain::{Intent, intent};
use crate::core::package::ContainerType;
use crate::operator::backend::Context;
use crate::scheduler::{Decision, Name, QuotaLimit, Rank, Snapshot, Verdict, dry_run, schedule};

/// Reconciles run side by side, so a younger Site may ask first. Its grant waits this long at most for the older.
const FOR_OLDER_SITES: Duration = Duration::from_secs(30);
const A_MOMENT: Duration = Duration::from_millis(10);

/// Returns the Sites to wake, and when the time alone calls for another round. `is_due` says whether a Site's reconcile
/// is queued or under way.
pub fn decide(context: &Context, namespace: &Arc<str>, is_due: impl Fn(&Key) -> bool) -> (Vec<Key>, Option<Duration>) {
    let (mut projects, now) = (context.scheduler.projects.lock(), Timestamp::now());
    let Some(Project { accounts, is_contended }) = projects.get_mut(namespace) else { return (Vec::new(), None) };
    let key = |name: &Name| Key { namespace: namespace.clone(), name: name.clone() };
    let sites = context.sites.by_name(namespace);
    accounts.retain(|name, account| sites.get(name).is_some_and(|site| account.is_for(site)));
    let policies = context.policies.with_allowance_in(namespace);
    *is_contended = accounts.values().any(Account::is_waiting) || policies.iter().any(|policy| policy.spec.dry_run);
    if !*is_contended || accounts.values().any(|account| account.is_recovering) {
        accounts.values_mut().flat_map(|account| &mut account.requests).for_each(Pending::defer);
        projects.retain(|_, project| !project.accounts.is_empty());
        return (Vec::new(), None);
    }

    let pods = context.cluster.pod_usage(namespace);
    let expiries = pods.iter().filter_map(|pod| pod.uncounted_from).filter(|&at| at > now);
    let mut again = expiries.min().map(|at| at.duration_since(now).unsigned_abs());
    let quotas = QuotaLimit::all(context.scheduler.quotas.within(namespace).iter().map(AsRef::as_ref));
    let snapshot =
        Snapshot { quotas, policies, holders: holders(accounts, &context.cluster.workloads_in(namespace), pods, now) };
    let decisions = schedule(&snapshot);

    let has_grants = decisions.iter().any(|decision| decision.verdict == Verdict::Grant);
    let unheard = sites.iter().filter(|(name, _)| has_grants && accounts.get(*name).is_none_or(Account::is_idle));
    let unheard = oldest_about_to_ask(context, unheard.map(|(name, site)| (&**site, is_due(&key(name)))), now);
    let mut woken = Vec::new();
    for Decision { holder, request, verdict } in decisions {
        let Some((account, site)) = accounts.get_mut(&holder.name).zip(sites.get(&holder.name)) else { continue };
        let is_premature = verdict == Verdict::Grant
            && unheard.get(&context.container_type(site)).is_some_and(|older| *older < request.rank)
            && account.requests.iter().all(|pending| pending.submitted.elapsed() < FOR_OLDER_SITES);
        if is_premature {
            again = Some(A_MOMENT);
        } else if account.answer(request, &verdict) {
            woken.push(key(&holder.name));
        }
    }

    let mut notes: HashMap<_, _> =
        dry_run(&snapshot, |name| sites.get(name).map(|site| Rank::of(site))).into_iter().collect();
    for (name, account) in accounts {
        let notes = notes.remove(name).unwrap_or_default();
        woken.extend((std::mem::replace(&mut account.notes, notes) != account.notes).then(|| key(name)));
    }
    (woken, again)
}

/// For each backend, so that a slow cloud holds up no container.
fn oldest_about_to_ask<'a>(
    context: &Context,
    idle: impl Iterator<Item = (&'a Site, bool)>,
    now: Timestamp,
) -> HashMap<ContainerType, Rank> {
    let mut oldest = HashMap::<_, Rank>::new();
    for (site, is_due) in idle {
        let rank = match site.timing().next_start_time.as_ref().filter(|at| at.0 <= now) {
            Some(scheduled) => Rank::at(scheduled.0, site),
            None if is_due && intent(site, now) == Intent::Run && site.running_version().is_none() => Rank::of(site),
            None => continue,
        };
        let older = oldest.entry(context.container_type(site)).or_insert_with(|| rank.clone());
        *older = rank.min(older.clone());
    }
    oldest
}
