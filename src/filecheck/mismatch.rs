//! Failed directives as self-contained data, for the runner's own reports.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::report::substitution_note;
use crate::matcher::{Attempt, CheckFile, line_around};

#[derive(Clone, Debug)]
pub(crate) struct Mismatch {
    /// `None` for `--implicit-check-not`.
    pub prefix: Option<String>,
    /// Such as `SI-NEXT` or `IMPLICIT-CHECK-NOT`.
    pub directive: String,
    /// The check file, joined to the working directory.
    pub file: PathBuf,
    /// 1-based; `None` for a pattern of the command line.
    pub line: Option<u32>,
    /// That line of the canonical check file, or the option that gave the pattern.
    pub source_line: Vec<u8>,
    /// The pattern's place in `source_line`.
    pub pattern: Range<usize>,
    pub message: String,
    /// The values of the pattern's variables.
    pub notes: Vec<String>,
    /// The part of the input that was searched.
    pub searched: Range<usize>,
    /// The excluded or misplaced match.
    pub found: Option<Range<usize>>,
    /// The possible intended match.
    pub nearest: Option<usize>,
}

impl Mismatch {
    pub(super) fn new(
        file: &CheckFile,
        path: &Path,
        attempt: &Attempt,
        nearest: Option<usize>,
    ) -> Self {
        let directive = &file.directives[attempt.directive];
        let source = file.sources.text();
        let around = match directive.line {
            Some(_) => line_around(source, directive.text.start),
            None => file.sources.part_at(directive.text.start).1,
        };
        Self {
            prefix: file.prefix_of(directive),
            directive: file.name_of(directive),
            file: path.to_owned(),
            line: directive.line.and_then(|line| line.try_into().ok()),
            pattern: directive.text.start - around.start..directive.text.end - around.start,
            source_line: source[around].to_vec(),
            message: attempt.message(file),
            notes: attempt
                .substitutions
                .iter()
                .map(|substitution| substitution_note(file, substitution))
                .collect(),
            searched: attempt.searched.clone(),
            found: attempt.found.clone(),
            nearest,
        }
    }
}
