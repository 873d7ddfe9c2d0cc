//! What a shell is given, and what it remembers between commands.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::process::{Environment, Group, Launcher, Limits};

/// The settings that a suite gives its shells.
#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// The most that one command may write, in bytes.
    pub max_output: u64,
    pub filecheck: FileCheckMode,
    /// Arguments that every FileCheck gets before its own.
    pub filecheck_args: Vec<OsString>,
    /// The file names of the programs that a fork server may start.
    pub fork_tools: Vec<String>,
}

/// What the command `FileCheck` runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FileCheckMode {
    BuiltIn,
    External,
}

/// What the caller lends to a running line.
pub(super) struct Host<'a> {
    pub options: &'a Options,
    pub launcher: &'a Launcher,
    pub should_stop: &'a dyn Fn() -> bool,
}

pub(super) struct State {
    pub cwd: PathBuf,
    pub directory_stack: Vec<PathBuf>,
    pub env: Environment,
    pub limits: Limits,
    /// Process groups that outlived their commands. A later line may rely on them.
    pub leftovers: Vec<Leftover>,
    /// Programs whose output was still open, in another process, long after they ended.
    pub abandoned: Vec<OsString>,
}

pub(super) struct Leftover {
    pub program: OsString,
    pub group: Group,
}

impl State {
    pub fn new(cwd: PathBuf, env: Environment) -> Self {
        let (directory_stack, limits, leftovers, abandoned) = Default::default();
        Self {
            cwd,
            directory_stack,
            env,
            limits,
            leftovers,
            abandoned,
        }
    }
}
