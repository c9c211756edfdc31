//! Seeded histories of one project, checked against a tally in plain numbers.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

use super::*;
use crate::core::api::{Queued, Site, SiteStatus};

const QUOTA: Pair = [12, 6];
const GPUS_EACH: u32 = 3;
const SITES_EACH: usize = 3;

#[derive(Clone, Default)]
struct Model {
    name: String,
    holds: Option<Pair>,
    /// What its pods that are being deleted take.
    going: Option<Pair>,
    /// With the step at which it asked.
    wants: Option<(i64, Pair)>,
}

impl Model {
    fn holder(&self) -> Holder {
        let request = |(since, wants)| {
            let rank = Rank { since: Timestamp::from_second(since).unwrap(), ..rank(&self.name) };
            Arc::new(Request { rank, wants: size(wants), ..Request::default() })
        };
        let [granted, terminating] = [self.holds, self.going].map(|it| it.map(size).unwrap_or_default());
        Holder { granted, terminating, requests: self.wants.map(request).into_iter().collect(), ..holder(&self.name) }
    }

    /// As a new leader finds it: its pods, and a status that has been through the API server.
    fn recovered(&self) -> Holder {
        let totals = |amounts| size(amounts).peak.unwrap().totals();
        let queued = |(since, wants)| Queued {
            since: Time(Timestamp::from_second(since).unwrap()),
            wants: totals(wants),
            pool: None,
        };
        let status = SiteStatus {
            queued: self.wants.map(queued),
            admitted_for: self.holds.map(totals),
            ..SiteStatus::default()
        };
        let site = json!({"metadata": {"name": self.name, "creationTimestamp": Timestamp::UNIX_EPOCH}, "status": status,
            "spec": {"templateRef": {"name": "notebook"}, "owner": {"username": self.name[..1]}}});
        let site: Site = serde_json::from_str(&site.to_string()).unwrap();
        let Holder { granted: running, terminating, .. } = self.holder();
        Holder { running, terminating, ..Holder::from_status(&site, "gpu", false, |_| None) }
    }
}

fn snapshot(holders: Vec<Holder>) -> Snapshot {
    project(QUOTA, &[json!({"perOwner": {"sites": SITES_EACH, "hard": {"requests.gpu": GPUS_EACH}}})], holders)
}

fn sum(amounts: impl Iterator<Item = Pair>) -> Pair {
    amounts.fold([0, 0], |[cpu, gpu], [more_cpu, more_gpu]| [cpu + more_cpu, gpu + more_gpu])
}

fn taken<'a>(sites: impl IntoIterator<Item = &'a Model>) -> Vec<Pair> {
    sites.into_iter().flat_map(|site| site.holds.into_iter().chain(site.going)).collect()
}

/// Whether the limits would hold, were the Site at `at` given what it wants. `[by the quota, by its allowance]`.
fn fits(sites: &[Model], at: usize, counts: impl Fn(&Model) -> bool) -> [bool; 2] {
    let (mut sites, owner) = (sites.to_vec(), sites[at].name[..1].to_owned());
    let (held, (_, wanted)) = (sites[at].holds, sites[at].wants.unwrap());
    sites[at].holds = Some(wanted);
    let all = sum(taken(sites.iter().filter(|site| counts(site))).into_iter());
    let own = taken(sites.iter().filter(|site| site.name.starts_with(&owner)));
    let grows = |part: usize| wanted[part] > held.unwrap_or_default()[part];
    [
        (0..2).all(|part| !grows(part) || all[part] <= QUOTA[part]),
        (held.is_some() || own.len() <= SITES_EACH) && (!grows(1) || sum(own.into_iter())[1] <= GPUS_EACH),
    ]
}

/// Calls `check` with the project before each turn, and with the names that the turn grants, in its order.
fn play(check: impl Fn(&[Model], &[String])) {
    let mut grants = 0;
    for seed in 0..40 {
        let random = &mut StdRng::seed_from_u64(seed);
        let names = ["a", "b", "c"].iter().flat_map(|owner| (0..4).map(move |number| format!("{owner}{number}")));
        let mut sites: Vec<_> = names.map(|name| Model { name, ..Model::default() }).collect();
        for step in 1..80 {
            let site = &mut sites[random.random_range(0..12)];
            match random.random_range(0..6) {
                // Made, started, grown or shrunk; or made again over pods that are still going.
                0..3 => site.wants = Some((step, [random.random_range(1..5), random.random_range(0..5)])),
                3 => {
                    let all = site.holds.take().into_iter().chain(site.going).collect::<Vec<_>>();
                    (site.going, site.wants) = ((!all.is_empty()).then(|| sum(all.into_iter())), None);
                }
                _ => site.going = None,
            }
            if random.random_bool(0.3) {
                continue;
            }
            let names: Vec<_> =
                granted(&snapshot(sites.iter().map(Model::holder).collect())).into_iter().map(str::to_owned).collect();
            check(&sites, &names);
            grants += names.len();
            for site in sites.iter_mut().filter(|site| names.contains(&site.name)) {
                site.holds = site.wants.take().map(|(_, wants)| wants);
            }
        }
    }
    assert!(grants > 300, "{grants}");
}

/// The project once the turn's grants have been made. A smaller size frees nothing until it has been applied.
fn after(sites: &[Model], grants: &[String], mut each: impl FnMut(&[Model], usize)) -> Vec<Model> {
    let mut sites = sites.to_vec();
    for name in grants {
        let at = sites.iter().position(|site| site.name == *name).unwrap();
        each(&sites, at);
        let (held, (_, wanted)) = (sites[at].holds.unwrap_or_default(), sites[at].wants.take().unwrap());
        sites[at].holds = Some([0, 1].map(|part| held[part].max(wanted[part])));
    }
    sites
}

#[test]
fn no_limit_is_ever_passed() {
    play(|sites, grants| {
        let sites = after(sites, grants, |sites, at| assert_eq!(fits(sites, at, |_| true), [true; 2]));
        let all = sum(taken(&sites).into_iter());
        assert!(all[0] <= QUOTA[0] && all[1] <= QUOTA[1], "{all:?}");
    });
}

#[test]
fn nobody_waits_while_there_is_room_unless_another_site_waits_for_other_owners() {
    play(|sites, grants| {
        let sites = after(sites, grants, |_, _| {});
        let waiting = || (0..sites.len()).filter(|&at| sites[at].wants.is_some());
        let waits_for_others = |at: usize| {
            let is_its_owners = |other: &Model| other.name[..1] == sites[at].name[..1];
            !fits(&sites, at, |_| true)[0] && fits(&sites, at, is_its_owners)[0]
        };
        for at in waiting().filter(|&at| fits(&sites, at, |_| true) == [true; 2]) {
            assert!(waiting().any(|other| other != at && waits_for_others(other)), "{}", sites[at].name);
        }
    });
}

#[test]
fn a_restart_changes_no_decision() {
    play(|sites, grants| {
        let mut holders: Vec<_> = sites.iter().map(Model::recovered).collect();
        holders.shuffle(&mut StdRng::seed_from_u64(1));
        assert_eq!(granted(&snapshot(holders)), grants);
    });
}
