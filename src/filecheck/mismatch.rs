//! Failed directives as self-contained data, for the runner's own reports.

use crate::matcher::{Attempt, CheckFile, Outcome};

#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    /// `None` for `--implicit-check-not`.
    pub prefix: Option<String>,
    /// Such as `SI-NEXT` or `IMPLICIT-CHECK-NOT`.
    pub directive: String,
    /// 1-based; `None` for a pattern of the command line.
    pub line: Option<u32>,
    /// As it is written.
    pub pattern: Vec<u8>,
    pub message: String,
    /// Whether the pattern could not be searched for, as when a variable has no value.
    pub is_invalid: bool,
}

impl Mismatch {
    pub(super) fn new(file: &CheckFile, attempt: &Attempt) -> Self {
        let directive = &file.directives[attempt.directive];
        Self {
            prefix: file.prefix_of(directive),
            directive: file.name_of(directive),
            line: directive.line.and_then(|line| line.try_into().ok()),
            pattern: file.sources.text()[directive.text.clone()].to_vec(),
            message: attempt.message(file),
            is_invalid: matches!(attempt.outcome, Outcome::Invalid(_)),
        }
    }
}
