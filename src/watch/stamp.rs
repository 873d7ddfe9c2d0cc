//! What the file system tells of a file's version, without reading it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    pub size: u64,
    /// When the file or its attributes last changed. Unlike the modification time, no program can
    /// set it back.
    pub changed: SystemTime,
}

impl Stamp {
    /// Follows links. `None` when there is no regular file.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|found| found.is_file())?;
        let since_epoch = Duration::new(
            metadata.ctime().try_into().unwrap_or(0),
            metadata.ctime_nsec().try_into().unwrap_or(0),
        );
        Some(Self {
            inode: metadata.ino(),
            size: metadata.size(),
            changed: SystemTime::UNIX_EPOCH + since_epoch,
        })
    }
}
