//! Spawns a child and follows it to its end.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::RwLock;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpid};

use super::group::Group;
use super::observe;
use super::spec::Spec;
use super::status::Status;

/// A started child. Dropping it kills whatever is left of its process group.
pub(crate) struct Child {
    pid: Pid,
    status: Option<Status>,
    exit_fd: Option<OwnedFd>,
    group: Group,
}

impl Child {
    /// Starts a child as the leader of a new process group.
    pub fn spawn(spec: &Spec) -> io::Result<Self> {
        let mut command = Command::new(spec.program);
        if let Some((name, arguments)) = spec.argv.split_first() {
            command.arg0(name).args(arguments);
        }
        command
            .env_clear()
            .envs(spec.env)
            .current_dir(spec.cwd)
            .process_group(0)
            .stdin(spec.stdin.try_clone_to_owned()?)
            .stdout(spec.stdout.try_clone_to_owned()?)
            .stderr(spec.stderr.try_clone_to_owned()?);
        // A hook makes the standard library fork instead of calling posix_spawn, which is slower.
        if !spec.limits.are_inherited() {
            let limits = spec.limits.clone();
            // SAFETY: between fork and exec the hook only makes system calls; it neither
            // allocates nor takes a lock.
            unsafe { command.pre_exec(move || limits.apply()) };
        }
        let _no_new_pipe = PIPES_LEAK.then(|| PIPE_MAKING.read());
        let process = spawn_when_not_busy(&mut command)?;
        Ok(Self::with_pid(Pid::from_child(&process)))
    }

    /// A descriptor that becomes readable when the child has ended. Without one, the caller
    /// has to try `try_wait` at intervals.
    pub fn exit_fd(&self) -> Option<BorrowedFd<'_>> {
        self.exit_fd.as_ref().map(AsFd::as_fd)
    }

    /// Waits until the child may have ended, and no longer than `limit`.
    pub fn await_end(&self, limit: Duration) -> io::Result<()> {
        let Some(exit_fd) = &self.exit_fd else {
            std::thread::sleep(limit.min(Duration::from_millis(1)));
            return Ok(());
        };
        let limit = Timespec::try_from(limit).map_err(io::Error::other)?;
        retry_on_intr(|| poll(&mut [PollFd::new(exit_fd, PollFlags::IN)], Some(&limit)))?;
        Ok(())
    }

    /// The child's status if it has ended. Never blocks.
    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        if self.status.is_none() {
            let ended = waitpid(Some(self.pid), WaitOptions::NOHANG)?;
            self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()).into());
            if matches!(self.status, Some(Status::Signalled(signal)) if signal != libc::SIGPIPE) {
                observe::note_signal();
            }
        }
        Ok(self.status)
    }

    /// Gives up the child's status and keeps its process group.
    pub fn into_group(self) -> Group {
        self.group
    }

    /// Takes charge of a child of litrun that leads a process group and has not been waited for.
    pub(super) fn with_pid(pid: Pid) -> Self {
        Self {
            pid,
            status: None,
            exit_fd: exit_fd(pid),
            group: Group::led_by(pid),
        }
    }

    #[cfg(fork_server)]
    pub(super) fn pid(&self) -> Pid {
        self.pid
    }

    /// Kills a child that has not been waited for, and returns the moment it is gone.
    #[cfg(fork_server)]
    pub(super) fn kill(self) {
        let _ = rustix::process::kill_process(self.pid, rustix::process::Signal::KILL);
        let _ = retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
    }
}

/// A pipe that no child inherits unless its [`Spec`] says so.
pub(crate) fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let _no_spawn = PIPES_LEAK.then(|| PIPE_MAKING.write());
    io::pipe()
}

/// macOS marks a pipe close-on-exec only after making it. A child that another thread spawned in
/// between would hold the pipe open, and keep its reader from seeing the end.
const PIPES_LEAK: bool = cfg!(target_vendor = "apple");
static PIPE_MAKING: RwLock<()> = RwLock::new(());

/// A script that a test has just written cannot be executed while another thread's child, between
/// fork and exec, still holds a copy of the descriptor it was written through.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<std::process::Child> {
    for _ in 0..100 {
        match observe::spawn(command) {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
    observe::spawn(command)
}

#[cfg(target_os = "linux")]
fn exit_fd(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_fd(_: Pid) -> Option<OwnedFd> {
    None
}
