//! Runs one pipeline on the calling thread.
//!
//! Every pipe passes through litrun, which waits on all of them at once. So no size of output can
//! deadlock, every byte counts against the limit, and a writer whose reader has left is drained
//! and keeps its real status. A builtin runs once its input is complete.

use std::fs::File;
use std::io::ErrorKind;

use super::builtin::{Builtin, Call, Output};
use super::flow::{Link, Outlets};
use super::invocation::Negations;
use super::outcome::{Executed, Fault};
use super::redirect::Sink;
use super::running::{self, Running};
use super::stage::{self, Company, Prepared, Program};
use super::state::{Host, State};
use super::syntax::Command;
use crate::files;
use crate::process::{Environment, Group, Status};

/// Runs the commands and records each in `executed`. The status is the last one that is a failure,
/// or without `pipefail` the last command's.
pub(super) fn run(
    commands: &[Command],
    host: &Host,
    state: &mut State,
    executed: &mut Vec<Executed>,
) -> Result<Status, Fault> {
    let company = if commands.len() > 1 {
        Company::Piped
    } else {
        Company::Alone
    };
    let prepared = commands
        .iter()
        .map(|command| stage::prepare(command, company, host.options, state));
    let prepared = prepared.collect::<Result<Vec<_>, _>>()?;
    let mut pipeline = Pipeline {
        host,
        state,
        company,
        stages: Vec::new(),
    };
    let result = prepared
        .into_iter()
        .try_for_each(|command| pipeline.start(command));
    let result = result.and_then(|()| pipeline.drive());
    let status = pipeline.finish(executed);
    result.map(|()| status)
}

struct Pipeline<'a> {
    host: &'a Host<'a>,
    state: &'a mut State,
    company: Company,
    stages: Vec<Stage>,
}

struct Stage {
    /// What the stage before has written and this one has yet to read.
    input: Link,
    body: Body,
    outlets: Outlets,
    negations: Negations,
}

enum Body {
    Pending(Pending),
    Running(Running),
    Done,
}

/// A builtin that is waiting for its input.
struct Pending {
    builtin: Builtin,
    env: Option<Environment>,
    stdin: Option<File>,
}

impl Pipeline<'_> {
    fn start(&mut self, command: Prepared) -> Result<(), Fault> {
        let input = if self.stages.is_empty() {
            Link::closed()
        } else {
            Link::default()
        };
        let body = match &command.program {
            &Program::Builtin(builtin) => Body::Pending(Pending {
                builtin,
                env: command.env,
                stdin: command.streams.stdin,
            }),
            Program::External(tool) => Body::Running(Running::start(
                tool,
                &command.argv,
                command.env.as_ref().unwrap_or(&self.state.env),
                &self.state.cwd,
                &command.streams,
                self.host,
            )?),
        };
        let (stdout, stderr) = (command.streams.stdout, command.streams.stderr);
        let outlets = Outlets::new(command.argv, stdout, stderr, self.host.options.max_output);
        self.stages.push(Stage {
            input,
            body,
            outlets,
            negations: command.negations,
        });
        Ok(())
    }

    fn drive(&mut self) -> Result<(), Fault> {
        loop {
            for index in 0..self.stages.len() {
                if (self.host.should_stop)() {
                    return Err(Fault::Stopped);
                }
                self.advance(index)?;
            }
            if self
                .stages
                .iter()
                .all(|stage| matches!(stage.body, Body::Done))
            {
                return Ok(());
            }
            self.wait()?;
        }
    }

    /// Does whatever one stage can do without blocking.
    fn advance(&mut self, index: usize) -> Result<(), Fault> {
        let [stage, rest @ ..] = &mut self.stages[index..] else {
            return Ok(());
        };
        let mut next = rest.first_mut().map(|stage| &mut stage.input);
        stage.body = match std::mem::replace(&mut stage.body, Body::Done) {
            Body::Pending(pending) if stage.input.is_closed() => {
                let output = pending.run(stage, self.company, self.host, self.state)?;
                stage.deliver(output, next.as_deref_mut())?;
                Body::Done
            }
            Body::Running(mut running) => {
                match running.advance(&mut stage.input, &mut stage.outlets, next.as_deref_mut()) {
                    Ok(true) => {
                        running.retire(&stage.outlets.record.argv[0], self.state)?;
                        Body::Done
                    }
                    unfinished => {
                        stage.body = Body::Running(running);
                        return unfinished.map(drop);
                    }
                }
            }
            body => body,
        };
        if let (Body::Done, Some(next)) = (&stage.body, next) {
            next.close();
        }
        Ok(())
    }

    /// Sleeps until some process can make progress, or for one tick.
    fn wait(&self) -> Result<(), Fault> {
        let mut descriptors = Vec::new();
        let mut patience = None;
        for (index, stage) in self.stages.iter().enumerate() {
            if let Body::Running(running) = &stage.body {
                let next = self.stages.get(index + 1).map(|stage| &stage.input);
                running.interests(&stage.input, next, &mut descriptors);
                patience = patience.or(running.patience());
            }
        }
        running::wait(&mut descriptors, patience)
    }

    /// Ends what still runs, hands over the records and returns the pipeline's status.
    fn finish(self, executed: &mut Vec<Executed>) -> Status {
        let mut result = Status::SUCCESS;
        let (mut groups, mut pipes) = (Vec::new(), Vec::new());
        for stage in self.stages {
            match stage.body {
                Body::Running(mut running) => {
                    pipes.extend(running.take_pipes());
                    groups.push(running.into_group());
                }
                Body::Pending(_) => continue,
                Body::Done => {}
            }
            let status = stage
                .outlets
                .record
                .status
                .map(|status| stage.negations.apply(status));
            let failure = status.filter(|status| !status.success());
            let so_far = Some(result).filter(|_| self.host.options.pipefail);
            result = failure.or(so_far).unwrap_or(Status::SUCCESS);
            executed.push(stage.outlets.into_record(failure));
        }
        // A process that prints while it handles TERM must not die of a closed pipe instead.
        Group::terminate(groups);
        drop(pipes);
        result
    }
}

impl Pending {
    fn run(
        self,
        stage: &mut Stage,
        company: Company,
        host: &Host,
        state: &mut State,
    ) -> Result<Output, Fault> {
        let argv = &stage.outlets.record.argv;
        let filter = match self.builtin {
            Builtin::Action(action) => return action(&argv[1..], state),
            Builtin::Filter(filter) => filter,
        };
        let mut stdin = stage.input.take();
        if let Some(file) = self.stdin {
            let limit = host.options.max_output;
            stdin = files::read_all(&file, limit, host.should_stop).map_err(|error| match error
                .kind()
            {
                ErrorKind::FileTooLarge => Fault::Flood {
                    program: argv[0].clone(),
                    limit,
                },
                ErrorKind::TimedOut => Fault::Stopped,
                _ => error.into(),
            })?;
        }
        let env = self.env.as_ref().unwrap_or(&state.env);
        let output = filter(Call {
            args: &argv[1..],
            stdin,
            cwd: &state.cwd,
            env,
            company,
            host,
        });
        // A builtin that gave up part of the way has no verdict that `not` could invert.
        if (host.should_stop)() {
            Err(Fault::Stopped)
        } else if let Some(why) = output.limit_reached {
            Err(Fault::Broken(format!(
                "{} gave up: {why}",
                argv[0].display()
            )))
        } else {
            Ok(output)
        }
    }
}

impl Stage {
    /// Sends a builtin's output on its way.
    fn deliver(&mut self, mut output: Output, mut next: Option<&mut Link>) -> Result<(), Fault> {
        if let Some(check) = output.check {
            // Mismatches bound for the log are reported from their structure instead.
            if check.wants_stderr() || !matches!(self.outlets.stderr, Sink::Log) {
                check.write_stderr(&mut output.stderr);
            }
            self.outlets.record.check = Some(check).filter(|check| check.exit_code() != 0);
        }
        self.outlets.write(
            &self.outlets.stdout.clone(),
            &output.stdout,
            next.as_deref_mut(),
        )?;
        self.outlets
            .write(&self.outlets.stderr.clone(), &output.stderr, next)?;
        self.outlets.record.status = Some(Status::Exited(output.status.into()));
        Ok(())
    }
}
