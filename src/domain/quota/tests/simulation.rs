//! Random histories of one project, in which reconciles overlap and a Site is reconciled only when it is woken.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const SITES: usize = 6;

#[derive(Clone, Debug)]
enum Event {
    /// A member makes or changes a Site, or with no amounts stops it.
    Want(usize, Option<Size>),
    /// The Site's reconcile takes its next step, at which the API server may refuse its objects.
    Step {
        site: usize,
        is_refused: bool,
    },
    /// The Site's pod comes to match what was written.
    Pod(usize),
    StrangerLeaves,
    Raise(Size),
    Restart,
}

#[derive(Clone, Copy, Default)]
struct Model {
    wants: Option<Size>,
    /// What its workloads ask for.
    written: Size,
    is_due: bool,
    is_broken: bool,
    stage: Stage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Idle,
    Begun(Option<Size>),
    Reserved(Size),
    Refused,
}

struct Project {
    ledger: Ledger,
    hard: Size,
    stranger: Size,
    sites: [Model; SITES],
}

impl Project {
    fn wake(&mut self, site: usize) {
        self.sites[site].is_due = true;
        if self.sites[site].wants.is_some() {
            self.ledger.expect(rank(site), self.sites[site].written != [0, 0]);
        }
    }

    fn happen(&mut self, event: &Event) {
        match *event {
            Event::Want(site, amounts) => {
                self.sites[site].wants = amounts;
                self.wake(site);
            }
            Event::Step { site, is_refused } => self.step(site, is_refused),
            Event::Pod(site) => {
                let node = pod(Some(Owner::Site(name(site))), self.sites[site].written);
                self.ledger.set_node(&id("Pod", &name(site)), Some(node));
            }
            Event::StrangerLeaves => {
                self.stranger = [0, 0];
                self.ledger.set_node(&id("Pod", "stranger"), None);
            }
            Event::Raise(more) => {
                self.hard = [0, 1].map(|index| self.hard[index] + more[index]);
                self.ledger.set_limits(limits(self.hard));
            }
            Event::Restart => {
                // A Site whose spec is ahead of its workloads is known by its pods alone.
                (0..SITES).for_each(|site| self.happen(&Event::Pod(site)));
                self.ledger.reset();
                for site in 0..SITES {
                    self.sites[site].stage = Stage::Idle;
                    self.wake(site);
                }
            }
        }
        for site in woken(&mut self.ledger) {
            self.sites[site].is_due = true;
        }
    }

    fn step(&mut self, site: usize, is_refused: bool) {
        let (ledger, model, name) = (&mut self.ledger, &mut self.sites[site], &name(site));
        model.stage = match model.stage {
            Stage::Idle if !model.is_due => Stage::Idle,
            Stage::Idle => {
                (model.is_due, model.is_broken) = (false, false);
                ledger.begin(name);
                Stage::Begun(model.wants)
            }
            Stage::Begun(None) => {
                model.written = [0, 0];
                ledger.end(name, STOPPED);
                Stage::Idle
            }
            Stage::Begun(Some(amounts)) => {
                let running = if amounts == model.written { Running::AsAsked } else { Running::Otherwise };
                let answer = ledger.ask(&Request { running, ..request(site, amounts) });
                if answer == Answer::Admitted { Stage::Reserved(amounts) } else { Stage::Refused }
            }
            Stage::Refused => {
                ledger.end(name, Ending { gives_back: model.written == [0, 0], ..WAITING });
                Stage::Idle
            }
            Stage::Reserved(amounts) => {
                model.is_broken = is_refused;
                if is_refused {
                    ledger.release(name);
                } else {
                    model.written = amounts;
                    ledger.commit(name);
                }
                ledger.end(name, Ending::default());
                Stage::Idle
            }
        };
    }

    fn used(&self, resource: usize) -> u32 {
        let takes = |model: &Model| match model.stage {
            Stage::Reserved(amounts) => amounts[resource].max(model.written[resource]),
            _ => model.written[resource],
        };
        self.stranger[resource] + self.sites.iter().map(takes).sum::<u32>()
    }

    fn come_to_rest(&mut self) {
        for _ in 0..100 {
            for site in (0..SITES).rev() {
                self.happen(&Event::Step { site, is_refused: false });
                self.happen(&Event::Pod(site));
            }
        }
        assert!(self.sites.iter().all(|model| !model.is_due && model.stage == Stage::Idle), "wakes never end");
    }

    /// The oldest waiting Site that the documented rules would let start, worked out afresh.
    fn forgotten(&self) -> Option<usize> {
        let mut awaited = [false; 2];
        for (site, model) in self.sites.iter().enumerate().filter(|(_, model)| !model.is_broken) {
            let Some(amounts) = model.wants.filter(|&amounts| amounts != model.written) else { continue };
            let grows: Vec<_> = (0..2).filter(|&index| amounts[index] > model.written[index]).collect();
            if grows.iter().any(|&index| amounts[index] > self.hard[index] || awaited[index]) {
                continue;
            }
            let is_short = |&index: &usize| self.used(index) - model.written[index] + amounts[index] > self.hard[index];
            let short: Vec<_> = grows.into_iter().filter(is_short).collect();
            if short.is_empty() {
                return Some(site);
            }
            for index in short {
                awaited[index] = true;
            }
        }
        None
    }
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let amounts = || [1..4_u32, 0..3_u32];
    let event = prop_oneof![
        20 => (0..SITES, prop::option::weighted(0.75, amounts())).prop_map(|(site, amounts)| Event::Want(site, amounts)),
        90 => (0..SITES, prop::bool::weighted(0.1)).prop_map(|(site, is_refused)| Event::Step { site, is_refused }),
        15 => (0..SITES).prop_map(Event::Pod),
        1 => Just(Event::StrangerLeaves),
        1 => amounts().prop_map(Event::Raise),
        1 => Just(Event::Restart),
    ];
    prop::collection::vec(event, 0..200)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quota_is_never_overdrawn_and_no_waiting_site_is_forgotten(hard in [2..8_u32, 1..4_u32], events in events()) {
        let mut project = Project { ledger: limited(hard), hard, stranger: [1, 1], sites: Default::default() };
        project.ledger.set_node(&id("Pod", "stranger"), Some(pod(None, project.stranger)));
        for event in &events {
            project.happen(event);
            prop_assert!((0..2).all(|index| project.used(index) <= project.hard[index]), "overdrawn at {event:?}");
        }
        project.come_to_rest();
        prop_assert_eq!(project.forgotten(), None);
    }
}
