//! Fuzzes `litrun::fuzzing::expression`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| litrun::fuzzing::expression(data));
