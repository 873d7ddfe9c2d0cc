//! Accounts for directives that failed: each with its place, and the output around it.

use std::ops::Range;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use bstr::ByteSlice;
use regex::Regex;

use super::{Account, Failure, FailureKind};
use crate::filecheck::{Finished, Mismatch};
use crate::outcome::{Code, Reason};
use crate::plan::{Line, Test};
use crate::shell::Executed;
use crate::text;

const MAX_SHOWN: usize = 3;
const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 5;
const MAX_LINE: usize = 240;

/// `None` unless the command is a FileCheck that failed on a directive.
pub(super) fn account(command: &Executed, test: &Test, line: &Line) -> Option<Account> {
    match &command.check {
        Some(check) => built_in(check, test, line),
        None if command.may_run_filecheck() => external(command, test, line),
        None => None,
    }
}

fn built_in(check: &Finished, test: &Test, line: &Line) -> Option<Account> {
    let mismatches = check.mismatches();
    let first = mismatches.first()?;
    let pattern = text::printable(
        first
            .source_line
            .get(first.pattern.clone())
            .unwrap_or_default(),
    );
    let reason = Reason::new(format!("{}: {}: {pattern}", first.directive, first.message));
    let reason = match first.line {
        Some(number) => reason.at(&first.file, number),
        None => reason.at(&test.file.source(), line.place.first),
    };
    let mut output: String = mismatches
        .iter()
        .take(MAX_SHOWN)
        .map(|mismatch| render(mismatch, check))
        .collect();
    if let Some(more @ 1..) = mismatches.len().checked_sub(MAX_SHOWN) {
        output += &format!("and {}\n", text::count(more, "more failed directive"));
    }
    let has_failed = |prefix: &&String| {
        mismatches
            .iter()
            .any(|mismatch| mismatch.prefix.as_ref() == Some(prefix))
    };
    let prefixes = line.prefixes.iter().filter(has_failed).cloned().collect();
    Some(Account {
        failure: Some(Failure {
            kind: FailureKind::Mismatch,
            code: Code::Fail,
            reason,
            prefixes,
        }),
        output,
    })
}

/// Reads what can be read from the diagnostics of a real FileCheck.
fn external(command: &Executed, test: &Test, line: &Line) -> Option<Account> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(.+?):([0-9]+):[0-9]+: error: (([A-Za-z0-9_-]+)(\{LITERAL\})?: .*)")
            .expect("the pattern is valid")
    });
    let said = command.stderr.to_text() + &command.diverted.to_text();
    let errors: Vec<_> = ERROR.captures_iter(&said).collect();
    let first = errors.first()?;
    let reason = Reason::new(&first[3]).at(
        &test.file.working_directory().join(&first[1]),
        first[2].parse().ok()?,
    );
    let owner = |directive: &str| {
        let owns = |prefix: &&String| {
            directive
                .strip_prefix(*prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
        };
        line.prefixes
            .iter()
            .filter(owns)
            .max_by_key(|prefix| prefix.len())
    };
    let has_failed = |prefix: &&String| errors.iter().any(|error| owner(&error[4]) == Some(prefix));
    let prefixes = line.prefixes.iter().filter(has_failed).cloned().collect();
    Some(Account {
        failure: Some(Failure {
            kind: FailureKind::Mismatch,
            code: Code::Fail,
            reason,
            prefixes,
        }),
        output: String::new(),
    })
}

fn render(mismatch: &Mismatch, check: &Finished) -> String {
    let directive = Window::around(&mismatch.source_line, mismatch.pattern.clone(), 0, 0);
    let file = mismatch
        .line
        .map_or("the command line".into(), |_| text::name(&mismatch.file));
    let (place, label) = match (&mismatch.found, mismatch.nearest) {
        (Some(found), _) => (found.clone(), "found here"),
        (None, Some(nearest)) => (nearest..nearest, "the nearest match"),
        (None, None) => (
            mismatch.searched.start..mismatch.searched.start,
            "the search began here",
        ),
    };
    let input = Window::around(check.input(), place, LINES_BEFORE, LINES_AFTER);
    let title = text::printable(format!("{}: {}", mismatch.directive, mismatch.message).as_bytes());
    let notes = mismatch.notes.iter().take(10).map(|note| {
        Level::NOTE.message(text::first_line(
            &text::printable(note.as_bytes()),
            MAX_LINE,
        ))
    });
    let report = Level::ERROR
        .primary_title(title)
        .element(
            Snippet::source(&directive.text)
                .path(file)
                .line_start(mismatch.line.unwrap_or(1) as usize)
                .annotation(AnnotationKind::Primary.span(directive.mark.clone())),
        )
        .element(
            Snippet::source(&input.text)
                .path(text::name(check.input_name()))
                .line_start(input.first_line)
                .fold(false)
                .annotation(
                    AnnotationKind::Context
                        .span(input.mark.clone())
                        .label(label),
                ),
        )
        .elements(notes);
    Renderer::plain()
        .term_width(MAX_LINE + 20)
        .render(&[report])
        + "\n"
}

/// Some printable lines of a text, with a marked part of one of them.
struct Window {
    text: String,
    first_line: usize,
    mark: Range<usize>,
}

impl Window {
    fn around(bytes: &[u8], place: Range<usize>, before: usize, after: usize) -> Self {
        let show = |line: &[u8]| text::printable(&line[..line.len().min(MAX_LINE)]);
        let (head, tail) = bytes.split_at(place.start.min(bytes.len()));
        let mut above = head.rsplit_str("\n");
        let mut below = tail.split_str("\n");
        let (left, rest) = (
            above.next().unwrap_or_default(),
            below.next().unwrap_or_default(),
        );
        let (marked, right) = rest.split_at(place.len().min(rest.len()));

        let above: Vec<_> = above.take(before).collect();
        let mut text: String = above.iter().rev().map(|line| show(line) + "\n").collect();
        text += &show(&left[left.len().saturating_sub(MAX_LINE)..]);
        let start = text.len();
        text += &show(marked);
        let mark = start..text.len();
        text += &show(right);
        text.extend(below.take(after).map(|line| format!("\n{}", show(line))));
        Self {
            text,
            first_line: memchr::memchr_iter(b'\n', head).count() + 1 - above.len(),
            mark,
        }
    }
}
