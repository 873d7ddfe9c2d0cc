//! Fuzzes `litrun::fuzzing::regex`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| litrun::fuzzing::regex(data));
