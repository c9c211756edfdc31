//! Judges use by traffic, where no script reports it. A forgotten tab mostly reads, pings, and says the same again.

use std::{
    collections::VecDeque,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use axum::http::request::Parts;
use tokio::time::Instant;

use crate::portal::headers::is_gesture;

/// More than any app has kinds of keep-alive.
const REMEMBERED: usize = 16;
/// Of a message. An id or a time that makes it new stands near its start.
const COMPARED_BYTES: u64 = 256;

#[derive(Debug, PartialEq)]
pub enum Sign {
    /// The browser says that a person has clicked, or typed the address.
    Gesture,
    /// The digest of a write, or of a WebSocket's message.
    Said(u64),
}

fn said(what: impl Hash) -> Sign {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    Sign::Said(hasher.finish())
}

impl Sign {
    pub fn of_message(bytes: &[u8]) -> Self {
        said((bytes.len(), bytes.iter().zip(0..COMPARED_BYTES).collect::<Vec<_>>()))
    }
}

/// Tells data that is being moved from a screen that redraws itself, or a log that is followed.
#[derive(Default)]
pub struct Traffic {
    since: Option<Instant>,
    bytes: usize,
}

impl Traffic {
    const BULK_IN_A_MINUTE: usize = 1 << 20;

    pub fn add(&mut self, bytes: usize, now: Instant) -> Option<Sign> {
        if self.since.is_none_or(|since| now - since > Duration::from_mins(1)) {
            *self = Self { since: Some(now), bytes: 0 };
        }
        self.bytes += bytes;
        self.since.take_if(|_| self.bytes >= Self::BULK_IN_A_MINUTE).map(|_| Sign::Gesture)
    }
}

/// The query is left out, since apps put the time there to get past caches.
pub fn of_request(request: &Parts) -> Option<Sign> {
    if is_gesture(&request.headers) {
        return Some(Sign::Gesture);
    }
    (!request.method.is_safe())
        .then(|| said((&request.method, request.uri.path(), request.headers.get("content-length"))))
}

/// What has lately been said to one Site.
#[derive(Default)]
pub struct Heard(VecDeque<u64>);

impl Heard {
    pub fn is_a_person(&mut self, sign: &Sign) -> bool {
        let &Sign::Said(digest) = sign else { return true };
        let earlier = self.0.iter().position(|&heard| heard == digest).and_then(|place| self.0.remove(place));
        self.0.push_front(digest);
        self.0.truncate(REMEMBERED);
        earlier.is_none()
    }
}

/// Follows the frames that a browser sends over a WebSocket (RFC 6455, 5.2), in whatever pieces they come.
#[derive(Default)]
pub struct Frames {
    /// The current frame's header, and the start of its payload.
    start: Vec<u8>,
    /// What is left of the last frame.
    to_skip: u64,
}

/// The size of the header, and of the payload, once enough has come to tell.
fn sizes(frame: &[u8]) -> Option<(usize, u64)> {
    let (second, number) =
        (*frame.get(1)?, |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)));
    let (end, payload) = match second & 0x7f {
        126 => (4, number(frame.get(2..4)?)),
        127 => (10, number(frame.get(2..10)?)),
        short => (2, short.into()),
    };
    Some((end + if second & 0x80 == 0 { 0 } else { 4 }, payload))
}

impl Frames {
    pub fn read(&mut self, mut bytes: &[u8], mut tell: impl FnMut(Sign)) {
        loop {
            let skipped = usize::try_from(self.to_skip).unwrap_or(usize::MAX).min(bytes.len());
            self.to_skip -= skipped as u64;
            let Some((&byte, rest)) = bytes[skipped..].split_first() else { return };
            bytes = rest;
            self.start.push(byte);
            let is_whole = |&(header, payload): &(usize, u64)| {
                self.start.len() as u64 == header as u64 + payload.min(COMPARED_BYTES)
            };
            let Some((header, payload)) = sizes(&self.start).filter(is_whole) else { continue };
            let mask = if self.start[1] & 0x80 == 0 { &[0] } else { &self.start[header - 4..header] };
            let plain: Vec<_> =
                self.start[header..].iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect();
            let is_control = self.start[0] & 0x08 != 0;
            if !is_control {
                tell(said((payload, plain)));
            }
            self.to_skip = payload.saturating_sub(COMPARED_BYTES);
            self.start.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn frame(opcode: u8, mask: u8, payload: &[u8]) -> Vec<u8> {
        let length = match (u8::try_from(payload.len()), u16::try_from(payload.len())) {
            (Ok(short @ ..126), _) => vec![0x80 | short],
            (_, Ok(longer)) => [&[0xfe][..], &longer.to_be_bytes()].concat(),
            _ => [&[0xff][..], &(payload.len() as u64).to_be_bytes()].concat(),
        };
        [vec![0x80 | opcode], length, vec![mask; 4], payload.iter().map(|byte| byte ^ mask).collect()].concat()
    }

    fn people(bytes: &[u8], piece: usize) -> Vec<bool> {
        let (mut frames, mut heard, mut verdicts) = (Frames::default(), Heard::default(), Vec::new());
        for part in bytes.chunks(piece) {
            frames.read(part, |sign| verdicts.push(heard.is_a_person(&sign)));
        }
        verdicts
    }

    #[test]
    fn pings_and_repeats_are_no_person_however_the_bytes_are_cut() {
        let sent = [
            frame(1, 1, b"3"),
            frame(10, 2, b"pong"),
            frame(2, 3, &vec![7; 70_000]),
            frame(1, 4, b"3"),
            frame(9, 5, b""),
            frame(1, 6, &[b'x'; 200]),
        ];
        for piece in [1, 3, 255, 100_000] {
            assert_eq!(people(&sent.concat(), piece), [true, true, false, true]);
        }
    }

    #[test]
    fn polling_is_no_person_and_a_click_or_a_new_write_is() {
        let mut heard = Heard::default();
        let mut counts = |method: &str, path: &str, (name, value): (&str, &str)| {
            let request = http::Request::builder().method(method).uri(path).header(name, value).body(()).unwrap();
            of_request(&request.into_parts().0).is_some_and(|sign| heard.is_a_person(&sign))
        };
        assert!(!counts("GET", "/api/kernels?1", ("sec-fetch-mode", "cors")));
        assert!(counts("GET", "/", ("sec-fetch-user", "?1")) && counts("GET", "/", ("sec-fetch-user", "?1")));
        assert!(counts("POST", "/heartbeat?1", ("content-length", "2")));
        assert!(!counts("POST", "/heartbeat?2", ("content-length", "2")));
        assert!(counts("PUT", "/notes", ("content-length", "20")) && counts("PUT", "/notes", ("content-length", "21")));
    }

    #[test]
    fn a_download_is_a_person_and_a_screen_that_redraws_is_not() {
        let counts = |bytes_a_second| {
            let (mut traffic, start) = (Traffic::default(), Instant::now());
            (0..3600).any(|second| traffic.add(bytes_a_second, start + Duration::from_secs(second)).is_some())
        };
        assert_eq!([5_000, 50_000].map(counts), [false, true]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_give_the_same_verdicts_in_any_pieces(bytes in prop::collection::vec(any::<u8>(), 0..2000), piece in 1..300_usize) {
            prop_assert_eq!(people(&bytes, piece), people(&bytes, 2000));
        }
    }
}
