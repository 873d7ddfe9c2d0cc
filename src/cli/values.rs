//! Parsers for the values of flags.

use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use fancy_regex::{Regex, RegexBuilder};

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or("expected a number of seconds, 0 or more")
}

pub(super) fn regex(text: &str) -> Result<Regex, String> {
    Regex::new(text).map_err(|error| bad_regex(text, &error))
}

/// lit's name filters ignore case.
pub(super) fn name_regex(text: &str) -> Result<Regex, String> {
    RegexBuilder::new(text)
        .case_insensitive(true)
        .build()
        .map_err(|error| bad_regex(text, &error))
}

fn bad_regex(text: &str, error: &fancy_regex::Error) -> String {
    match text.starts_with('*') {
        true => "this is a regex, not a glob; write `.*` for `*`".into(),
        false => {
            format!("{error}; put a backslash before a special character that is meant as text")
        }
    }
}

/// For the `NonZero` types, whose own message speaks of Rust.
pub(super) fn positive<T: FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse()
        .map_err(|_| "expected a whole number, 1 or more")
}

/// A number of tests, or `all`.
pub(super) fn count_or_all(text: &str) -> Result<usize, &'static str> {
    match text.parse() {
        _ if text.eq_ignore_ascii_case("all") => Ok(usize::MAX),
        Ok(count @ 1..) => Ok(count),
        _ => Err("expected `all` or a number, 1 or more"),
    }
}

/// `-j`, or else the number of usable cores.
pub(super) fn workers(given: Option<NonZeroUsize>) -> usize {
    let cores = || std::thread::available_parallelism().ok();
    given.or_else(cores).map_or(1, NonZeroUsize::get)
}
