//! The reasons for spawning a tool that was to be forked.

use std::io;
use std::path::PathBuf;

/// Why a call was not forked, worded to follow "spawned because".
#[derive(Clone, Debug, thiserror::Error)]
pub(in crate::process) enum Refusal {
    #[error("a resource limit is set")]
    Limited,
    #[error("the command or its environment is too long or malformed")]
    Unsendable,
    #[error("{0} is set")]
    Variable(String),
    #[error("{} is a relative path", .0.display())]
    Relative(PathBuf),
    #[error("it is a script")]
    Script,
    #[error("it is statically linked")]
    Static,
    #[error("it does not start through glibc")]
    NotGlibc,
    #[error("it is setuid or setgid, or has capabilities")]
    Privileged,
    #[error("it is built with a sanitiser")]
    Sanitised,
    /// The text completes "it ... during start-up".
    #[error("it {0} during start-up")]
    StartUp(&'static str),
    /// The server's own words.
    #[error("{0}")]
    Declined(String),
    #[error("{} changed during the run", .0.display())]
    Changed(PathBuf),
    #[error("its server did not answer")]
    Silent,
    #[error("its server ended or could not fork")]
    Ended,
    #[error("the copy could not take on the command's directory or limits")]
    SetUp,
    #[error("its server could not be used: {0}")]
    System(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::System(error.to_string())
    }
}

impl From<rustix::io::Errno> for Refusal {
    fn from(error: rustix::io::Errno) -> Self {
        io::Error::from(error).into()
    }
}
