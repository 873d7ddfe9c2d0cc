//! File operations with a guarantee: bounded reads, atomic writes, thorough removal, version stamps.
//! Those that read or remove also note a [shortage](crate::shortage), whatever the caller makes of it.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use tempfile::NamedTempFile;

use crate::shortage::Noted;
use crate::special_files;

/// Reads a file, which may be a device without end, refusing more than `limit` bytes.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = open(path)?;
    let metadata = file.metadata().noted()?;
    let first = (metadata.file_type().is_fifo())
        .then(|| special_files::wait_for_writer(&file))
        .transpose()
        .noted()?;
    let mut bytes = read_to_limit(&file, &metadata, limit, &|| false).noted()?;
    if let Some(byte) = first.flatten() {
        bytes.insert(0, byte);
    }
    Ok(bytes)
}

/// Reads a regular file, refusing any other kind and more than `limit` bytes.
pub(crate) fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let metadata = path.metadata().noted()?;
    // Even opening a named pipe would disturb its writer.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_to_limit(&open(path)?, &metadata, limit, &|| false).noted()
}

/// Opens for `read_all`, without waiting for the writer of a named pipe.
pub(crate) fn open(path: &Path) -> io::Result<File> {
    File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)
        .noted()
}

/// Reads to the end, or fails with `FileTooLarge` past `limit`. While a pipe or a device has no
/// data, `should_stop` is called at intervals.
pub(crate) fn read_all(
    file: &File,
    limit: u64,
    should_stop: &dyn Fn() -> bool,
) -> io::Result<Vec<u8>> {
    read_to_limit(file, &file.metadata().noted()?, limit, should_stop).noted()
}

fn read_to_limit(
    mut file: &File,
    metadata: &Metadata,
    limit: u64,
    should_stop: &dyn Fn() -> bool,
) -> io::Result<Vec<u8>> {
    const TICK: Timespec = Timespec {
        tv_sec: 0,
        tv_nsec: 50_000_000,
    };
    let mut bytes = Vec::new();
    if !metadata.is_file() {
        let mut buffer = [0; 64 << 10];
        while bytes.len() as u64 <= limit {
            let is_ready =
                retry_on_intr(|| poll(&mut [PollFd::new(&file, PollFlags::IN)], Some(&TICK)))? > 0;
            match is_ready.then(|| file.read(&mut buffer)) {
                Some(Ok(0)) => break,
                Some(Ok(length)) => bytes.extend_from_slice(&buffer[..length]),
                Some(Err(error)) if error.kind() != io::ErrorKind::WouldBlock => return Err(error),
                _ if should_stop() => return Err(io::ErrorKind::TimedOut.into()),
                _ => {}
            }
        }
    } else if metadata.len() <= limit {
        // The spare room is for a caller that appends a little.
        bytes.try_reserve_exact(metadata.len() as usize + 1024)?;
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    if metadata.len().max(bytes.len() as u64) > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {limit} bytes"),
        ));
    }
    Ok(bytes)
}

/// Whether a command means its own standard input by this name.
pub(crate) fn is_stdin(name: &Path) -> bool {
    ["-", "/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"]
        .iter()
        .any(|stdin| name == Path::new(stdin))
}

/// Whether a file can be read, and begins with `magic`.
pub(crate) fn starts_with(path: &Path, magic: &[u8]) -> bool {
    let mut start = vec![0; magic.len()];
    let read = open(path).and_then(|mut file| file.read_exact(&mut start).noted());
    read.is_ok() && start == magic
}

/// Replaces `path` with what `fill` writes, or leaves it as it was.
pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let file = temporary_beside(path)?;
    if let Ok(old) = path.metadata() {
        // Only root can change the owner. That matters in a container on a user's checkout.
        let _ = std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()));
        file.as_file().set_permissions(old.permissions())?;
    }
    let mut writer = BufWriter::new(file.as_file());
    fill(&mut writer)?;
    writer.flush()?;
    drop(writer);
    file.persist(path)?;
    Ok(())
}

/// A new hidden file in the directory of `path`, with the mode of any new file.
pub(crate) fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)
}

/// Removes a directory tree, even one in which a test removed the permissions.
pub(crate) fn remove_tree(root: &Path) -> io::Result<()> {
    remove_with_permissions(root).noted()
}

fn remove_with_permissions(root: &Path) -> io::Result<()> {
    if fs::remove_dir_all(root).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        let mut directories = vec![root.to_owned()];
        while let Some(directory) = directories.pop() {
            if directory.symlink_metadata()?.is_dir() {
                fs::set_permissions(&directory, Permissions::from_mode(0o700))?;
                directories.extend(directory.read_dir()?.flatten().map(|entry| entry.path()));
            }
        }
        fs::remove_dir_all(root)?;
    }
    Ok(())
}

/// Identifies one version of a file by its metadata, without reading it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    device: u64,
    inode: u64,
    pub size: u64,
    /// When the file or its attributes last changed. Unlike the modification time, no program can
    /// set it back.
    pub changed: SystemTime,
}

impl Stamp {
    /// Follows links. `None` when there is no regular file.
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata()
            .noted()
            .ok()
            .filter(Metadata::is_file)
            .as_ref()
            .map(Self::from)
    }
}

impl From<&Metadata> for Stamp {
    fn from(file: &Metadata) -> Self {
        let since_epoch = Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Self {
            device: file.dev(),
            inode: file.ino(),
            size: file.len(),
            changed: SystemTime::UNIX_EPOCH + since_epoch,
        }
    }
}
