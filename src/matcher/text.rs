//! Canonical text and the lines in it.

use std::ops::Range;

use super::cursor::is_blank;
use super::options::Options;

/// The start of every line of a text, so that each lookup is a binary search.
#[derive(Debug)]
pub(crate) struct LineIndex {
    starts: Vec<usize>,
}

impl LineIndex {
    pub fn new(text: &[u8]) -> Self {
        let after_breaks = memchr::memchr_iter(b'\n', text).map(|at| at + 1);
        Self {
            starts: std::iter::once(0).chain(after_breaks).collect(),
        }
    }

    /// The 1-based number of the line that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset)
    }

    /// Where the 1-based `line` starts, if the text has that many.
    pub fn start_of(&self, line: usize) -> Option<usize> {
        self.starts.get(line.checked_sub(1)?).copied()
    }
}

/// The line around `offset`, without its end. A lone CR ends a line too.
pub(crate) fn line_around(text: &[u8], offset: usize) -> Range<usize> {
    let start = memchr::memrchr2(b'\n', b'\r', &text[..offset]).map_or(0, |at| at + 1);
    start..line_end(text, offset)
}

pub(super) fn line_end(text: &[u8], offset: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[offset..]).map_or(text.len(), |at| offset + at)
}

/// Where the line after the first break in `span` starts. CR LF and LF CR are one break each.
pub(super) fn after_line_break(text: &[u8], span: Range<usize>) -> Option<usize> {
    let rest = &text[span.clone()];
    let at = memchr::memchr2(b'\n', b'\r', rest)?;
    let paired = matches!(rest[at..], [b'\n', b'\r', ..] | [b'\r', b'\n', ..]);
    Some(span.start + at + 1 + usize::from(paired))
}

/// Turns CR LF into LF and, unless whitespace is strict, each run of blanks into one space.
pub(super) fn canonicalize(mut text: Vec<u8>, options: &Options) -> Vec<u8> {
    if memchr::memchr(b'\r', &text).is_some() {
        text = bstr::ByteSlice::replace(text.as_slice(), "\r\n", "\n");
    }
    if !options.strict_whitespace {
        squeeze_blanks(&mut text);
    }
    text
}

fn squeeze_blanks(text: &mut Vec<u8>) {
    let bytes = text.as_mut_slice();
    let mut kept = 0;
    let mut after_blank = false;
    // Blanks are too frequent to branch on: always write, and advance only when the byte stays.
    for at in 0..bytes.len() {
        let byte = bytes[at];
        let blank = is_blank(byte);
        bytes[kept] = if blank { b' ' } else { byte };
        kept += usize::from(!(blank & after_blank));
        after_blank = blank;
    }
    text.truncate(kept);
}
