//! Owns the tasks that must run for as long as the operator does, so that none can die unnoticed.

use std::collections::HashMap;

use futures::{FutureExt, future::BoxFuture};
use tokio::{sync::mpsc, task::JoinSet};
use tracing::Instrument;

type Task = (String, BoxFuture<'static, ()>);

pub struct Supervisor(mpsc::UnboundedReceiver<Task>);

/// Hands tasks to the supervisor.
#[derive(Clone)]
pub struct Tasks(mpsc::UnboundedSender<Task>);

impl Tasks {
    pub fn spawn(&self, name: impl Into<String>, task: impl Future<Output = ()> + Send + 'static) {
        // With the supervisor gone, the operator is ending.
        drop(self.0.send((name.into(), task.boxed())));
    }
}

impl Supervisor {
    pub fn new() -> (Self, Tasks) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(receiver), Tasks(sender))
    }

    /// Runs the tasks until one returns or panics. An operator that went on would act on a cache that is out of date.
    pub async fn run(mut self) -> anyhow::Error {
        let (mut running, mut names) = (JoinSet::new(), HashMap::new());
        loop {
            tokio::select! {
                Some((name, task)) = self.0.recv() => {
                    let span = tracing::info_span!("task", name);
                    names.insert(running.spawn(task.instrument(span)).id(), name);
                }
                Some(ended) = running.join_next_with_id() => {
                    let (id, how) = ended.map_or_else(|error| (error.id(), "panicked"), |(id, ())| (id, "ended"));
                    return anyhow::anyhow!("the task {:?} {how}", names.remove(&id).unwrap_or_default());
                }
                else => return anyhow::anyhow!("no task is left to run"),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_or_returns_is_named() {
        let (supervisor, tasks) = Supervisor::new();
        tasks.spawn("watch Pod", std::future::pending());
        let later = tasks.clone();
        tasks.spawn("watch Site", async move {
            later.spawn("watch Job", async { panic!("on purpose") });
            std::future::pending::<()>().await;
        });
        assert_eq!(supervisor.run().await.to_string(), "the task \"watch Job\" panicked");

        let (supervisor, tasks) = Supervisor::new();
        tasks.spawn("watch Job", async {});
        assert_eq!(supervisor.run().await.to_string(), "the task \"watch Job\" ended");
    }
}
