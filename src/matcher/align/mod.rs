//! Lays the directives of each failed block beside the input, going on past the first mismatch.
//!
//! This only explains a verdict that has already been given. Up to a block's first mismatch it
//! follows FileCheck; from there on it looks for the reading with the fewest differences.

mod likeness;
mod walk;
mod words;

use std::ops::Range;
use std::time::{Duration, Instant};

use super::check_file::CheckFile;
use super::scan::Kind;
use super::verdict::{Attempt, Verdict};
use walk::Walk;

/// The work is counted, so the result does not depend on the machine. This only stops patterns
/// whose single searches are slow.
const LONGEST: Duration = Duration::from_secs(5);

/// The directives between two labels, of which one failed.
pub(crate) struct AlignedBlock {
    /// The input line that the block's label matched.
    pub label: Option<Range<usize>>,
    pub steps: Vec<Step>,
    /// Whether the work allowed was enough to reach the block's end.
    pub is_complete: bool,
}

/// A directive, an input line, or one beside the other.
pub(crate) struct Step {
    pub fit: Fit,
    pub expected: Option<Expected>,
    pub actual: Option<Actual>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Matched,
    /// A line that no directive speaks of, near a mismatch.
    Context,
    /// The directive does not match the line that is most like it.
    Changed,
    /// No line is like the directive.
    Missing,
    /// A line that breaks a run of NEXT directives.
    Extra,
    /// The directive matches, but not where it has to.
    Moved,
    /// A NOT directive matches.
    Excluded,
}

pub(crate) struct Expected {
    /// An index into the check file's directives.
    pub directive: usize,
    /// The pattern, with the values of its variables.
    pub text: Vec<u8>,
    /// The words of `text` that differ.
    pub marks: Vec<Range<usize>>,
}

/// Spans index the input.
pub(crate) struct Actual {
    pub line: Range<usize>,
    pub marks: Vec<Range<usize>>,
}

impl Fit {
    pub fn is_mismatch(self) -> bool {
        !matches!(self, Self::Matched | Self::Context)
    }
}

impl CheckFile {
    /// One entry for each block that failed, in order.
    pub(crate) fn align(&self, verdict: &Verdict) -> Vec<AlignedBlock> {
        let deadline = Instant::now() + LONGEST;
        let is_late = || Instant::now() > deadline;
        let mut walk = Walk::new(self, verdict.input(), &is_late);
        let attempts = verdict.attempts.iter();
        let failures: Vec<&Attempt> = attempts.filter(|each| each.outcome.is_failure()).collect();
        let mut failures = failures.as_slice();

        let first = self.options.implicit_nots.len();
        let (mut next, mut start) = (first, 0);
        let mut aligned = Vec::new();
        for block in self.directives[first..].split_inclusive(|each| each.kind == Kind::Label) {
            let Some(failure) = failures.first() else {
                break;
            };
            let directives = next..next + block.len();
            let label = (next > first).then(|| next - 1);
            let Some(end) = walk.end_of_block(directives.end - 1, start) else {
                aligned.extend(failures.last().map(|last| walk.without_end(last, start)));
                break;
            };
            // An implicit NOT belongs to no block, so only the place of its search tells.
            let is_own = |attempt: &&&Attempt| {
                directives.contains(&attempt.directive)
                    || (attempt.directive < first && attempt.searched.end <= end)
            };
            let own = failures.iter().take_while(is_own).count();
            let failure = (own > 0).then_some(*failure);
            aligned.extend(walk.block(label, directives.clone(), start..end, failure));
            (next, start, failures) = (directives.end, end, &failures[own..]);
        }
        aligned
    }
}
