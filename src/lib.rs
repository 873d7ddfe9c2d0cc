//! A runner for lit-style tests, with the shell and FileCheck built in.

mod filecheck;
pub mod matcher;

/// Runs the `litrun` command.
pub fn main() -> std::process::ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    let skip = if args[0].as_encoded_bytes().ends_with(b"FileCheck") {
        1
    } else {
        2
    };
    filecheck::main(&args[skip.min(args.len())..]).into()
}
