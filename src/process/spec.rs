//! What a child is started with.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::fd::BorrowedFd;
use std::path::Path;

use super::limits::Limits;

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
