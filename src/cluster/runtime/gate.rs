//! The way out for every request of the reconcilers: each is counted, a write goes out only while we lead, and one that
//! the server throttles waits as long as it is told to.

use std::{sync::Arc, time::Duration};

use http::{Method, Request, Response, StatusCode, header::RETRY_AFTER};
use kube::{Client, client::Body};

use super::{election::Term, queue::LONGEST_RETRY};
use crate::cluster::metrics::{self, METRICS};

/// After this many, the Site's status tells of the throttling.
const THROTTLED_TRIES: u32 = 4;

pub fn guarded(client: Client, term: Arc<Term>) -> Client {
    let namespace = client.default_namespace().to_owned();
    let send = move |request: Request<Body>| {
        let (client, term) = (client.clone(), term.clone());
        async move {
            let (head, body) = request.into_parts();
            let (body, mut tries) = (body.collect_bytes().await?, 0);
            loop {
                let answer = send_once(&client, &term, Request::from_parts(head.clone(), body.clone().into())).await?;
                let Some(delay) = retry_after(&answer) else { return Ok::<_, kube::Error>(answer) };
                // After the last too, since the caller's own backoff is shorter.
                tokio::time::sleep(delay).await;
                tries += 1;
                if tries == THROTTLED_TRIES {
                    return Ok(answer);
                }
            }
        }
    };
    Client::new(tower::service_fn(send), namespace)
}

async fn send_once(client: &Client, term: &Term, request: Request<Body>) -> kube::Result<Response<Body>> {
    let method = match *request.method() {
        Method::GET => "GET",
        // Reconciles are cancelled when the Lease is lost, but one may run first after the process was frozen.
        _ if !term.is_running() => return Err(kube::Error::Service("this replica does not lead".into())),
        Method::PATCH => "PATCH",
        Method::DELETE => "DELETE",
        _ => "POST",
    };
    let timer = METRICS.api_requests.start(method);
    let answer = client.send(request).await;
    timer.end(metrics::code(answer.as_ref().ok().map(Response::status)));
    answer
}

/// kube's own retries also take 503 and 504, which would hold a worker for as long as an aggregated API is down.
fn retry_after(answer: &Response<Body>) -> Option<Duration> {
    let header = answer.headers().get(RETRY_AFTER).filter(|_| answer.status() == StatusCode::TOO_MANY_REQUESTS)?;
    Some(Duration::from_secs(header.to_str().ok()?.parse().ok()?).min(LONGEST_RETRY))
}
