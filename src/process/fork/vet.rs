//! Decides whether copies of a tool would behave as the tool does when it is spawned.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use bstr::ByteSlice;
use rustix::process::Pid;

use super::{Refusal, wire};
use crate::files::Stamp;
use crate::process::Environment;
use crate::process::loader::{self, Linkage};

/// Refuses variables under which the loader or a profiler does something for each process.
pub(super) fn check_environment(env: &Environment) -> Result<(), Refusal> {
    let per_process = |name: &str| match name {
        "LD_LIBRARY_PATH" | "LD_BIND_NOW" | "LD_RUN_PATH" => false,
        _ => name.starts_with("LD_") || name == "LLVM_PROFILE_FILE",
    };
    match env
        .keys()
        .filter_map(|name| name.to_str())
        .find(|name| per_process(name))
    {
        Some(name) => Err(Refusal::Variable(name.to_owned())),
        None => Ok(()),
    }
}

/// Refuses, without running it, an executable that the preloaded library cannot stop or must not.
pub(super) fn check_executable(program: &Path) -> Result<(), Refusal> {
    const SANITISERS: [&str; 7] = [
        "__asan_init\0",
        "__hwasan_init\0",
        "__msan_init\0",
        "__tsan_init\0",
        "__lsan_init\0",
        "liblsan.so",
        "__ubsan_handle_",
    ];
    let has_capabilities =
        rustix::fs::getxattr(program, "security.capability", &mut [0u8; 0]).is_ok();
    if has_capabilities || program.metadata()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 {
        return Err(Refusal::Privileged);
    }
    let loader = match Linkage::of(program)? {
        Linkage::NotElf => return Err(Refusal::Script),
        Linkage::Static => return Err(Refusal::Static),
        Linkage::Dynamic { loader } => loader,
    };
    let names = loader::dynamic_names(program).unwrap_or_default();
    if SANITISERS.iter().any(|name| names.contains_str(name)) {
        return Err(Refusal::Sanitised);
    }
    let is_glibc = loader
        .as_os_str()
        .as_encoded_bytes()
        .contains_str("/ld-linux");
    if !is_glibc || !names.contains_str("__libc_start_main\0") {
        return Err(Refusal::NotGlibc);
    }
    Ok(())
}

/// A server as `/proc` shows it.
#[derive(Clone)]
pub(super) struct Process {
    pid: Pid,
    directory: PathBuf,
}

impl Process {
    pub fn new(pid: Pid) -> Self {
        Self {
            pid,
            directory: format!("/proc/{}", pid.as_raw_nonzero()).into(),
        }
    }

    /// Whether it is neither computing nor waiting for a disk.
    pub fn is_idle(&self) -> bool {
        !self
            .stat()
            .is_ok_and(|fields| matches!(fields[2].as_str(), "R" | "D"))
    }

    /// Refuses a server whose start-up did something that copies would miss or share.
    pub fn check_untouched(&self, standard: &[PathBuf; 3], cwd: &Path) -> Result<(), Refusal> {
        /// Only a sanitiser's shadow memory is this large, in KiB.
        const SHADOW_SIZE: u64 = 1 << 30;
        let own = Path::new("/proc/self");
        let status = self.read("status")?;
        if number(&status, "VmSize:") > Some(SHADOW_SIZE) {
            return Err(Refusal::Sanitised);
        }
        // Some kernels lack these three files.
        let children = self
            .read(&format!("task/{}/children", self.pid.as_raw_nonzero()))
            .unwrap_or_default();
        let timers = self.read("timers").unwrap_or_default();
        let writes = number(&self.read("io").unwrap_or_default(), "syscw:");
        let shares_memory =
            |line: &[u8]| line.contains_str(" rw-s ") || line.contains_str(" rwxs ");
        let identity = |path: &Path| path.metadata().map(|file| (file.dev(), file.ino()));
        let deed = if number(&status, "Threads:") != Some(1) {
            "starts a thread"
        } else if !children.is_empty() {
            "starts a process"
        } else if !timers.is_empty() {
            "sets a timer"
        } else if !self.has_only_given_descriptors(standard)? {
            "opens or closes a descriptor"
        } else if writes > Some(0) {
            "writes to a file"
        } else if self.read("maps")?.lines().any(shares_memory) {
            "maps shared memory"
        } else if identity(&self.directory.join("cwd"))? != identity(cwd)? {
            "changes directory"
        } else if self.read("limits")? != fs::read(own.join("limits"))?
            || number(&status, "Umask:") != number(&fs::read(own.join("status"))?, "Umask:")
        {
            "changes its limits or umask"
        } else {
            return Ok(());
        };
        Err(Refusal::StartUp(deed))
    }

    pub fn layout(&self) -> io::Result<wire::Layout> {
        let fields = self.stat()?;
        // The numbers are those of proc_pid_stat(5).
        let field = |number: usize| {
            let value = fields.get(number - 1).and_then(|field| field.parse().ok());
            value.ok_or(io::ErrorKind::InvalidData)
        };
        Ok(wire::Layout {
            start_code: field(26)?,
            end_code: field(27)?,
            start_stack: field(28)?,
            start_data: field(45)?,
            end_data: field(46)?,
            start_brk: field(47)?,
        })
    }

    /// Beyond the standard three, a spawned tool has the descriptors that litrun itself inherited.
    fn has_only_given_descriptors(&self, standard: &[PathBuf; 3]) -> io::Result<bool> {
        let fds = self.directory.join("fd");
        let target = |fds: &Path, fd: usize| fds.join(fd.to_string()).read_link().ok();
        // SAFETY: asking for a descriptor's flags changes nothing, whether or not it is open.
        let stays_open = |fd| unsafe { libc::fcntl(fd as i32, libc::F_GETFD) } == 0;
        let is_inherited =
            |fd| stays_open(fd) && target(&fds, fd) == target(Path::new("/proc/self/fd"), fd);
        let mut others = fs::read_dir(&fds)?
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .filter(|&fd| fd >= standard.len());
        Ok(standard
            .iter()
            .enumerate()
            .all(|(fd, given)| target(&fds, fd).as_ref() == Some(given))
            && others.all(is_inherited))
    }

    /// At least three fields, of which the first two, the pid and the name, are left empty.
    fn stat(&self) -> io::Result<Vec<String>> {
        let stat = self.read("stat")?;
        let (_, rest) = stat
            .rsplit_once_str(") ")
            .ok_or(io::ErrorKind::InvalidData)?;
        Ok(["", ""]
            .into_iter()
            .chain(rest.to_str_lossy().split(' '))
            .map(str::to_owned)
            .collect())
    }

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        fs::read(self.directory.join(name))
    }
}

/// The number after `label` in a file of labelled lines.
fn number(text: &[u8], label: &str) -> Option<u64> {
    let rest = text
        .lines()
        .find_map(|line| line.strip_prefix(label.as_bytes()))?;
    rest.fields().next()?.to_str().ok()?.parse().ok()
}

/// The executable and libraries of a server, as they were when it loaded them.
pub(super) struct Files(Vec<(PathBuf, Stamp)>);

impl Files {
    /// Refuses a file that changed after `began`, for the server may hold either version.
    pub fn loaded_since(began: SystemTime, paths: Vec<PathBuf>) -> Result<Self, Refusal> {
        let stamped =
            paths.into_iter().map(
                |path| match path.metadata().map(|file| Stamp::from(&file)) {
                    // A time in the future comes from a file server's clock, and tells nothing.
                    Ok(stamp) if !(began..SystemTime::now()).contains(&stamp.changed) => {
                        Ok((path, stamp))
                    }
                    _ => Err(Refusal::Changed(path)),
                },
            );
        stamped.collect::<Result<_, _>>().map(Self)
    }

    pub fn check_unchanged(&self) -> Result<(), Refusal> {
        for (path, stamp) in &self.0 {
            if !path
                .metadata()
                .is_ok_and(|file| Stamp::from(&file) == *stamp)
            {
                return Err(Refusal::Changed(path.clone()));
            }
        }
        Ok(())
    }
}
