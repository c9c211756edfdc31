//! Any object has its health and its size worked out without a panic.
#![no_main]

use gsp_operator::internals::{judge_object, load_yaml};

libfuzzer_sys::fuzz_target!(|text: &str| {
    load_yaml(text).iter().flatten().filter(|document| document.is_object()).for_each(judge_object);
});
