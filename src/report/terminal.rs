//! litrun's own stdout and stderr. A reader that has gone away is not an error worth a message.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use anstyle::{AnsiColor, Style};

use super::github;
use crate::outcome::Code;

pub(super) const BOLD: Style = Style::new().bold();

/// Stdout, with styles kept only where they are wanted.
#[derive(Default)]
pub(crate) struct Terminal {
    error: Option<io::Error>,
}

impl Terminal {
    pub fn print(&mut self, text: &str) {
        self.print_verbatim(&github::disarm(text));
    }

    /// Whether stdout has stopped taking text.
    pub fn is_closed(&self) -> bool {
        self.error.is_some()
    }

    /// Why stdout stopped taking text, unless its reader just left.
    pub fn fault(&self) -> Option<&io::Error> {
        self.error
            .as_ref()
            .filter(|error| error.kind() != ErrorKind::BrokenPipe)
    }

    pub(super) fn print_verbatim(&mut self, text: &str) {
        if self.error.is_none() {
            let mut out = anstream::stdout().lock();
            self.error = out
                .write_all(text.as_bytes())
                .and_then(|()| out.flush())
                .err();
        }
    }
}

/// The least serious of litrun's own messages that is printed.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub(crate) enum Diagnostics {
    Error,
    Warning,
    #[default]
    Note,
}

static DIAGNOSTICS: OnceLock<Diagnostics> = OnceLock::new();
static WARNINGS: AtomicUsize = AtomicUsize::new(0);

impl Diagnostics {
    /// Makes this the level for the rest of the process.
    pub fn impose(self) {
        DIAGNOSTICS.get_or_init(|| self);
    }
}

/// Prints the number of warnings, if there were any. Those that were not shown count too.
pub(crate) fn count_warnings() {
    if let count @ 1.. = WARNINGS.load(Ordering::Relaxed) {
        let _ = writeln!(io::stderr(), "\n{count} warning(s) in tests");
    }
}

/// Prints `litrun: LEVEL: message` to stderr.
pub(crate) fn diagnose(level: &str, message: impl Display) {
    WARNINGS.fetch_add(usize::from(level == "warning"), Ordering::Relaxed);
    if let ("warning", Some(Diagnostics::Error))
    | ("note", Some(Diagnostics::Error | Diagnostics::Warning)) = (level, DIAGNOSTICS.get())
    {
        return;
    }
    let message = crate::text::printable(message.to_string().as_bytes());
    let text = format!("litrun: {BOLD}{level}:{BOLD:#} {message}\n");
    let _ = anstream::stderr()
        .lock()
        .write_all(github::disarm(&text).as_bytes());
}

pub(super) fn style(code: Code) -> Style {
    let colour = match code {
        _ if code.is_failure() => AnsiColor::Red,
        Code::Pass | Code::Fixed => AnsiColor::Green,
        _ => AnsiColor::Yellow,
    };
    colour.on_default()
}
