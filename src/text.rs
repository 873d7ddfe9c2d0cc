//! Keeps users' text short enough to store and safe to show.

use std::fmt::Write;

use bstr::ByteSlice;

/// The head and tail of a stream of any length.
#[derive(Default)]
pub(crate) struct Excerpt {
    head: Vec<u8>,
    tail: Vec<u8>,
    total: u64,
}

impl Excerpt {
    /// How much is kept of each end.
    const KEPT: usize = 5 << 10;

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, tail) = bytes.split_at(bytes.len().min(Self::KEPT - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail
            .extend_from_slice(&tail[tail.len().saturating_sub(Self::KEPT)..]);
        self.tail
            .drain(..self.tail.len().saturating_sub(Self::KEPT));
    }

    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// The kept text, printable, with a note where the middle is missing.
    pub fn to_text(&self) -> String {
        match self.total - (self.head.len() + self.tail.len()) as u64 {
            0 => printable(&[&self.head[..], &self.tail].concat()),
            missing => join_ends(&printable(&self.head), missing, &printable(&self.tail)),
        }
    }
}

impl std::io::Write for Excerpt {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Text for a terminal or a report: colour codes are dropped, and other control characters,
/// bytes that are not UTF-8 and characters that XML forbids are spelled out.
pub(crate) fn printable(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        let mut rest = chunk.valid();
        loop {
            let plain = (rest.bytes()).take_while(|byte| matches!(byte, b' '..=b'~'));
            let (plain, after) = rest.split_at(plain.count());
            text.push_str(plain);
            let Some(c) = after.chars().next() else { break };
            rest = &after[c.len_utf8()..];
            match c {
                '\n' | '\t' => text.push(c),
                '\r' if rest.starts_with('\n') => {}
                '\x1b' if skip_colour_code(&mut rest) => {}
                '\u{80}'..='\u{9f}' | '\u{fffe}' | '\u{ffff}' => text.extend(c.escape_unicode()),
                _ if c.is_control() => drop(write!(text, "\\x{:02x}", u32::from(c))),
                _ => text.push(c),
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// A name or path as printable text on one line.
pub(crate) fn name(name: impl AsRef<std::ffi::OsStr>) -> String {
    let bytes = name.as_ref().as_encoded_bytes();
    if !bytes.iter().any(u8::is_ascii_control) {
        return printable(bytes);
    }
    printable(
        &bytes
            .replace("\n", r"\n")
            .replace("\t", r"\t")
            .replace("\x1b", r"\x1b"),
    )
}

/// `text` cut to about `limit` bytes by leaving out its middle.
pub(crate) fn clip(text: &str, limit: usize) -> String {
    clip_marked(text, limit, "")
}

/// Like [`clip`], with `mark` before the line that the cut ends in.
pub(crate) fn clip_marked(text: &str, limit: usize, mark: &str) -> String {
    if text.len() <= limit {
        return text.into();
    }
    let boundary = |at| (0..=at).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0);
    let (head, tail) = (boundary(limit / 2), boundary(text.len() - limit / 2));
    join_ends(
        &text[..head],
        (tail - head) as u64,
        &format!("{mark}{}", &text[tail..]),
    )
}

/// The first line of `text`, cut to `limit` characters.
pub(crate) fn first_line(text: &str, limit: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}...", &line[..cut]),
        None => line.into(),
    }
}

/// "1 test", "2 tests".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b, and 3 more", if `most` is 2.
pub(crate) fn list(items: impl IntoIterator<Item: std::fmt::Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<_> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("and {more} more"));
    }
    shown.join(", ")
}

/// What to tell the user about a caught panic.
pub(crate) fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(panic.downcast_ref::<&str>().copied());
    format!(
        "internal error in litrun, please report it: {}",
        text.unwrap_or("panic")
    )
}

fn join_ends(head: &str, missing: u64, tail: &str) -> String {
    format!("{head}\n[... {missing} bytes omitted ...]\n{tail}")
}

/// Steps over the `[31m` that follows an escape character.
fn skip_colour_code(text: &mut &str) -> bool {
    let is_parameter = |c: char| c.is_ascii_digit() || c == ';';
    let rest = text
        .strip_prefix('[')
        .map(|rest| rest.trim_start_matches(is_parameter));
    rest.and_then(|rest| rest.strip_prefix('m'))
        .map(|rest| *text = rest)
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends_and_counts_the_middle() {
        let mut excerpt = Excerpt::default();
        excerpt.push(b"first");
        (0..1000).for_each(|_| excerpt.push(&[b'x'; 100]));
        excerpt.push(b"last");
        let text = excerpt.to_text();
        assert!(text.starts_with("first") && text.ends_with("last"));
        assert!(text.contains("[... 89769 bytes omitted ...]"), "{text}");
    }

    #[test]
    fn unprintable_bytes_are_spelled_out_and_colours_dropped() {
        let bytes = b"\x1b[1;31mred\x1b[0m\0\x1b[2J\xff\xef\xbf\xbf\r\n\ra\t\xc3\xa9";
        assert_eq!(
            printable(bytes),
            "red\\x00\\x1b[2J\\xff\\u{ffff}\n\\x0da\t\u{e9}"
        );
    }

    #[test]
    fn clipping_respects_character_boundaries() {
        assert_eq!(clip("ééééé", 6), "é\n[... 4 bytes omitted ...]\néé");
    }
}
