//! One round for one project: it takes a snapshot, calls the scheduler, and passes the answers on.

use std::{collections::HashMap, sync::Arc, time::Duration};

use k8s_openapi::jiff::Timestamp;

use super::{
    Project,
    account::{Account, OpenRequest},
    holders::holders,
};
use crate::core::api::{Key, Site};
use crate::core::domain::{Intent, intent};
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
        accounts.values_mut().flat_map(|account| &mut account.requests).for_each(OpenRequest::defer);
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
    let is_about_to_ask = |name: &Name, site: &Site| match accounts.get(name) {
        Some(account) if !account.is_idle() => account.has_yet_to_ask_again().then(|| Rank::of(site)),
        _ => first_request(site, || is_due(&key(name)), now),
    };
    // For each backend, so that a slow cloud holds up no container.
    let mut unheard = HashMap::<_, Rank>::new();
    for (site, rank) in
        sites.iter().filter(|_| has_grants).filter_map(|(name, it)| Some((it, is_about_to_ask(name, it)?)))
    {
        let oldest = unheard.entry(context.container_type(site)).or_insert_with(|| rank.clone());
        *oldest = rank.min(oldest.clone());
    }
    let mut woken = Vec::new();
    for Decision { holder, request, verdict } in decisions {
        let Some((account, site)) = accounts.get_mut(&holder.name).zip(sites.get(&holder.name)) else { continue };
        let is_premature = verdict == Verdict::Grant
            && unheard.get(&context.container_type(site)).is_some_and(|older| *older < request.rank)
            && account.requests.iter().all(|pending| pending.submitted.elapsed() < FOR_OLDER_SITES);
        if is_premature {
            again = Some(A_MOMENT);
            // A stack keeps the older one from reading the limits while it waits for an answer.
            account.requests.iter_mut().filter(|_| request.cloud.is_some()).for_each(OpenRequest::defer);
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

/// The rank of a Site that holds nothing, if it is about to ask.
fn first_request(site: &Site, is_due: impl Fn() -> bool, now: Timestamp) -> Option<Rank> {
    match site.timing().next_start_time.as_ref().filter(|at| at.0 <= now) {
        Some(scheduled) => Some(Rank::at(scheduled.0, site)),
        None => {
            (site.running_version().is_none() && intent(site, now) == Intent::Run && is_due()).then(|| Rank::of(site))
        }
    }
}
