//! Says why a RUN line failed, while the tools' output is still at hand. It never changes
//! whether the line failed.

mod mismatch;
mod trouble;

use std::fmt::Write;

use serde::{Deserialize, Serialize};

pub(crate) use crate::outcome::FailureKind;
use crate::outcome::{Code, Reason};
use crate::plan::{Line, Test};
use crate::process::Status;
use crate::shell::{Executed, Fault, Outcome};
use crate::text::{self, Excerpt};

/// The most that is kept of one line's account.
const MAX_OUTPUT: usize = 32 << 10;

/// What is kept of a line that ran.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Account {
    pub failure: Option<Failure>,
    /// Printable text.
    pub output: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub kind: FailureKind,
    /// What it makes of the test: FAIL or UNRESOLVED.
    pub code: Code,
    pub reason: Reason,
    /// The prefixes whose directives failed.
    pub prefixes: Vec<String>,
}

impl Account {
    /// For a line that litrun could not run at all.
    pub fn unresolved(message: &str, test: &Test, line: &Line) -> Self {
        Self::failing(
            FailureKind::ShellFault,
            Code::Unresolved,
            message,
            test,
            line,
        )
    }

    /// A failure that is the RUN line's own, not a directive's.
    fn failing(kind: FailureKind, code: Code, message: &str, test: &Test, line: &Line) -> Self {
        let reason = Reason::new(message).at(&test.file.source(), line.place.first);
        let output = format!("error: {}\n", reason.message);
        Self {
            failure: Some(Failure {
                kind,
                code,
                reason,
                prefixes: Vec::new(),
            }),
            output,
        }
    }
}

pub(crate) fn account(outcome: &Outcome, test: &Test, line: &Line) -> Account {
    let mut account = match &outcome.end {
        Ok(status) if status.success() => Account::default(),
        Err(Fault::Stopped | Fault::Bypassed) => Account::default(),
        Err(Fault::Broken(message)) => Account::unresolved(message, test, line),
        Err(fault) => {
            let kind = match fault {
                Fault::NotFound { .. } => FailureKind::MissingTool,
                Fault::Flood { .. } => FailureKind::OutputLimit,
                _ => FailureKind::ShellFault,
            };
            Account::failing(kind, Code::Fail, &trouble::of_shell(fault), test, line)
        }
        Ok(_) => of_pipeline(
            outcome.pipelines.last().map_or(&[], Vec::as_slice),
            test,
            line,
        ),
    };
    for command in outcome.pipelines.iter().flatten() {
        let mut add = |stream, excerpt| add_stream(&mut account.output, command, stream, excerpt);
        add("stdout", &command.stdout);
        add("stderr", &command.stderr);
        if command.failed {
            add("redirected stderr", &command.diverted);
        }
    }
    account.output = text::clip(&account.output, MAX_OUTPUT);
    account
}

/// The first command that failed is the cause: when llc fails, FileCheck only fails after it.
fn of_pipeline(commands: &[Executed], test: &Test, line: &Line) -> Account {
    let Some(culprit) = commands.iter().find(|command| command.failed) else {
        return Account::failing(
            FailureKind::ShellFault,
            Code::Fail,
            "the command failed",
            test,
            line,
        );
    };
    let kind = match culprit.status {
        Some(Status::Exited(2)) if trouble::program(culprit).starts_with("FileCheck") => {
            FailureKind::CheckError
        }
        Some(Status::Exited(_)) => FailureKind::ToolError,
        _ => FailureKind::Crash,
    };
    mismatch::account(culprit, test, line).unwrap_or_else(|| {
        Account::failing(kind, Code::Fail, &trouble::of_command(culprit), test, line)
    })
}

/// Every line is marked, so that a tool's text cannot pass for litrun's.
fn add_stream(output: &mut String, command: &Executed, stream: &str, excerpt: &Excerpt) {
    if !excerpt.is_empty() {
        let _ = writeln!(output, "{stream} of {}:", trouble::program(command));
        for line in excerpt.to_text().lines() {
            let _ = writeln!(output, "  | {line}");
        }
    }
}
