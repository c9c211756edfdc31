//! The way out for every request of the reconcilers: each is counted, and a write goes out only while we lead.

use std::sync::Arc;

use http::{Method, Request};
use kube::{Client, client::Body};

use super::election::Term;
use crate::metrics::{self, METRICS};

pub fn guarded(client: Client, term: Arc<Term>) -> Client {
    let namespace = client.default_namespace().to_owned();
    let send = move |request: Request<Body>| {
        let (client, term) = (client.clone(), term.clone());
        async move {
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
            timer.end(metrics::code(answer.as_ref().ok().map(http::Response::status)));
            answer
        }
    };
    Client::new(tower::service_fn(send), namespace)
}
