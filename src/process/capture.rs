//! Runs a program that litrun asks something of, and collects its answer.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::Duration;

use super::child::Child;
use super::limits::Limits;
use super::spec::{Environment, Spec};
use super::status::Status;

/// How often the size of the output is checked, and `should_stop` asked.
const TICK: Duration = Duration::from_millis(5);

/// A program to run to its end.
pub(crate) struct Capture<'a> {
    pub program: &'a Path,
    /// Without the program's name.
    pub args: &'a [OsString],
    pub env: &'a Environment,
    pub cwd: &'a Path,
    pub stdin: &'a [u8],
    /// The most that it may write, in bytes.
    pub max_output: u64,
}

pub(crate) struct Captured {
    pub status: Status,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

impl Capture<'_> {
    /// `should_stop` is asked often. Once it says yes, the program is killed and this fails.
    pub fn run(&self, should_stop: &dyn Fn() -> bool) -> io::Result<Captured> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(self.stdin)?;
        stdin.rewind()?;
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut child = Child::spawn(&Spec {
            program: self.program,
            argv: &[&[self.program.into()], self.args].concat(),
            env: self.env,
            cwd: self.cwd,
            limits: &Limits::default(),
            stdin: stdin.as_fd(),
            stdout: stdout.as_fd(),
            stderr: stderr.as_fd(),
        })?;
        loop {
            let status = child.try_wait()?;
            if stdout.metadata()?.len() + stderr.metadata()?.len() > self.max_output {
                return Err(io::Error::other("it wrote too much"));
            } else if let Some(status) = status {
                return Ok(Captured {
                    status,
                    stdout: contents(stdout)?,
                    stderr: contents(stderr)?,
                });
            } else if should_stop() {
                return Err(io::Error::other("it did not end"));
            }
            child.await_end(TICK)?;
        }
    }
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
