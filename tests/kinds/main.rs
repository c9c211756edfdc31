//! Beside the real controllers of Ray, Kueue, Kubeflow, JobSet, LeaderWorkerSet and KEDA. Run these with `make test-kinds`.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod common;
#[path = "../cluster/harness/mod.rs"]
#[expect(dead_code, reason = "these tests need only part of it")]
mod harness;

mod dashboard;
mod lab;

mod kueue;
mod ray;
mod serving;
mod training;
