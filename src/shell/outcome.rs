//! What running a command line produced.

use std::ffi::OsString;
use std::path::Path;

use crate::filecheck;
use crate::process::Status;
use crate::text::Excerpt;

/// The end of a command line and a record of each command that it ran.
pub(crate) struct Outcome {
    pub end: Result<Status, Fault>,
    /// In the order they started, a list for each pipeline.
    pub pipelines: Vec<Vec<Executed>>,
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self {
            end: Err(fault),
            pipelines: Vec::new(),
        }
    }
}

/// An end that no operator or `not` can catch.
#[derive(Debug)]
pub(crate) enum Fault {
    /// The program is not on the test's PATH.
    NotFound { program: OsString },
    /// The shell cannot run the command as written.
    Refused(String),
    /// The command could not be set up, as when a redirection names a missing file.
    Broken(String),
    /// A command wrote more than the limit allows.
    Flood { program: OsString, limit: u64 },
    /// The caller asked for the line to stop.
    Stopped,
    /// bash ended well without a word of this line, as after `exit 0`.
    Bypassed,
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(format!("cannot run the command: {error}"))
    }
}

impl From<rustix::io::Errno> for Fault {
    fn from(error: rustix::io::Errno) -> Self {
        std::io::Error::from(error).into()
    }
}

/// One command that ran.
pub(crate) struct Executed {
    /// The program and its arguments, without `env` and `not`.
    pub argv: Vec<OsString>,
    /// How the program itself ended; `None` if the shell had to stop it.
    pub status: Option<Status>,
    /// Whether that counts as a failure, given any `not`.
    pub failed: bool,
    /// What it wrote to stdout, unless that went to a file or down the pipeline.
    pub stdout: Excerpt,
    /// The same for stderr.
    pub stderr: Excerpt,
    /// For a command that failed, what its stderr sent to a file or down the pipeline.
    pub diverted: Excerpt,
    /// The built-in FileCheck's result, kept when the command failed.
    pub check: Option<filecheck::Finished>,
}

impl Executed {
    /// Whether it is a FileCheck program, or a shell that may have run one.
    pub fn may_run_filecheck(&self) -> bool {
        let name = Path::new(&self.argv[0]).file_name().unwrap_or_default();
        name == "bash" || name == "sh" || name.as_encoded_bytes().starts_with(b"FileCheck")
    }

    pub(super) fn new(argv: Vec<OsString>) -> Self {
        let (stdout, stderr, diverted) = Default::default();
        Self {
            argv,
            status: None,
            failed: false,
            stdout,
            stderr,
            diverted,
            check: None,
        }
    }
}
