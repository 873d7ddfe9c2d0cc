//! File operations with a guarantee: bounded reads, atomic writes, thorough removal, version stamps.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

/// Reads a file, which may be a device without end, refusing more than `limit` bytes.
pub(crate) fn read_at_most(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        bytes.try_reserve_exact(size as usize)?;
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {limit} bytes"
        )));
    }
    Ok(bytes)
}

/// Replaces `path` with what `fill` writes, or leaves it as it was.
pub(crate) fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let file = temporary_beside(path)?;
    if let Ok(old) = path.metadata() {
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

/// Removes a directory tree, even one in which a test took its own permissions away.
pub(crate) fn remove_tree(root: &Path) -> io::Result<()> {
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

/// One version of one file, as far as the file system tells without its being read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
