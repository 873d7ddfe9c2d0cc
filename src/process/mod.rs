//! Starts, limits and reaps child processes. All platform code and all `unsafe` live here.
#![allow(unsafe_code)]

mod child;
#[cfg_attr(not(fork_server), path = "no_fork.rs")]
mod fork;
mod group;
mod limits;
mod loader;
// A crate of its own that build.rs compiles. It is named here so that rustfmt finds it.
#[cfg(false)]
mod preload;
pub(crate) mod signals;
mod tally;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

pub(crate) use child::{Child, Status};
pub(crate) use group::{Group, adopt_orphans, end_orphans};
pub(crate) use limits::{Limits, Resource, make_room_for};
pub(crate) use loader::loaded_files;

/// A child's whole environment.
pub(crate) type Environment = BTreeMap<OsString, OsString>;

/// Everything that decides how a child starts.
pub(crate) struct Spec<'a> {
    pub program: &'a Path,
    /// The arguments, beginning with the name that the child sees as its own.
    pub argv: &'a [OsString],
    pub env: &'a Environment,
    pub cwd: &'a Path,
    pub limits: &'a Limits,
    pub stdin: BorrowedFd<'a>,
    pub stdout: BorrowedFd<'a>,
    pub stderr: BorrowedFd<'a>,
    pub start: Start,
}

/// Whether a child may come from a fork server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Spawn,
    ForkIfPossible,
}

/// Starts the children of one run, from any thread. The default one only spawns.
#[derive(Default)]
pub(crate) struct Launcher {
    servers: Option<fork::Servers>,
    tally: tally::Tally,
}

impl Launcher {
    /// A launcher that honours [`Start::ForkIfPossible`]. Dropping it ends its servers.
    pub fn with_fork_server() -> Self {
        Self {
            servers: Some(fork::Servers::default()),
            ..Self::default()
        }
    }

    /// One line for each tool that was to be forked: how its calls started, and why.
    pub fn notes(&self) -> Vec<String> {
        self.tally.lines()
    }

    /// Starts a child as the leader of a new process group.
    pub fn launch(&self, spec: &Spec) -> io::Result<Child> {
        if let (Some(servers), Start::ForkIfPossible) = (&self.servers, spec.start) {
            match servers.fork(spec) {
                Ok(child) => {
                    self.tally.forked(spec.program);
                    return Ok(child);
                }
                Err(refusal) => self.tally.spawned(spec.program, refusal.to_string()),
            }
        }
        Child::spawn(spec)
    }
}
