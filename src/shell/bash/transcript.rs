//! Splits what bash prints into the output of each line, without bash's trace.

use bstr::ByteSlice;

use crate::text::Excerpt;

/// Begins both a mark and a line of the trace. bash repeats it for each level of nesting.
const ESCAPE: u8 = 0o37;
pub(super) const ESCAPE_SPELLING: &str = r"\037";
pub(super) const TRACE: &str = "+ ";

pub(super) struct Transcript {
    unread: Vec<u8>,
    /// What follows the escape between two lines.
    mark: Vec<u8>,
    rewordings: Vec<Rewording>,
    in_trace: bool,
}

/// A change that makes bash's messages read better.
pub(super) struct Rewording {
    pub from: Vec<u8>,
    pub to: &'static str,
}

impl Transcript {
    pub fn new(mark: &str, rewordings: Vec<Rewording>) -> Self {
        Self {
            unread: Vec::new(),
            mark: format!("{mark}\n").into(),
            rewordings,
            in_trace: false,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// Moves the current line's output to `output`, and says whether the line has ended.
    pub fn read_line(&mut self, output: &mut Excerpt) -> bool {
        let mut rest = self.unread.as_slice();
        let mut text = Vec::new();
        let has_ended = loop {
            if self.in_trace {
                let end = rest.split_once_str("\n");
                (self.in_trace, rest) = (end.is_none(), end.unwrap_or_default().1);
            }
            let (before, escaped) = rest.split_at(rest.find_byte(ESCAPE).unwrap_or(rest.len()));
            text.extend_from_slice(before);
            rest = escaped;
            let [_, after @ ..] = escaped else {
                break false;
            };
            let is_incomplete = |word: &[u8]| word.starts_with(after);
            if let Some(next) = after.strip_prefix(self.mark.as_slice()) {
                rest = next;
                break true;
            } else if after.starts_with(TRACE.as_bytes()) {
                self.in_trace = true;
            } else if is_incomplete(&self.mark) || is_incomplete(TRACE.as_bytes()) {
                break false;
            } else if !after.starts_with(&[ESCAPE]) {
                text.push(ESCAPE);
            }
            rest = after;
        };
        for Rewording { from, to } in &self.rewordings {
            text = text.replace(from, to);
        }
        output.push(&text);
        self.unread.drain(..self.unread.len() - rest.len());
        has_ended
    }

    /// Moves what is left to `output`, when nothing more will come.
    pub fn flush(&mut self, output: &mut Excerpt) {
        while self.read_line(output) {}
        output.push(&std::mem::take(&mut self.unread));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_told_apart_wherever_the_reads_divide_them() {
        let stream = b"\x1f+ echo a\na\x1fb\x1fM\n\x1f\x1f+ x\nc\n\x1fM\nd\x1f";
        for size in 1..=stream.len() {
            let mut transcript = Transcript::new("M", Vec::new());
            let mut lines = vec![Excerpt::default()];
            for chunk in stream.chunks(size) {
                transcript.push(chunk);
                while transcript.read_line(lines.last_mut().unwrap()) {
                    lines.push(Excerpt::default());
                }
            }
            transcript.flush(lines.last_mut().unwrap());
            let lines: Vec<_> = lines.iter().map(Excerpt::to_text).collect();
            assert_eq!(lines, [r"a\x1fb", "c\n", r"d\x1f"], "{size}");
        }
    }
}
