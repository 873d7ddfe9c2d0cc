//! Tests of the litrun binary as users run it.

mod config;
mod discovery;
mod bash;
mod filecheck;
mod fork_server;
mod processes;
mod reports;
mod selection;
mod shards;
mod shell;
mod state;
mod support;
mod verdicts;
