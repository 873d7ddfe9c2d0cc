//! Fuzzes `litrun::fuzzing::check_file`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| litrun::fuzzing::check_file(data));
