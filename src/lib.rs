//! A runner for lit-style tests, with the shell and FileCheck built in.
//!
//! The library offers the command's entry point, [`main`], and the [`matcher`] that checks text
//! against FileCheck directives. A program of your own that is litrun needs only this:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     litrun::main()
//! }
//! ```

mod cache;
mod cli;
mod config;
mod delegate;
mod discovery;
mod explain;
mod filecheck;
mod files;
// Test builds include it so that it keeps compiling.
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzzing;
mod lint;
pub mod matcher;
mod merge;
mod outcome;
mod plan;
mod process;
mod report;
mod run;
mod schedule;
mod script;
mod shell;
mod state;
mod target;
mod text;
mod update;
mod watch;

pub use cli::main;
