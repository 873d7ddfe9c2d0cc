//! Starts, limits and reaps child processes. All platform code and all `unsafe` live here.
#![allow(unsafe_code)]

mod child;
mod group;
mod limits;
pub(crate) mod signals;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;

pub(crate) use child::{Child, Status};
pub(crate) use group::{Group, adopt_orphans, end_orphans};
pub(crate) use limits::{Limits, Resource};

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
}

/// Starts the children of one run, from any thread.
#[derive(Default)]
pub(crate) struct Launcher {}

impl Launcher {
    /// Starts a child as the leader of a new process group.
    pub fn launch(&self, spec: &Spec) -> io::Result<Child> {
        Child::spawn(spec)
    }
}
