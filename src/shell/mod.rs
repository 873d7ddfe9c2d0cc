//! lit's shell: parses and runs one command line at a time. It knows nothing of tests.

mod builtin;
mod expansion;
mod flow;
mod invocation;
mod lookup;
mod outcome;
mod pipeline;
mod redirect;
mod running;
mod stage;
mod state;
pub(crate) mod syntax;

use std::path::PathBuf;

pub(crate) use builtin::is_builtin;
pub(crate) use expansion::READ_FILE;
pub(crate) use invocation::Invocation;
pub(crate) use lookup::find_program;
pub(crate) use outcome::{Executed, Fault, Outcome};
pub(crate) use state::{FileCheckMode, Options, ShellMode};

use crate::process::{Environment, Group, Launcher, Status};
use state::{Host, State};
use syntax::{CommandLine, Guard};

/// A shell whose directory, variables and limits last from one line to the next.
pub(crate) struct Shell<'a> {
    options: &'a Options,
    launcher: &'a Launcher,
    state: State,
}

impl<'a> Shell<'a> {
    pub fn new(
        options: &'a Options,
        launcher: &'a Launcher,
        cwd: PathBuf,
        env: Environment,
    ) -> Self {
        Self {
            options,
            launcher,
            state: State::new(cwd, env),
        }
    }

    /// Runs a line. `should_stop` is asked often; once it says yes, the line's processes are ended.
    pub fn run(&mut self, line: &CommandLine, should_stop: &dyn Fn() -> bool) -> Outcome {
        let host = Host {
            options: self.options,
            launcher: self.launcher,
            should_stop,
        };
        let mut outcome = Outcome {
            end: Ok(Status::SUCCESS),
            pipelines: Vec::new(),
        };
        for pipeline in &line.pipelines {
            let Ok(status) = outcome.end else { break };
            let runs = match pipeline.guard {
                Guard::Always => true,
                Guard::IfSuccess => status.success(),
                Guard::IfFailure => !status.success(),
            };
            if runs {
                let mut executed = Vec::new();
                outcome.end =
                    pipeline::run(&pipeline.commands, &host, &mut self.state, &mut executed);
                outcome.pipelines.push(executed);
            }
        }
        outcome
    }

    /// Ends the processes that commands left running, and returns those commands' programs.
    pub fn close(self) -> Vec<std::ffi::OsString> {
        let (mut programs, mut groups) = (Vec::new(), Vec::new());
        for mut leftover in self.state.leftovers {
            if leftover.group.is_alive() {
                programs.push(leftover.program);
                groups.push(leftover.group);
            }
        }
        Group::terminate(groups);
        programs.extend(self.state.abandoned);
        programs.sort();
        programs.dedup();
        programs
    }
}
