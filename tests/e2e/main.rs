//! Tests of the litrun binary as users run it.

mod bash;
mod cache;
mod config;
mod discovery;
mod filecheck;
mod fork_server;
mod lint;
mod lit_flags;
mod processes;
mod python;
mod reports;
mod selection;
mod shards;
mod shell;
mod state;
mod support;
mod update;
mod verdicts;
mod watch;
