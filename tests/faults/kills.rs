//! The operator is killed in the middle of its work.

use rand::RngExt;

use crate::{
    fleet::Fleet,
    harness::operator::{self, FIRST, SECOND, Second},
    rounds,
};

#[test]
fn one_replica_is_killed_at_random_moments() {
    let mut fleet = Fleet::new("one replica");
    for _ in rounds(20, 500) {
        fleet.pause(200);
        fleet.step();
        fleet.step();
        fleet.pause(120);
        operator::kill();
        fleet.step();
        operator::start();
    }
    fleet.settle();
}

#[test]
fn either_of_two_replicas_is_killed_or_stopped_at_random_moments() {
    let mut fleet = Fleet::new("two replicas");
    let _standby = Second::start(&[]);
    for round in rounds(12, 400) {
        let victim = if FIRST.leads() == fleet.random.random_bool(0.85) { FIRST } else { SECOND };
        fleet.step();
        fleet.step();
        fleet.pause(120);
        victim.control(if round % 4 == 3 { "stop" } else { "kill" }, &[]);
        fleet.step();
        // Now and then the standby must wait the Lease out, and no successor spares it that.
        if round % 80 == 40 {
            fleet.wait_until_ready(&fleet.project);
        }
        victim.control("start", &[]);
        fleet.pause(600);
    }
    fleet.settle();
}
