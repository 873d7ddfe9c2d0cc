//! One external command of a pipeline, with litrun's ends of its pipes.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio};

use super::flow::{Link, Outlets};
use super::links;
use super::outcome::Fault;
use super::redirect::{Sink, Streams};
use super::stage::Tool;
use super::state::{Host, Leftover, State};
use crate::process::{self, Child, Environment, Group, Spec};

/// The longest wait between two looks at the stop request and at the size of output files.
const TICK: Duration = Duration::from_millis(50);

/// How long after a command's exit its output may stay open in a process that it left behind.
const LINGER: Duration = Duration::from_secs(2);

pub(super) struct Running {
    child: Child,
    /// The pipe to its stdin, until that is closed.
    feed: Option<PipeWriter>,
    /// The pipes from its stdout and stderr, until their end.
    taps: Vec<Tap>,
    exited: Option<Instant>,
    abandoned: bool,
    buffer: Vec<u8>,
}

struct Tap {
    pipe: PipeReader,
    sink: Sink,
}

impl Tap {
    fn is_held_back(&self, next: Option<&Link>) -> bool {
        matches!(self.sink, Sink::Onward) && next.is_some_and(Link::is_backed_up)
    }
}

impl Running {
    pub fn start(
        tool: &Tool,
        argv: &[OsString],
        env: &Environment,
        cwd: &Path,
        streams: &Streams,
        host: &Host,
    ) -> Result<Self, Fault> {
        let (stdin, feed) = match &streams.stdin {
            Some(file) => (OwnedFd::from(File::try_clone(file)?), None),
            None => {
                let (reader, writer) = process::pipe()?;
                ioctl_fionbio(&writer, true)?;
                (reader.into(), Some(writer))
            }
        };
        let mut taps = Vec::new();
        let mut connect = |sink: &Sink| -> io::Result<OwnedFd> {
            if let Sink::File(output) = sink {
                return Ok(output.file.try_clone()?.into());
            }
            let (pipe, writer) = process::pipe()?;
            ioctl_fionbio(&pipe, true)?;
            taps.push(Tap {
                pipe,
                sink: sink.clone(),
            });
            Ok(writer.into())
        };
        let stdout = connect(&streams.stdout)?;
        // Streams that go to one place share a pipe, which keeps their order.
        let stderr = match (&streams.stdout, &streams.stderr) {
            (Sink::Onward, Sink::Onward) | (Sink::Log, Sink::Log) => stdout.try_clone()?,
            (_, sink) => connect(sink)?,
        };
        let spec = Spec {
            program: &tool.path,
            argv,
            env,
            cwd,
            limits: &tool.limits,
            stdin: stdin.as_fd(),
            stdout: stdout.as_fd(),
            stderr: stderr.as_fd(),
        };
        let child = if host.options.may_fork(&tool.path) {
            host.launcher.launch(&spec, host.should_stop)
        } else {
            Child::spawn(&spec)
        };
        let child = child.map_err(|error| match error.kind() {
            ErrorKind::Interrupted if (host.should_stop)() => Fault::Stopped,
            _ => Fault::Refused(format!("cannot start {}: {error}", tool.path.display())),
        })?;
        Ok(Self {
            child,
            feed,
            taps,
            exited: None,
            abandoned: false,
            buffer: vec![0; 64 << 10],
        })
    }

    /// Moves what can be moved without blocking, and says whether the command is finished.
    pub fn advance(
        &mut self,
        input: &mut Link,
        outlets: &mut Outlets,
        next: Option<&mut Link>,
    ) -> Result<bool, Fault> {
        if self.exited.is_none()
            && let Some(status) = self.child.try_wait()?
        {
            outlets.record.status = Some(status);
            self.exited = Some(Instant::now());
        }
        self.feed(input);
        self.drain(outlets, next)?;
        outlets.check_files()?;
        Ok(self.exited.is_some() && self.taps.is_empty())
    }

    /// Adds the descriptors whose readiness would let `advance` do more.
    pub fn interests<'a>(
        &'a self,
        input: &Link,
        next: Option<&Link>,
        descriptors: &mut Vec<PollFd<'a>>,
    ) {
        let exit = self.child.exit_fd().filter(|_| self.exited.is_none());
        descriptors.extend(exit.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)));
        let feed = self.feed.as_ref().filter(|_| input.has_unsent());
        descriptors.extend(feed.map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
        let taps = self.taps.iter().filter(|tap| !tap.is_held_back(next));
        descriptors.extend(taps.map(|tap| PollFd::new(&tap.pipe, PollFlags::IN)));
    }

    /// A shorter wait, when an exit is likely and no descriptor would announce it.
    pub fn patience(&self) -> Option<Duration> {
        let is_unannounced = self.exited.is_none() && self.child.exit_fd().is_none();
        (is_unannounced && self.taps.is_empty()).then_some(Duration::from_millis(1))
    }

    /// Tells the shell what a finished command of `program` has left behind.
    pub fn retire(self, program: &OsStr, state: &mut State) -> Result<(), Fault> {
        if self.abandoned {
            state.abandoned.push(program.into());
        }
        let mut group = self.into_group();
        let lacks_verdict = links::take_no_verdict(&state.links, group.id());
        if group.is_alive() {
            let program = program.into();
            state.leftovers.push(Leftover { program, group });
        }
        if lacks_verdict {
            return Err(Fault::Broken(format!(
                "a FileCheck that {} started gave up; run it alone to see why",
                program.display()
            )));
        }
        Ok(())
    }

    /// litrun's ends of the command's output pipes.
    pub fn take_pipes(&mut self) -> impl Iterator<Item = PipeReader> {
        self.taps.drain(..).map(|tap| tap.pipe)
    }

    pub fn into_group(self) -> Group {
        self.child.into_group()
    }

    fn feed(&mut self, input: &mut Link) {
        let wants_more = match self.feed.as_ref().filter(|_| self.exited.is_none()) {
            None => false,
            Some(pipe) => match input.send(pipe) {
                Ok(()) => !input.is_closed(),
                Err(error) => {
                    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
                }
            },
        };
        if !wants_more {
            self.feed = None;
            input.discard();
        }
    }

    fn drain(&mut self, outlets: &mut Outlets, mut next: Option<&mut Link>) -> Result<(), Fault> {
        for index in (0..self.taps.len()).rev() {
            let tap = &mut self.taps[index];
            if tap.is_held_back(next.as_deref()) {
                continue;
            }
            match tap.pipe.read(&mut self.buffer) {
                Ok(0) => drop(self.taps.remove(index)),
                Ok(length) => {
                    outlets.write(&tap.sink, &self.buffer[..length], next.as_deref_mut())?
                }
                Err(error)
                    if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
                {
                    if self.exited.is_some_and(|time| time.elapsed() > LINGER) {
                        self.abandoned = true;
                        self.taps.remove(index);
                    }
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

/// Sleeps until a descriptor is ready, for one tick at most.
pub(super) fn wait(descriptors: &mut [PollFd], patience: Option<Duration>) -> Result<(), Fault> {
    let timeout = Timespec::try_from(patience.unwrap_or(TICK));
    match poll(descriptors, timeout.ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
