//! Ends an open connection when the right to it ends.

use std::{future::ready, io, time::Duration};

use axum::body::Body;
use futures::{Stream, StreamExt, TryStreamExt, stream};

use super::{Handle, Standing};
use crate::portal::{Shared, problem::Outcome};

/// For a question that the replica's memory mostly answers.
pub const OFTEN: Duration = Duration::from_secs(2);
/// An API server that does not answer for a moment must not cut every notebook off.
const LONGEST_DOUBT: Duration = Duration::from_secs(35);

/// Returns once `is_allowed` says no, or has had no answer for too long.
pub async fn until_refused<F: Future<Output = Outcome<bool>>>(pause: Duration, is_allowed: impl Fn() -> F) {
    let verdict = || async {
        loop {
            match is_allowed().await {
                Ok(verdict) => return verdict,
                Err(_) => tokio::time::sleep(OFTEN).await,
            }
        }
    };
    loop {
        tokio::time::sleep(pause).await;
        if tokio::time::timeout(LONGEST_DOUBT, verdict()).await != Ok(true) {
            return;
        }
    }
}

impl Handle {
    pub async fn ends(self, portal: Shared) {
        until_refused(OFTEN, || async { Ok(matches!(self.standing(&portal, true).await?, Standing::Live(_))) }).await;
    }
}

/// It ends with an error if the right to it does, so that what was cut off is not taken for whole.
pub fn cut_off<T>(
    pieces: impl Stream<Item = io::Result<T>>,
    right_ends: impl Future<Output = ()>,
) -> impl Stream<Item = io::Result<T>> {
    let cut = stream::once(right_ends).map(|()| Some(Err(io::Error::other("access has ended"))));
    let both = stream::select(pieces.map(Some).chain(stream::iter([None])), cut);
    both.take_while(|piece| ready(piece.is_some())).filter_map(ready)
}

pub fn cut_body_off(body: Body, right_ends: impl Future<Output = ()> + Send + 'static) -> Body {
    Body::from_stream(cut_off(body.into_data_stream().map_err(io::Error::other), right_ends))
}
