//! A proxy between the operator and the API server misbehaves.

use std::{
    collections::HashMap,
    io::Error,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use http::StatusCode;
use parking_lot::Mutex;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::{sync::watch, time::sleep};

use crate::{
    common::run,
    fleet::Fleet,
    harness::{operator::FIRST, *},
    is_soak, rounds,
};

const EXPIRED: &str = "\n{\"type\": \"ERROR\", \"object\": {\"kind\": \"Status\", \"status\": \"Failure\", \
    \"reason\": \"Expired\", \"message\": \"too old resource version\", \"code\": 410}}\n";
const FAULTS: usize = 6;

/// What becomes of the watches that are open.
#[derive(Clone, Copy)]
enum Fate {
    Expire,
    Drop,
    FallSilent,
}

struct Proxy {
    upstream: kube::Client,
    random: Mutex<StdRng>,
    is_faulty: AtomicBool,
    watches: watch::Sender<Fate>,
    injected: [AtomicUsize; FAULTS],
    /// When a write to each of the projects' objects was last throttled.
    throttled: Mutex<HashMap<String, Instant>>,
    too_soon: Mutex<Vec<String>>,
}

fn dropped() -> Response {
    Body::from_stream(stream::iter([Ok("{"), Err(Error::other("dropped"))])).into_response()
}

async fn forward(State(proxy): State<Arc<Proxy>>, request: Request) -> Response {
    let fault = proxy.is_faulty.load(Relaxed).then(|| proxy.random.lock().random_range(0..FAULTS * 5));
    fault.and_then(|fault| proxy.injected.get(fault)).map(|count| count.fetch_add(1, Relaxed));
    let (mut head, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap_or_default();
    if head.method == "PATCH" && head.uri.path().contains("/namespaces/p") {
        let (mut throttled, path) = (proxy.throttled.lock(), head.uri.path().to_owned());
        let is_too_soon = throttled.remove(&path).is_some_and(|at| at.elapsed() < Duration::from_secs(1));
        proxy.too_soon.lock().extend(is_too_soon.then(|| path.clone()));
        throttled.extend((fault == Some(0)).then(|| (path, Instant::now())));
    }
    match fault {
        Some(0) => return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "1")], "slow down").into_response(),
        Some(1) => return (StatusCode::INTERNAL_SERVER_ERROR, "<html>broken</html>").into_response(),
        Some(2) => return dropped(),
        Some(3) => sleep(Duration::from_millis(1500)).await,
        _ => {}
    }
    let is_watch = head.uri.query().is_some_and(|query| query.contains("watch=true"));
    head.headers.remove("host");
    let mut fate = proxy.watches.subscribe();
    let Ok(answer) = proxy.upstream.send(Request::from_parts(head, body.into())).await else { return dropped() };
    match fault {
        // The write has happened, and the operator cannot know.
        Some(4) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Some(5) => dropped(),
        _ if !is_watch => answer.map(Body::new),
        _ => answer.map(|events| {
            let mut ending = fate.clone();
            let until = Box::pin(async move { fate.changed().await });
            let ending = stream::once(async move {
                let fate = ending.has_changed().unwrap().then(|| *ending.borrow_and_update());
                match fate {
                    None => Ok(Bytes::new()),
                    Some(Fate::Expire) => Ok(EXPIRED.into()),
                    Some(Fate::Drop) => Err(axum::Error::new("dropped")),
                    Some(Fate::FallSilent) => std::future::pending().await,
                }
            });
            Body::from_stream(Body::new(events).into_data_stream().take_until(until).chain(ending))
        }),
    }
}

/// Restarts the operator behind a proxy that behaves, so far.
fn put_proxy_before(fleet: &mut Fleet) -> Arc<Proxy> {
    let proxy = Arc::new(Proxy {
        upstream: api::runtime().block_on(api::client("operator.kubeconfig")),
        random: Mutex::new(StdRng::from_rng(&mut fleet.random)),
        is_faulty: AtomicBool::new(false),
        watches: watch::Sender::new(Fate::Drop),
        injected: Default::default(),
        throttled: Mutex::default(),
        too_soon: Mutex::default(),
    });
    let address = api::serve(axum::Router::new().fallback(forward).with_state(proxy.clone()));
    let kubeconfig = json!({"current-context": "proxy", "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}],
        "clusters": [{"name": "proxy", "cluster": {"server": format!("http://{address}")}}]});
    let path = format!("{}/proxy.kubeconfig", *api::FOLDER);
    std::fs::write(&path, kubeconfig.to_string()).unwrap();
    run(FIRST.script("start").env("OPERATOR_KUBECONFIG", path), "").ok();
    proxy
}

#[test]
fn requests_fail_hang_and_lose_their_answers_and_watches_expire() {
    let mut fleet = Fleet::new("proxy");
    let proxy = put_proxy_before(&mut fleet);
    proxy.is_faulty.store(true, Relaxed);
    for round in rounds(60, 600) {
        fleet.step();
        fleet.pause(300);
        if round % 10 == 9 {
            proxy.watches.send_replace(if round % 20 == 9 { Fate::Expire } else { Fate::Drop });
        }
    }
    proxy.is_faulty.store(false, Relaxed);
    assert!(proxy.injected.iter().all(|count| count.load(Relaxed) > 0), "{:?}", proxy.injected);
    assert_eq!(*proxy.too_soon.lock(), [""; 0], "these came before the time in Retry-After");
    if is_soak() {
        // Only a timeout of about a minute tells of this.
        proxy.watches.send_replace(Fate::FallSilent);
        (0..10).for_each(|_| fleet.step());
    }
    fleet.settle();
}
