//! One running child and how it ended.

use std::fmt;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, WaitOptions, waitpid};

use super::{Group, Spec};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Status {
    Exited(i32),
    Signalled(i32),
}

impl Status {
    pub const SUCCESS: Self = Self::Exited(0);
    pub const FAILURE: Self = Self::Exited(1);

    pub fn success(self) -> bool {
        self == Self::SUCCESS
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        match status.signal() {
            Some(signal) => Self::Signalled(signal),
            None => Self::Exited(status.code().unwrap_or(1)),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exited(code) => write!(f, "exit status {code}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
        }
    }
}

/// A started child. Dropping it kills whatever is left of its process group.
pub(crate) struct Child {
    pid: Pid,
    status: Option<Status>,
    exit_fd: Option<OwnedFd>,
    group: Group,
}

impl Child {
    /// A descriptor that becomes readable when the child has ended. Without one, the caller
    /// has to try `try_wait` at intervals.
    pub fn exit_fd(&self) -> Option<BorrowedFd<'_>> {
        self.exit_fd.as_ref().map(AsFd::as_fd)
    }

    /// The child's status if it has ended. Never blocks.
    pub fn try_wait(&mut self) -> io::Result<Option<Status>> {
        if self.status.is_none() {
            let ended = waitpid(Some(self.pid), WaitOptions::NOHANG)?;
            self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()).into());
        }
        Ok(self.status)
    }

    /// Gives up the child's status and keeps its process group.
    pub fn into_group(self) -> Group {
        self.group
    }

    pub(super) fn spawn(spec: &Spec) -> io::Result<Self> {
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
        let process = spawn_when_not_busy(&mut command)?;
        Ok(Self::with_pid(Pid::from_child(&process)))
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
        let _ = rustix::io::retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
    }
}

/// A script that a test has just written cannot be executed while another thread's child, between
/// fork and exec, still holds a copy of the descriptor it was written through.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<std::process::Child> {
    for _ in 0..100 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
    command.spawn()
}

#[cfg(target_os = "linux")]
fn exit_fd(pid: Pid) -> Option<OwnedFd> {
    rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_fd(_: Pid) -> Option<OwnedFd> {
    None
}
