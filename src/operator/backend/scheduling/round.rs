//! One round: it takes a snapshot of one project, or of all that use a pool, calls the scheduler, and passes the answers on.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use k8s_openapi::jiff::Timestamp;

use super::{
    POOLED, Project,
    account::{Account, OpenRequest},
    holders::holders,
};
use crate::core::api::{Key, Site};
use crate::core::domain::{Intent, intent};
use crate::core::package::ContainerType;
use crate::operator::backend::Context;
use crate::scheduler::{
    self, Budgets, Decisions, Name, NewTerms, QuotaLimit, Rank, Snapshot, Verdict, dry_run, schedule,
};

/// Reconciles run side by side, so a younger Site may ask first. Its grant waits this long at most for the older.
const FOR_OLDER_SITES: Duration = Duration::from_secs(30);
const A_MOMENT: Duration = Duration::from_millis(10);
const UNTIL_KNOWN: Duration = Duration::from_millis(100);

type Projects = HashMap<Arc<str>, Project>;
type Sites = BTreeMap<Name, Arc<Site>>;

/// The projects that are decided under this name.
fn decided_as(projects: &Projects, name: &Name) -> Vec<Name> {
    if &**name != POOLED {
        return Vec::from_iter(projects.contains_key(name).then(|| name.clone()));
    }
    let mut names: Vec<_> = projects.iter().filter(|(_, it)| it.is_pooled).map(|(name, _)| name.clone()).collect();
    names.sort();
    names
}

/// Also returns when a pod that is being deleted stops counting.
fn take_snapshot(
    context: &Context,
    projects: &Projects,
    names: &[Name],
    is_pooled: bool,
) -> (Snapshot, Option<Timestamp>) {
    let (Context { scheduler, cluster, .. }, now, mut expiry) = (context, Timestamp::now(), None);
    let mut pools = if is_pooled { scheduler.pools.with_claims(context) } else { Vec::new() };
    let mut note = |node: &str, demand: &_| pools.iter_mut().for_each(|pool| pool.note_pod(node, demand));
    if is_pooled {
        cluster.for_each_placed_pod(
            |namespace| names.binary_search_by(|name| (**name).cmp(namespace)).is_err(),
            &mut note,
        );
    }
    let project = |name: &Name| {
        let pods = cluster.pod_usage(name);
        for pod in &pods {
            pod.node.iter().for_each(|node| note(node, &pod.demand));
        }
        expiry = pods.iter().filter_map(|pod| pod.uncounted_from).filter(|&at| at > now).chain(expiry).min();
        scheduler::Project {
            name: name.clone(),
            quotas: QuotaLimit::all(scheduler.quotas.within(name).iter().map(AsRef::as_ref)),
            policies: context.policies.with_allowance_in(name),
            holders: holders(&projects[name].accounts, &cluster.workloads_in(name), pods, now),
            history: scheduler.past_use.of(name),
            budgets: budgets_of(context, name, now),
        }
    };
    let projects = names.iter().map(project).collect();
    (Snapshot { now, pools, projects }, expiry)
}

fn budgets_of(Context { scheduler, policies, world, .. }: &Context, project: &str, now: Timestamp) -> Budgets {
    let balances = scheduler.spending.balances(project, &policies.budgets_in(project), now);
    if balances.is_empty() {
        return Budgets::default();
    }
    Budgets { balances, gpu: world.platform().spec.gpu.clone(), of_flavors: world.flavors_resources() }
}

fn is_ready(context: &Context, projects: &Projects, names: &[Name]) -> bool {
    let knows_spending = |name: &Name| {
        context
            .policies
            .budgets_in(name)
            .since(Timestamp::now())
            .is_none_or(|since| context.scheduler.spending.reaches(since))
    };
    context.scheduler.knows_past_use.load(Ordering::Relaxed)
        && names.iter().all(knows_spending)
        && names.iter().all(|name| !projects[name].is_pooled || context.scheduler.pools.are_known())
}

fn is_recovering(projects: &Projects, names: &[Name]) -> bool {
    names.iter().flat_map(|name| projects[name].accounts.values()).any(|account| account.is_recovering)
}

/// Of what is decided under this name, for publishing. Nothing while that cannot be known.
pub fn snapshot(context: &Context, name: &Name) -> Option<Snapshot> {
    let projects = context.scheduler.projects.lock();
    let (mut names, is_pooled) = (decided_as(&projects, name), &**name == POOLED);
    names.retain(|name| projects[name].is_pooled == is_pooled);
    let is_known = is_ready(context, &projects, &names)
        && !is_recovering(&projects, &names)
        && (!is_pooled || context.scheduler.pools.are_known());
    is_known.then(|| take_snapshot(context, &projects, &names, is_pooled).0)
}

/// Forgets the Sites that have gone, and returns the others.
fn tidy(context: &Context, name: &Name, project: &mut Project, is_due: &dyn Fn(&Key) -> bool) -> Sites {
    let sites = context.sites.by_name(name);
    let is_gone = |site: &Name, account: &Account| !sites.get(site).is_some_and(|it| account.is_for(it));
    // A reconcile that began before its Site went may yet write what it was granted.
    let may_yet_write = |site: &Name, account: &Account| account.has_unused_grant() && is_due(&Key::new(name, site));
    project.accounts.retain(|site, account| !is_gone(site, account) || may_yet_write(site, account));
    if project.accounts.iter().any(|(site, account)| account.has_unused_grant() && is_gone(site, account)) {
        context.scheduler.queue.add_after(&Key::new(name, "*"), UNTIL_KNOWN);
    }
    let has_dry_run = context.policies.with_allowance_in(name).iter().any(|policy| policy.spec.dry_run);
    let is_spending = !context.policies.budgets_in(name).is_empty() && !project.accounts.values().all(Account::is_idle);
    project.is_contended = has_dry_run || is_spending || project.accounts.values().any(Account::needs_round);
    // Its last pods are still the project's while they go.
    let has_gpus = || {
        context.cluster.pod_usage(name).iter().any(|pod| pod.site.is_some() && pod.demand.devices().next().is_some())
    };
    project.is_pooled = project.accounts.values().any(Account::is_pooled)
        || (project.is_pooled && context.scheduler.pools.exist() && has_gpus());
    sites
}

/// Returns the Sites to wake, and when the time alone calls for another round. `is_due` says whether a Site's reconcile
/// is queued or under way.
pub fn decide(context: &Context, name: &Name, is_due: impl Fn(&Key) -> bool) -> (Vec<Key>, Option<Duration>) {
    let (scheduler, is_pooled) = (&context.scheduler, &**name == POOLED);
    let mut projects = scheduler.projects.lock();
    if projects.get(name).is_some_and(|project| project.is_pooled) {
        scheduler.schedule(POOLED);
        return (Vec::new(), None);
    }
    let names = decided_as(&projects, name);
    let sites: Vec<_> =
        names.iter().filter_map(|name| Some(tidy(context, name, projects.get_mut(name)?, &is_due))).collect();
    let is_contended =
        names.iter().any(|name| projects[name].is_contended) || (is_pooled && scheduler.pools.have_reservations());
    if is_pooled {
        scheduler.are_pools_contended.store(is_contended, Ordering::Relaxed);
    }
    scheduler.unpublished.lock().extend((is_pooled || is_contended).then(|| name.clone()));
    let is_ready = is_ready(context, &projects, &names);
    if !is_contended || !is_ready || is_recovering(&projects, &names) {
        for name in &names {
            let accounts = projects.get_mut(name).into_iter().flat_map(|project| project.accounts.values_mut());
            accounts.flat_map(|account| &mut account.requests).for_each(OpenRequest::defer);
        }
        projects.retain(|_, project| !project.accounts.is_empty() || project.is_pooled);
        return (Vec::new(), (is_contended && !is_ready).then_some(UNTIL_KNOWN));
    }

    let (snapshot, expiry) = take_snapshot(context, &projects, &names, is_pooled);
    let Decisions { requests, terms, again } = schedule(&snapshot);
    let mut again =
        again.into_iter().chain(expiry).min().map(|at| at.duration_since(snapshot.now).try_into().unwrap_or(A_MOMENT));
    let (key, mut woken) =
        (|project: usize, site: &Name| Key { namespace: names[project].clone(), name: site.clone() }, Vec::new());
    for NewTerms { project, holder, terms } in terms {
        let account = projects.get_mut(&names[project]).and_then(|it| it.accounts.get_mut(&holder.name));
        if let Some(account) = account {
            account.terms = Some(terms.clone().into());
        }
        projects.entry(names[project].clone()).or_default().is_contended = true;
        woken.push(key(project, &holder.name));
    }
    let mut unheard = HashMap::new();
    for decision in &requests {
        let (at, name) = (decision.project, &decision.holder.name);
        let Some((project, site)) = projects.get_mut(&names[at]).zip(sites[at].get(name)) else { continue };
        let is_premature = matches!(decision.verdict, Verdict::Grant(_)) && {
            let oldest = unheard
                .entry(at)
                .or_insert_with(|| oldest_unheard(context, project, &sites[at], &|site| is_due(&key(at, site))));
            oldest.get(&context.container_type(site)).is_some_and(|older| *older < decision.request.rank)
        };
        let Some(account) = project.accounts.get_mut(name) else { continue };
        if is_premature && account.requests.iter().all(|pending| pending.submitted.elapsed() < FOR_OLDER_SITES) {
            again = Some(A_MOMENT);
            // A stack keeps the older one from reading the limits while it waits for an answer.
            account.requests.iter_mut().filter(|_| decision.request.cloud.is_some()).for_each(OpenRequest::defer);
        } else if account.answer(decision) {
            woken.push(key(at, name));
        }
    }

    for (at, project) in snapshot.projects.iter().enumerate() {
        let mut notes: HashMap<_, _> =
            dry_run(project, |name| sites[at].get(name).map(|site| Rank::of(site))).into_iter().collect();
        for (name, account) in projects.get_mut(&project.name).into_iter().flat_map(|it| &mut it.accounts) {
            let notes = notes.remove(name).unwrap_or_default();
            woken.extend((std::mem::replace(&mut account.notes, notes) != account.notes).then(|| key(at, name)));
        }
    }
    (woken, again)
}

/// The oldest Site that is about to ask. It is for each backend, so that a slow cloud holds up no container.
fn oldest_unheard(
    context: &Context,
    project: &Project,
    sites: &Sites,
    is_due: &dyn Fn(&Name) -> bool,
) -> HashMap<ContainerType, Rank> {
    let (mut unheard, now) = (HashMap::<_, Rank>::new(), Timestamp::now());
    let is_about_to_ask = |name: &Name, site: &Site| match project.accounts.get(name) {
        Some(account) if !account.is_idle() => account.has_yet_to_ask_again().then(|| Rank::of(site)),
        _ => first_request(site, || is_due(name), now),
    };
    for (site, rank) in sites.iter().filter_map(|(name, it)| Some((it, is_about_to_ask(name, it)?))) {
        let oldest = unheard.entry(context.container_type(site)).or_insert_with(|| rank.clone());
        *oldest = rank.min(oldest.clone());
    }
    unheard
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
