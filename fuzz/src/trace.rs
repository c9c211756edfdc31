//! Any trace is read or refused.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert!(gsp_operator::internals::read_trace(bytes).is_none_or(|jobs| jobs < bytes.len()));
});
