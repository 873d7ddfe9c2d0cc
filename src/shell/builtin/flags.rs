//! Splits a builtin's arguments into flags and operands.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The flags that a builtin takes.
pub(super) struct Accepted {
    /// Letters that stand alone or in a cluster such as `-rf`.
    pub switches: &'static str,
    /// Letters that take a value.
    pub valued: &'static str,
    /// Long names, each with the letter that it is reported as.
    pub long: &'static [(&'static str, u8)],
}

#[derive(Default)]
pub(super) struct Arguments<'a> {
    flags: Vec<(u8, &'a OsStr)>,
    pub operands: Vec<&'a OsStr>,
}

impl<'a> Arguments<'a> {
    pub fn parse(command: &str, accepted: &Accepted, args: &'a [OsString]) -> Result<Self, String> {
        let mut parsed = Self::default();
        let mut args = args.iter().map(OsString::as_os_str);
        while let Some(arg) = args.next() {
            let unsupported = || {
                format!(
                    "the built-in `{command}` does not support `{}`",
                    arg.display()
                )
            };
            let mut letters = match arg.as_bytes() {
                b"--" => break,
                [b'-', b'-', name @ ..] => {
                    let long = accepted
                        .long
                        .iter()
                        .find(|(long, _)| long.as_bytes() == name);
                    parsed
                        .flags
                        .push((long.ok_or_else(unsupported)?.1, OsStr::new("")));
                    continue;
                }
                [b'-', letters @ ..] if !letters.is_empty() => letters,
                _ => {
                    parsed.operands.push(arg);
                    continue;
                }
            };
            while let [letter, rest @ ..] = letters {
                if accepted.valued.as_bytes().contains(letter) {
                    let value = if rest.is_empty() {
                        args.next()
                    } else {
                        Some(OsStr::from_bytes(rest))
                    };
                    let missing = || format!("`{command} {}` needs a value", arg.display());
                    parsed.flags.push((*letter, value.ok_or_else(missing)?));
                    break;
                } else if !accepted.switches.as_bytes().contains(letter) {
                    return Err(unsupported());
                }
                parsed.flags.push((*letter, OsStr::new("")));
                letters = rest;
            }
        }
        parsed.operands.extend(args);
        Ok(parsed)
    }

    pub fn has(&self, letter: u8) -> bool {
        self.value(letter).is_some()
    }

    pub fn value(&self, letter: u8) -> Option<&'a OsStr> {
        self.flags
            .iter()
            .rfind(|(flag, _)| *flag == letter)
            .map(|&(_, value)| value)
    }
}
