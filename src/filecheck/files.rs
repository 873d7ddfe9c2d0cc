//! Reads the check file, the input and `@file` arguments.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

/// A command line that reads more `@file`s than this has one that names itself.
const MAX_RESPONSE_FILES: usize = 1000;

pub(super) struct Files<'a> {
    pub cwd: &'a Path,
    pub stdin: Stdin,
    pub size_limit: u64,
}

pub(super) enum Stdin {
    /// The process's own, read only when it is needed.
    Inherited,
    Given(Vec<u8>),
}

impl Files<'_> {
    pub fn read(&mut self, path: &Path) -> io::Result<Vec<u8>> {
        if ["-", "/dev/stdin", "/dev/fd/0"]
            .iter()
            .any(|name| path == Path::new(name))
        {
            return match &mut self.stdin {
                Stdin::Given(bytes) => Ok(std::mem::take(bytes)),
                Stdin::Inherited => self.read_limited(io::stdin().lock(), 1 << 16),
            };
        }
        if path.as_os_str().is_empty() {
            return Err(rustix::io::Errno::NOENT.into());
        }
        let file = File::open(self.cwd.join(path))?;
        let size = file.metadata()?.len();
        self.read_limited(file, size)
    }

    /// The words of `FILECHECK_OPTS` and then `args`, each `@file` replaced by the words in it.
    pub fn command_line(
        &mut self,
        env_options: Option<&OsStr>,
        args: &[OsString],
    ) -> Result<Vec<OsString>, String> {
        let mut pending = split_words(env_options.unwrap_or_default().as_bytes());
        pending.extend_from_slice(args);
        pending.reverse();
        let mut words = Vec::new();
        let mut files_read = 0;
        while let Some(word) = pending.pop() {
            let path = word
                .as_bytes()
                .strip_prefix(b"@")
                .map(|name| Path::new(OsStr::from_bytes(name)));
            match path.map(|path| (path, self.read(path))) {
                Some((path, Ok(_))) if files_read == MAX_RESPONSE_FILES => {
                    return Err(format!("recursive expansion of: '{}'", path.display()));
                }
                Some((_, Ok(text))) => {
                    files_read += 1;
                    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
                    pending.extend(split_words(text).into_iter().rev());
                }
                Some((path, Err(error))) if error.kind() != ErrorKind::NotFound => {
                    return Err(format!(
                        "cannot open file '{}': {}",
                        path.display(),
                        describe(&error)
                    ));
                }
                _ => words.push(word),
            }
        }
        Ok(words)
    }

    fn read_limited(&self, reader: impl Read, expected: u64) -> io::Result<Vec<u8>> {
        let too_large = || {
            io::Error::other(format!(
                "it is larger than the limit of {} bytes",
                self.size_limit
            ))
        };
        if expected > self.size_limit {
            return Err(too_large());
        }
        // The spare room is for the patterns of the command line, which are appended to a check file.
        let mut bytes = Vec::with_capacity(expected as usize + 1024);
        reader
            .take(self.size_limit.saturating_add(1))
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > self.size_limit {
            Err(too_large())
        } else {
            Ok(bytes)
        }
    }
}

/// The error's text without Rust's `(os error N)`, since tests match on it.
pub(super) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error")
        .next()
        .unwrap_or_default()
        .to_owned()
}

/// Splits at whitespace. Unlike in a shell, `#` is ordinary and a backslash escapes in any quotes.
fn split_words(text: &[u8]) -> Vec<OsString> {
    let mut words = vec![Vec::new()];
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(Vec::new()),
            (b'\'' | b'"', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {
                let byte = if byte == b'\\' {
                    bytes.next().unwrap_or(byte)
                } else {
                    byte
                };
                words
                    .last_mut()
                    .into_iter()
                    .for_each(|word| word.push(byte));
            }
        }
    }
    words
        .into_iter()
        .filter(|word| !word.is_empty())
        .map(OsString::from_vec)
        .collect()
}
