//! A work queue: it runs reconciles in their turn, and brings keys back after a delay or with backoff.

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    task::{Context, Poll},
    time::Duration,
};

use futures::FutureExt;
use parking_lot::Mutex;
use tokio::{sync::Notify, task::JoinSet, time::Instant};
use tokio_util::time::{DelayQueue, delay_queue};
use tracing::Instrument;

use super::fair_queue::FairQueue;
use crate::cluster::metrics::METRICS;
use crate::core::api::Key;

const FIRST_RETRY: Duration = Duration::from_millis(200);
pub const LONGEST_RETRY: Duration = Duration::from_secs(30);
/// A timer cannot be set years ahead. A key that is woken early asks for the rest of its delay.
const LONGEST_DELAY: Duration = Duration::from_hours(24);

/// When a key should be reconciled again, if nothing wakes it sooner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    OnChange,
    WithBackoff,
    After(Duration),
    /// As `After`, but a change is expected sooner, and the next reconcile finishes this one's work.
    Awaited(Duration),
}

pub struct Queue {
    pub kind: &'static str,
    /// A standby's queue is closed, and keeps nothing.
    state: Mutex<Option<State>>,
    has_work: Notify,
}

#[derive(Default)]
struct State {
    keys: FairQueue,
    failures: HashMap<Key, u32>,
    timers: DelayQueue<Key>,
    /// Each key has at most one timer.
    timer_of: HashMap<Key, delay_queue::Key>,
}

impl Queue {
    pub fn new(kind: &'static str) -> Self {
        Self { kind, state: Mutex::default(), has_work: Notify::new() }
    }

    pub fn open(&self) -> Open<'_> {
        *self.state.lock() = Some(State::default());
        Open(self)
    }

    fn if_open<T: Default>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        self.state.lock().as_mut().map(work).unwrap_or_default()
    }

    pub fn depth(&self) -> usize {
        self.if_open(|state| state.keys.len())
    }

    /// Whether its reconcile is due, or under way.
    pub fn has(&self, key: &Key) -> bool {
        self.if_open(|state| state.keys.has(key))
    }

    pub fn add(&self, key: &Key) {
        self.if_open(|state| {
            state.keys.add(key.clone());
            self.trace(state, key);
        });
        self.has_work.notify_one();
    }

    /// Of several calls for one key, the earliest time holds. A reconcile that starts sooner cancels it.
    pub fn add_after(&self, key: &Key, delay: Duration) {
        self.if_open(|state| {
            state.set_timer(key, delay);
            self.trace(state, key);
        });
        self.has_work.notify_one();
    }

    fn take(&self, workers: usize) -> Option<Key> {
        self.if_open(|state| {
            let key = state.keys.take(workers)?;
            if let Some(timer) = state.timer_of.remove(&key) {
                state.timers.remove(&timer);
            }
            Some(key)
        })
    }

    fn poll_timers(&self, context: &mut Context) -> Poll<()> {
        let has_expired = self.if_open(|state| {
            let Poll::Ready(Some(expired)) = state.timers.poll_expired(context) else { return false };
            state.timer_of.remove(expired.get_ref());
            state.keys.add(expired.get_ref().clone());
            self.trace(state, expired.get_ref());
            true
        });
        if has_expired { Poll::Ready(()) } else { Poll::Pending }
    }

    fn finish(&self, key: &Key, action: Action) {
        self.if_open(|state| {
            state.keys.finish(key, matches!(action, Action::Awaited(_)));
            let failures = state.failures.remove(key).unwrap_or(0);
            match action {
                Action::OnChange => {}
                Action::After(delay) | Action::Awaited(delay) => state.set_timer(key, delay),
                Action::WithBackoff => {
                    state.failures.insert(key.clone(), failures.saturating_add(1));
                    state.set_timer(key, FIRST_RETRY.saturating_mul(2_u32.saturating_pow(failures)).min(LONGEST_RETRY));
                }
            }
            self.trace(state, key);
        });
    }

    /// Tests read these lines to know that the operator has nothing more to do for a key.
    fn trace(&self, state: &State, key: &Key) {
        tracing::trace!(queue = self.kind, %key, due_in_ms = state.due_in(key).map(|delay| delay.as_millis()), "scheduled");
    }
}

impl State {
    fn set_timer(&mut self, key: &Key, delay: Duration) {
        let at = Instant::now() + delay.min(LONGEST_DELAY);
        match self.timer_of.get(key) {
            Some(timer) if at < self.timers.deadline(timer) => self.timers.reset_at(timer, at),
            Some(_) => {}
            None => drop(self.timer_of.insert(key.clone(), self.timers.insert_at(key.clone(), at))),
        }
    }

    fn due_in(&self, key: &Key) -> Option<Duration> {
        let timer = self.timer_of.get(key).map(|timer| self.timers.deadline(timer) - Instant::now());
        if self.keys.has(key) { Some(Duration::ZERO) } else { timer }
    }
}

/// Dropping this closes and empties the queue.
pub struct Open<'a>(&'a Queue);

impl Open<'_> {
    /// Runs until it is dropped, which cancels its reconciles. One key is never reconciled twice at once.
    pub async fn work<Reconcile>(&self, workers: usize, reconcile: impl Fn(Key) -> Reconcile)
    where
        Reconcile: Future<Output = Action> + Send + 'static,
    {
        let (queue, mut running) = (self.0, JoinSet::new());
        loop {
            while let Some(key) = queue.take(workers) {
                let span = tracing::info_span!("reconcile", queue = queue.kind, %key);
                // Even a panic costs only this reconcile.
                let work = AssertUnwindSafe(reconcile(key.clone())).catch_unwind().instrument(span);
                let timer = METRICS.passes.start(queue.kind);
                running.spawn(work.map(move |action| (key, action.ok(), timer)));
            }
            tokio::select! {
                () = queue.has_work.notified() => {}
                () = std::future::poll_fn(|context| queue.poll_timers(context)) => {}
                Some(Ok((key, action, timer))) = running.join_next() => {
                    timer.end(action.map_or("panic", |action| if action == Action::WithBackoff { "retry" } else { "done" }));
                    queue.finish(&key, action.unwrap_or(Action::WithBackoff));
                }
            }
        }
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        *self.0.state.lock() = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_closed_queue_keeps_nothing() {
        let queue = Queue::new("Site");
        let open = queue.open();
        queue.add(&Key::new("team", "a"));
        assert_eq!(queue.depth(), 1);
        drop(open);
        queue.add(&Key::new("team", "b"));
        let _open = queue.open();
        assert_eq!(queue.depth(), 0);
    }

    #[tokio::test]
    async fn a_reconcile_that_panics_is_tried_again() {
        let (queue, (sender, mut reconciled)) = (Queue::new("Site"), tokio::sync::mpsc::unbounded_channel());
        let open = queue.open();
        queue.add(&Key::new("team", "a"));
        let reconcile = |key| std::future::ready(sender.send(key)).map(|_| panic!("on purpose"));
        tokio::select! {
            () = open.work(1, reconcile) => unreachable!(),
            second = async { reconciled.recv().await.and(reconciled.recv().await) } => assert_eq!(second, Some(Key::new("team", "a"))),
        }
    }

    #[tokio::test]
    async fn a_key_has_one_timer_at_the_earliest_time_until_it_is_reconciled() {
        let (queue, key) = (Queue::new("Site"), Key::new("team", "a"));
        let _open = queue.open();
        for minutes in [u64::from(u32::MAX), 30, 5, 60] {
            queue.add_after(&key, Duration::from_mins(minutes));
        }
        let (timers, due_in) = queue.if_open(|state| (state.timers.len(), state.due_in(&key)));
        assert!(timers == 1 && due_in.is_some_and(|delay| delay < Duration::from_mins(6)), "{timers} {due_in:?}");
        queue.add(&key);
        assert_eq!(queue.take(1), Some(key));
        assert_eq!(queue.if_open(|state| state.timers.len()), 0);
    }
}
