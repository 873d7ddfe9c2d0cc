//! The commands that run inside litrun.

mod diff;
mod diff_format;
mod echo;
mod filesystem;
mod filters;
mod flags;
mod settings;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

pub(super) use filters::compare_count;

use super::outcome::Fault;
use super::stage::Company;
use super::state::{Host, State};
use crate::process::Environment;
use crate::{filecheck, files};

#[derive(Clone, Copy)]
pub(super) enum Builtin {
    /// Changes the shell or the file system, and must have its pipeline to itself.
    Action(fn(&[OsString], &mut State) -> Result<Output, Fault>),
    /// Turns input into output like a program, and may stand wherever one may.
    Filter(fn(Call) -> Output),
}

pub(super) fn find(name: &OsStr) -> Option<Builtin> {
    use Builtin::{Action, Filter};
    Some(match name.to_str()? {
        ":" => Action(|_, _| Ok(Output::default())),
        "cd" => Action(settings::cd),
        "pushd" => Action(settings::pushd),
        "popd" => Action(settings::popd),
        "export" => Action(settings::export),
        "umask" => Action(settings::umask),
        "ulimit" => Action(settings::ulimit),
        "mkdir" => Action(filesystem::mkdir),
        "rm" => Action(filesystem::rm),
        "echo" => Filter(echo::echo),
        "cat" => Filter(filters::cat),
        "count" => Filter(filters::count),
        "env" => Filter(filters::env),
        "FileCheck" => Filter(filters::filecheck),
        "diff" => Filter(diff::diff),
        _ => return None,
    })
}

/// Whether a command of this name needs no program.
pub(crate) fn is_builtin(name: &OsStr) -> bool {
    find(name).is_some()
}

/// What a filter is given.
pub(super) struct Call<'a> {
    /// The arguments after the command's name.
    pub args: &'a [OsString],
    pub stdin: Vec<u8>,
    pub cwd: &'a Path,
    pub env: &'a Environment,
    pub company: Company,
    pub host: &'a Host<'a>,
}

impl Call<'_> {
    /// The bytes of a file operand. `-` is stdin, which can be read once.
    fn read(&mut self, name: &OsStr) -> io::Result<Vec<u8>> {
        if files::is_stdin(name.as_ref()) {
            return Ok(std::mem::take(&mut self.stdin));
        }
        let file = files::open(&self.cwd.join(name));
        file.and_then(|file| {
            files::read_all(&file, self.host.options.max_output, self.host.should_stop)
        })
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", name.display())))
    }
}

#[derive(Default)]
pub(super) struct Output {
    pub status: u8,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The limit of litrun's that it ran into. Its status is then no answer that `not` may invert.
    pub limit_reached: Option<String>,
    /// FileCheck's result, whose diagnostics are rendered only if something will read them.
    pub check: Option<filecheck::Finished>,
}

impl Output {
    fn printing(stdout: Vec<u8>) -> Self {
        Self {
            stdout,
            ..Self::default()
        }
    }

    /// Adds a line to stderr and makes the status 1.
    fn complain(&mut self, message: impl std::fmt::Display) {
        self.status = 1;
        self.stderr.extend(format!("{message}\n").into_bytes());
    }

    /// Complains of a file that could not be read.
    fn trouble(&mut self, command: &str, error: &io::Error) {
        self.complain(format_args!("{command}: {error}"));
        if error.kind() == io::ErrorKind::FileTooLarge {
            self.limit_reached = Some(error.to_string());
        }
    }

    fn complaining(message: impl std::fmt::Display) -> Self {
        let mut output = Self::default();
        output.complain(message);
        output
    }
}
