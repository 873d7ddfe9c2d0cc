//! A test's log: the text that the console, JUnit and the JSON results show for it.

use std::fmt::Write;

use crate::outcome::{Code, RunCode, RunResult, TestResult};
use crate::target::Target;
use crate::text;

const MAX_LOG: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    FailedLines,
    AllLines,
}

pub(super) fn of_test(test: &TestResult, scope: Scope) -> String {
    let mut log = String::new();
    for (index, attempt) in test.earlier_attempts.iter().enumerate() {
        let _ = write!(
            log,
            "# Attempt {}\n{}",
            index + 1,
            of_runs(&attempt.runs, Scope::FailedLines)
        );
    }
    if !test.earlier_attempts.is_empty() {
        let _ = writeln!(
            log,
            "# Last attempt: {}",
            if test.code == Code::FlakyPass {
                "passed"
            } else {
                "failed"
            }
        );
    }
    if let Some(lit) = &test.from_lit {
        let _ = write!(log, "# lit ran this test, as {}\n{}", lit.because, lit.log);
    }
    log += &of_runs(&test.runs, scope);
    if let Some(reason) = test
        .reason
        .as_ref()
        .filter(|_| !test.runs.iter().any(|run| run.code.is_failure()))
    {
        let place = reason
            .location
            .as_ref()
            .map(|at| format!("{}:{}: ", at.file, at.line));
        let _ = writeln!(log, "{}{}", place.unwrap_or_default(), reason.message);
    }
    log.extend(test.update.iter().map(|update| format!("{update}\n")));
    for warning in &test.warnings {
        let _ = writeln!(log, "warning: {warning}");
    }
    text::clip(&log, MAX_LOG)
}

pub(super) fn of_runs(runs: &[RunResult], scope: Scope) -> String {
    runs.iter()
        .filter(|run| scope == Scope::AllLines || run.code.is_failure())
        .map(of_run)
        .collect()
}

pub(super) fn of_run(run: &RunResult) -> String {
    let mut log = format!(
        "# RUN: at line {}{}: {}\n",
        run.line,
        subject(run),
        Code::from(run.code)
    );
    if super::cache::is_replayed(run) {
        log += "# replayed from the cache\n";
    }
    if !run.command.is_empty() {
        let _ = writeln!(log, "{}", run.command);
    }
    if let Some(reason) = run.reason.as_ref().filter(|_| run.code != RunCode::Fail) {
        let _ = writeln!(log, "# {}", reason.message);
    }
    log + &run.output
}

/// What a line tests, as in ` [amdgcn/gfx600; GCN, SI]`.
pub(super) fn subject(run: &RunResult) -> String {
    let parts = [run.target.row(), run.prefixes.join(", ")];
    let parts: Vec<_> = parts
        .into_iter()
        .filter(|part| !part.is_empty() && part != Target::NONE)
        .collect();
    if parts.is_empty() {
        String::new()
    } else {
        format!(" [{}]", parts.join("; "))
    }
}
