//! lit's shell: parses and runs one command line at a time, or has bash run them. It knows nothing of tests.

mod bash;
mod builtin;
mod expansion;
mod flow;
mod invocation;
mod links;
mod lookup;
mod outcome;
mod pipeline;
mod redirect;
mod running;
mod sketch;
mod stage;
pub(crate) mod standalone;
mod state;
pub(crate) mod syntax;

use std::io;
use std::path::PathBuf;

pub(crate) use bash::ScriptLine;
pub(crate) use builtin::is_builtin;
pub(crate) use expansion::READ_FILE;
pub(crate) use invocation::Invocation;
pub(crate) use links::Links;
pub(crate) use lookup::{find_program, is_llvms};
pub(crate) use outcome::{Executed, Fault, Outcome};
pub(crate) use sketch::sketch;
pub(crate) use state::{FileCheckMode, Options, ShellMode};

use crate::process::{Environment, Group, Launcher, Status};
use bash::Bash;
use state::{Host, State};
use syntax::{CommandLine, Guard};

/// A shell whose directory, variables and limits last from one line to the next.
pub(crate) struct Shell<'a> {
    options: &'a Options,
    launcher: &'a Launcher,
    state: State,
    engine: Engine<'a>,
}

enum Engine<'a> {
    Internal,
    /// The lines that bash will be started on.
    Script(Vec<ScriptLine<'a>>),
    Bash(Box<Bash>),
}

impl<'a> Shell<'a> {
    pub fn new(
        options: &'a Options,
        launcher: &'a Launcher,
        links: &Links,
        cwd: PathBuf,
        mut env: Environment,
    ) -> io::Result<Self> {
        let inherited = state::search_path(&env).unwrap_or_default();
        let links = links.directory(options, inherited)?;
        let rest = std::env::split_paths(inherited).filter(|_| !inherited.is_empty());
        let search_path = std::env::join_paths([links.clone()].into_iter().chain(rest));
        let search_path =
            search_path.map_err(|_| io::Error::other("TMPDIR must not contain `:`"))?;
        env.insert("PATH".into(), search_path);
        Ok(Self {
            options,
            launcher,
            state: State::new(cwd, env, links),
            engine: Engine::Internal,
        })
    }

    /// Leaves the work to one bash process. `lines` are all that [`Self::run`] will be given.
    pub fn use_bash(&mut self, lines: Vec<ScriptLine<'a>>) {
        self.engine = Engine::Script(lines);
    }

    /// Runs a line. `should_stop` is asked often; once it says yes, the line's processes are ended.
    pub fn run(&mut self, line: &[u8], should_stop: &dyn Fn() -> bool) -> Outcome {
        let host = Host {
            options: self.options,
            launcher: self.launcher,
            should_stop,
        };
        let outcome = match &mut self.engine {
            Engine::Internal => syntax::parse(line)
                .map(|line| self.interpret(&line, &host))
                .map_err(|error| Fault::Broken(error.to_string())),
            Engine::Script(lines) => Bash::start(lines, &host, &self.state).map(|mut bash| {
                let outcome = bash.next_line(&host, &mut self.state);
                self.engine = Engine::Bash(Box::new(bash));
                outcome
            }),
            Engine::Bash(bash) => Ok(bash.next_line(&host, &mut self.state)),
        };
        outcome.unwrap_or_else(Outcome::from)
    }

    fn interpret(&mut self, line: &CommandLine, host: &Host) -> Outcome {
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
                    pipeline::run(&pipeline.commands, host, &mut self.state, &mut executed);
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
