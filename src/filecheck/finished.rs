//! How a FileCheck call ended. Its output is rendered only when asked for.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::args::{Args, Dump};
use super::dump;
use super::mismatch::Mismatch;
use super::printer::{Coloring, Document, Printer, SourceDocuments};
use super::report::{Remarks, Report};
use crate::matcher::{CheckFile, Detail, Outcome, ParseError, ProblemClass, Verdict};

/// The exit code of a mismatch, and of a command line that cannot be parsed.
pub(super) const FAILED: u8 = 1;
/// The exit code when there is nothing usable to check, or to check with.
pub(super) const UNUSABLE: u8 = 2;

pub(crate) struct Finished {
    pub(super) args: Args,
    /// The check file, joined to the working directory.
    pub(super) check_path: PathBuf,
    pub(super) check_name: String,
    pub(super) input_name: String,
    pub(super) ending: Ending,
    /// The complaint about a file that was too large to read.
    pub(super) oversized: Option<String>,
}

pub(super) enum Ending {
    /// Help or the version, for stdout.
    Answered(&'static str),
    Refused {
        code: u8,
        message: String,
    },
    BadCheckFile(ParseError),
    BadInput {
        file: Box<CheckFile>,
        message: String,
    },
    Checked(Box<Checked>),
}

pub(super) struct Checked {
    file: CheckFile,
    verdict: Verdict,
    nearest: OnceLock<Vec<Option<usize>>>,
}

impl Checked {
    pub fn new(file: CheckFile, verdict: Verdict) -> Self {
        Self {
            file,
            verdict,
            nearest: OnceLock::new(),
        }
    }

    fn nearest(&self) -> &[Option<usize>] {
        let guess = |attempt| self.file.nearest_match(attempt, self.verdict.input());
        self.nearest
            .get_or_init(|| self.verdict.attempts.iter().map(guess).collect())
    }
}

impl Finished {
    pub fn exit_code(&self) -> u8 {
        match &self.ending {
            Ending::Answered(_) => 0,
            Ending::Refused { code, .. } => *code,
            Ending::BadCheckFile(error)
                if error
                    .problems
                    .iter()
                    .any(|problem| problem.class == ProblemClass::SurplusBracket) =>
            {
                FAILED
            }
            Ending::BadCheckFile(_) | Ending::BadInput { .. } => UNUSABLE,
            Ending::Checked(checked) if checked.verdict.passed() => 0,
            Ending::Checked(_) => FAILED,
        }
    }

    /// Why the call has no verdict that FileCheck would share, if it ran into a limit.
    pub fn limit_reached(&self) -> Option<&str> {
        let problems: Vec<_> = match &self.ending {
            Ending::BadCheckFile(error) => error.problems.iter().collect(),
            Ending::Checked(checked) => (checked.verdict.attempts.iter())
                .flat_map(|attempt| match &attempt.outcome {
                    Outcome::Invalid(problems) => &problems[..],
                    _ => &[],
                })
                .collect(),
            _ => Vec::new(),
        };
        let limit = problems.into_iter().find(|problem| problem.is_own_limit());
        limit
            .map(|problem| problem.message.as_str())
            .or(self.oversized.as_deref())
    }

    pub fn stdout(&self) -> &[u8] {
        match &self.ending {
            Ending::Answered(text) => text.as_bytes(),
            _ => b"",
        }
    }

    /// Appends what FileCheck would write to a stderr that is not a terminal.
    pub fn write_stderr(&self, out: &mut Vec<u8>) {
        self.render(out, Coloring::Plain);
    }

    /// Whether stderr says anything that [`Self::mismatches`] does not.
    pub fn wants_stderr(&self) -> bool {
        match &self.ending {
            Ending::Answered(_) => false,
            Ending::Refused { .. } | Ending::BadCheckFile(_) | Ending::BadInput { .. } => true,
            Ending::Checked(checked) => {
                self.args.detail() > Detail::Failures
                    || self.args.dump() == Dump::Always
                    || !checked.file.tolerated.is_empty()
            }
        }
    }

    /// Every failed directive, in the order reported.
    pub fn mismatches(&self) -> Vec<Mismatch> {
        let Some((file, verdict)) = self.checked() else {
            return Vec::new();
        };
        let failed = verdict
            .attempts
            .iter()
            .filter(|attempt| attempt.outcome.is_failure());
        failed.map(|attempt| Mismatch::new(file, attempt)).collect()
    }

    /// The directives and their verdict, if the call got that far.
    pub fn checked(&self) -> Option<(&CheckFile, &Verdict)> {
        match &self.ending {
            Ending::Checked(checked) => Some((&checked.file, &checked.verdict)),
            _ => None,
        }
    }

    /// The check file, joined to the working directory.
    pub fn check_path(&self) -> &Path {
        &self.check_path
    }

    /// The canonical input.
    pub fn input(&self) -> &[u8] {
        match &self.ending {
            Ending::Checked(checked) => checked.verdict.input(),
            _ => b"",
        }
    }

    /// `<stdin>`, or the path as given.
    pub fn input_name(&self) -> &str {
        &self.input_name
    }

    /// `fallback` applies unless `--color` was given.
    pub(super) fn render(&self, out: &mut Vec<u8>, fallback: Coloring) {
        let coloring = self.args.color.map_or(fallback, |on| {
            if on {
                Coloring::Colored
            } else {
                Coloring::Plain
            }
        });
        let printer = &mut Printer { out, coloring };
        match &self.ending {
            Ending::Answered(_) => {}
            Ending::Refused { message, .. } => printer.write(message),
            Ending::BadCheckFile(error) => {
                let sources = SourceDocuments::new(&self.check_name, &error.sources);
                error
                    .problems
                    .iter()
                    .for_each(|problem| printer.problem(&sources, problem));
            }
            Ending::BadInput { file, message } => {
                let sources = SourceDocuments::new(&self.check_name, &file.sources);
                file.tolerated
                    .iter()
                    .for_each(|problem| printer.problem(&sources, problem));
                printer.write(format!("{message}\n"));
            }
            Ending::Checked(checked) => self.render_check(printer, checked),
        }
    }

    fn render_check(&self, printer: &mut Printer, checked: &Checked) {
        let report = Report {
            file: &checked.file,
            attempts: &checked.verdict.attempts,
            nearest: checked.nearest(),
            sources: SourceDocuments::new(&self.check_name, &checked.file.sources),
            input: Document::new(self.input_name(), self.input()),
            detail: self.args.detail(),
        };
        checked
            .file
            .tolerated
            .iter()
            .for_each(|problem| printer.problem(&report.sources, problem));
        let when = self.args.dump();
        report.print_messages(
            printer,
            if when == Dump::Never {
                Remarks::Printed
            } else {
                Remarks::Omitted
            },
        );
        if when == Dump::Always || (when == Dump::Fail && !checked.verdict.passed()) {
            dump::print(printer, &report, &self.args);
        }
    }
}
