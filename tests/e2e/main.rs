//! Tests of the litrun binary as users run it.

mod filecheck;
mod fork_server;
mod support;
