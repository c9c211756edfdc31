use std::collections::{BTreeMap, HashMap};

use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::core::api::{Estimate, GspUsage, Key};

fn hour(hours: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + 3600 * hours).unwrap()
}

/// Each is a Site, its GPUs, and the hour since which it has had them.
fn holdings(sites: &[(&str, u32, i64)]) -> HashMap<Key, Holding> {
    let holding = |&(site, gpus, since): &(&str, u32, i64)| {
        let holds = Estimate {
            cpu: "500m".into(),
            memory: "2Gi".into(),
            gpu: gpus.to_string(),
            gpu_resources: BTreeMap::new(),
        };
        (
            Key::new("team", site),
            Holding {
                rates: std::collections::BTreeMap::new(),
                owner: Some(site.into()),
                template: "notebook".into(),
                holds,
                flavor: None,
                pools: std::collections::BTreeMap::new(),
                since: hour(since),
            },
        )
    };
    sites.iter().map(holding).collect()
}

/// The cluster's copy.
#[derive(Default)]
struct Stored(BTreeMap<String, GspUsage>);

impl Stored {
    fn write(&mut self, book: &mut Book, now: i64) -> usize {
        let pages = book.unwritten();
        for page in &pages {
            book.mark_written(&page.name_any(), hour(now));
            self.0.insert(page.name_any(), page.clone());
        }
        pages.len()
    }

    fn open(&self) -> Book {
        let selector = open_pages();
        let (label, value) = selector.split_once('=').unwrap();
        Book::of(self.0.values().filter(|page| page.labels()[label] == value).cloned())
    }

    fn rows(&self, since: i64, until: i64, by: &[Column]) -> Vec<Row> {
        let pages: Vec<_> = self.0.values().cloned().collect();
        report(&counted_spans(&pages, hour(until)), Period { since: hour(since), until: hour(until) }, by)
    }

    /// By owner: GPU hours and unknown hours.
    fn sums(&self, until: i64) -> String {
        let row = |row: Row| format!("{} {} {}; ", row.name(Column::Owner), row.gpu_hours, row.unknown_hours);
        self.rows(0, until, &[Column::Owner]).into_iter().map(row).collect()
    }
}

#[test]
fn hours_are_summed_within_the_period_and_nothing_is_written_at_rest() {
    let (mut book, mut stored) = (Book::default(), Stored::default());
    for (now, sites, writes) in [
        (0, &[("ada", 1, 0)][..], 1),
        (2, &[("ada", 1, 1)], 0),
        (4, &[("ada", 4, 4), ("bob", 1, 4)], 1),
        (6, &[("bob", 1, 4)], 1),
    ] {
        book.record(holdings(sites), hour(now), hour(now));
        assert_eq!(stored.write(&mut book, now), writes);
    }
    assert_eq!(stored.sums(10), "ada 12 0; bob 6 0; ");
    let project = Some("team".to_owned());
    let sums = Row { project, gpu_hours: 6.0, cpu_hours: 1.5, memory_gib_hours: 6.0, ..Row::default() };
    assert_eq!(stored.rows(3, 5, &[Column::Project]), [sums]);
}

#[test]
fn a_new_leader_counts_what_ran_throughout_and_states_the_rest_as_unknown() {
    let (mut book, mut stored) = (Book::default(), Stored::default());
    book.record(holdings(&[("on", 3, 0), ("gone", 1, 0), ("again", 1, 0)]), hour(0), hour(0));
    stored.write(&mut book, 0);
    let mut book = stored.open();
    book.record(holdings(&[("on", 3, 0), ("again", 1, 5), ("new", 1, 7)]), hour(2), hour(8));
    stored.write(&mut book, 8);
    assert_eq!(stored.sums(10), "on 30 0; again 7 3; new 3 0; gone 2 6; ");
}

#[test]
fn a_page_that_the_next_leader_never_saw_is_not_counted_twice() {
    let mut stored = Stored::default();
    for now in [0, 3] {
        let mut book = Book::default();
        book.record(holdings(&[("ada", 1, 0)]), hour(now), hour(now));
        stored.write(&mut book, now);
    }
    let mut book = stored.open();
    book.record(holdings(&[("ada", 1, 0)]), hour(5), hour(6));
    stored.write(&mut book, 6);
    assert_eq!(stored.sums(10), "ada 10 0; ");
}

#[test]
fn an_outage_is_stated_once_for_a_site_that_may_have_run_within_it() {
    let (mut server, mut book) = (Stored::default(), Book::default());
    book.record(holdings(&[("held", 1, 0)]), hour(0), hour(0));
    book.doubt(holdings(&[("held", 1, 0), ("nightly", 0, 0)]), hour(1), hour(3));
    book.record(holdings(&[]), hour(1), hour(3));
    server.write(&mut book, 3);
    let row = &server.rows(0, 3, &[])[0];
    assert_eq!(format!("{} {}", row.gpu_hours, row.unknown_hours), "1 4");
}

#[test]
fn a_page_has_a_bounded_size() {
    let (mut book, mut stored) = (Book::default(), Stored::default());
    let names: Vec<_> = (0..250).map(|number| format!("notebook-{number}")).collect();
    book.record(holdings(&names.iter().map(|name| (&**name, 1, 0)).collect::<Vec<_>>()), hour(0), hour(0));
    book.record(HashMap::new(), hour(1), hour(1));
    assert_eq!(stored.write(&mut book, 1), 3);
    assert!(stored.0.values().all(|page| serde_json::json!(page).to_string().len() < 20 << 10));
    assert_eq!(stored.open().last_entry(), None);
}

#[test]
fn a_period_is_read_from_dates_or_times() {
    let read = |since, until| {
        let period = Period::read(since, until, "2027-02-10T12:00:00.5Z".parse().unwrap());
        period.map_or_else(|why| why, |period| format!("{} {}", period.since, period.until))
    };
    assert_eq!(read(None, None), "2027-02-01T00:00:00Z 2027-02-10T12:00:00Z");
    assert_eq!(read(None, Some("2027-02-01")), "2027-01-01T00:00:00Z 2027-02-01T00:00:00Z");
    assert_eq!(read(Some("2027-02-01T00:00:00+08:00"), None), "2027-01-31T16:00:00Z 2027-02-10T12:00:00Z");
    assert!(read(Some("2027-02-01T09:00"), None).contains("is not a time"));
    assert!(read(Some("2027-03-01"), None).contains("before it begins"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..ProptestConfig::default() })]

    /// In each hour a Site may change, and the operator may be down, or be killed before it writes.
    #[test]
    fn through_kills_no_hour_is_counted_that_was_not_held(hours in prop::collection::vec((0..3_u32, any::<bool>(), 0..4_u8), 1..40)) {
        let (mut stored, mut book, mut checkpoint) = (Stored::default(), None::<Book>, 0);
        let (mut held, mut truth, mut is_always_up) = ((0, 0), 0, true);
        let end = i64::try_from(hours.len()).unwrap();
        for (now, (gpus, changes, fate)) in (0..).zip(hours.into_iter().chain([(0, true, 3)])) {
            held = if changes && gpus != held.0 { (gpus, now) } else { held };
            truth += held.0;
            let sites = Vec::from_iter((held.0 > 0).then_some(("ada", held.0, held.1)));
            let known_until = if book.is_some() { now } else { checkpoint };
            let leader = book.get_or_insert_with(|| stored.open());
            leader.record(holdings(&sites), hour(known_until), hour(now));
            if fate == 0 {
                (book, is_always_up) = (None, false);
            } else {
                stored.write(leader, now);
                checkpoint = now;
            }
        }
        let counted = stored.rows(0, end, &[]).pop().unwrap_or_default();
        prop_assert!(counted.gpu_hours <= f64::from(truth) && (!is_always_up || counted.gpu_hours >= f64::from(truth)), "{counted:?} of {truth}");
    }
}
