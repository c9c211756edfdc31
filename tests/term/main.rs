//! A university's term on a real control plane and scheduler, with faults throughout. A week lasts four minutes.
//!
//! The seed fixes what is asked for and what breaks. Where that lands within a pass is up to the machine.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "this test needs only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, unused_imports, reason = "this test needs only part of it")]
mod harness;

mod campus;
mod faults;
mod kubelet;
mod members;
mod tally;
mod verdict;

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use campus::Campus;
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use rand::{SeedableRng, rngs::StdRng};
use tally::Tally;

struct Term {
    campus: Campus,
    tally: Mutex<Tally>,
    /// Nothing more is asked for or broken, and all work ends soon.
    is_over: AtomicBool,
    is_judged: AtomicBool,
}

impl Term {
    fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }
}

/// So that the other threads end when one panics.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// In seconds from 1970.
fn now() -> f64 {
    Timestamp::now().as_duration().as_secs_f64()
}

#[test]
fn a_term_passes_with_no_limit_passed_no_promise_broken_and_a_true_bill() {
    let seed: u64 = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("SEED={seed}");
    let admin = harness::Project::alone();
    // The first again, since the harness has it log far more than an admin would.
    faults::restart("operator");
    faults::restart("portal");
    let term =
        &Term { campus: Campus::open(&admin), tally: Mutex::default(), is_over: false.into(), is_judged: false.into() };
    thread::scope(|scope| {
        let _judged = SetOnDrop(&term.is_judged);
        scope.spawn(|| harness::api::runtime().block_on(kubelet::run(term)));
        let data = verdict::data();
        let members = scope.spawn(|| members::run(term, StdRng::seed_from_u64(seed)));
        let over = SetOnDrop(&term.is_over);
        faults::run(term, StdRng::seed_from_u64(!seed));
        drop(over);
        members.join().unwrap();
        verdict::judge(term, &data);
    });
}
