//! Fuzzes `litrun::fuzzing::command_line`.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| litrun::fuzzing::command_line(data));
