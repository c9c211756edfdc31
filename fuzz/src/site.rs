//! Any Site, with its schedule and its requests, is read without a panic, and is never due again in the past.
#![no_main]

use gsp_operator::internals::next_look_at_site;

const NOW: i64 = 1_774_745_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert!(next_look_at_site(text, NOW).is_none_or(|next| next >= NOW));
});
