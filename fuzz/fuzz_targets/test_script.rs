//! Fuzzes `litrun::fuzzing::test_script`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| litrun::fuzzing::test_script(data));
