//! The reasons for leaving a test as it is.

use std::path::PathBuf;

use crate::commands::edit::{FileError, Loss, LostLine};
use crate::model::Reason;
use crate::process::Status;

#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("the test is hand-written")]
    HandWritten,
    #[error("{0} is outside the suite")]
    Outside(String),
    #[error(
        "the note that names its script is on line {0}; move it to line 1, where scripts read it"
    )]
    MisplacedNote(usize),
    #[error("its header names `{0}`, which is not one of LLVM's known update scripts")]
    UnknownScript(String),
    #[error(
        "{0} was not found in an LLVM checkout around the test; give its directory with --update-scripts"
    )]
    NoCheckout(&'static str),
    #[error("{0} was not found in {dir}, which --update-scripts names", dir = .1.display())]
    NotInDirectory(&'static str, PathBuf),
    #[error("{0} needs python3, which is not on PATH")]
    NoPython(&'static str),
    #[error("only lit can run the test, so litrun cannot check an update of it")]
    Delegated,
    #[error("the test is marked XFAIL")]
    Xfail,
    #[error("the failure is not a mismatch: {0}")]
    NotAMismatch(String),
    #[error("{0}")]
    UnknownProcessor(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{script} failed with {status}{said}")]
    ScriptFailed {
        script: &'static str,
        status: Status,
        said: String,
    },
    #[error("{0} did not end within the test's timeout")]
    ScriptTimedOut(&'static str),
    #[error("{0} exceeded the output limit")]
    ScriptFlooded(&'static str),
    #[error("the script changed nothing{said}")]
    Unchanged { said: String },
    #[error("the script added or removed RUN lines")]
    RunLinesChanged,
    #[error(transparent)]
    LostLine(LostLine),
    #[error("{0}; the script drops everything below its note on line {1}, so move this above it")]
    BelowLastNote(LostLine, usize),
    #[error(transparent)]
    LostChecks(#[from] Loss),
    #[error(
        "`%if` leaves out the RUN at line {line} here, and the update would change its {prefix} checks untried"
    )]
    UntriedBranch { line: u32, prefix: String },
    #[error(
        "the script wrote no checks for the RUN at line {0}; if RUN lines that share a prefix conflict, give each a prefix of its own"
    )]
    NoChecks(u32),
    #[error("it still fails with regenerated checks: {0}")]
    StillFails(String),
    #[error("it still fails after the update: {0}")]
    FailsAfterUpdate(String),
    #[error("it passed when it was run again, so there is nothing to update")]
    Flaky,
    #[error("RUN at line {0}: {1}")]
    Golden(u32, GoldenFault),
    #[error("{0} is also read by {1}, which would then fail")]
    BreaksOther(String, String),
    #[error("{0} was just updated for another test, whose output differs")]
    Contested(String),
    #[error("{0}: {1}")]
    OtherFile(String, FileError),
    #[error("a test updater of the config would leave {0} empty")]
    Emptied(String),
    #[error("lit could not run the config's test updaters: {0}")]
    UpdaterFailed(String),
    #[error("the run ended before the update did")]
    Stopped,
    #[error("{0}")]
    Panic(String),
    #[error("cannot {0}: {1:#}")]
    Io(&'static str, anyhow::Error),
}

/// Why the file that a `diff` compares with is not replaced.
#[derive(Debug, thiserror::Error)]
pub(super) enum GoldenFault {
    #[error(
        "cannot tell which file of the `diff` is the expected output; write the output to %t, or end the other's name in .expected"
    )]
    Ambiguous,
    #[error("the test also uses {0} as an input, which an update would lose")]
    IsInput(String),
    #[error("the output depends on what {0} holds, or differs from run to run")]
    ShapesOutput(String),
    #[error("the directory of {0} does not exist")]
    NoDirectory(String),
    #[error("`diff` compares directories, which are not updated")]
    Directories,
    #[error("`diff -I` ignores some lines, which an update would lose")]
    IgnoresLines,
    #[error("there is no output to take the place of {name}: {failure}")]
    NoOutput { name: String, failure: String },
    #[error("a command fails before the `diff`, so {name} is kept: {failure}")]
    FailsBeforeDiff { name: String, failure: String },
    #[error("{0} holds checks or lit's directives, which an update would lose")]
    HoldsDirectives(String),
    #[error("the output cannot be {0}, as it has a separator line or lacks a final newline")]
    NotASlice(String),
}

impl Refusal {
    pub fn not_a_mismatch(reason: Option<&Reason>) -> Self {
        Self::NotAMismatch(reason.map_or_else(String::new, |reason| reason.message.clone()))
    }

    /// For `map_err`. `action` follows "cannot".
    pub fn cannot<E: Into<anyhow::Error>>(action: &'static str) -> impl Fn(E) -> Self {
        move |error| Self::Io(action, error.into())
    }
}
