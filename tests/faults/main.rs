//! Seeded faults against a real control plane. `make test-faults` is the short run, and `make soak` the long one.
//!
//! The seed fixes what is done and in which order. Where a fault lands within a pass is up to the scheduler.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

mod bombs;
mod churn;
mod cluster;
mod fleet;
mod kills;
mod policy;
mod proxy;
mod verdict;
mod webhook;

use rand::{SeedableRng, rngs::StdRng};

fn seeded(name: &str) -> StdRng {
    let seed: u64 = std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap());
    println!("SEED={seed}");
    StdRng::seed_from_u64(name.bytes().fold(seed, |seed, byte| seed.rotate_left(7) ^ u64::from(byte)))
}

fn is_soak() -> bool {
    std::env::var_os("SOAK").is_some()
}

fn rounds(short: usize, long: usize) -> std::ops::Range<usize> {
    0..if is_soak() { long } else { short }
}
