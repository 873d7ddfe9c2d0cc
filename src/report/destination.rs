//! Where a report goes: checked before the run, and written whole or not at all.

use std::fs::{self, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::files;

pub(super) struct Destination {
    pub path: PathBuf,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    File,
    /// A device, a pipe or one of litrun's own descriptors, which must not be replaced.
    Stream,
}

impl Destination {
    pub fn prepare(path: &Path) -> Result<Self> {
        Self::resolve(path).with_context(|| format!("cannot write the report {}", path.display()))
    }

    pub fn collides_with(&self, other: &Self) -> bool {
        self.kind == Kind::File && self.path == other.path
    }

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let written = match self.kind {
            Kind::File => files::write_atomically(&self.path, fill),
            Kind::Stream => OpenOptions::new()
                .append(true)
                .open(&self.path)
                .and_then(|stream| {
                    let mut writer = BufWriter::new(stream);
                    fill(&mut writer)?;
                    writer.flush()
                }),
        };
        written.with_context(|| format!("cannot write the report {}", self.path.display()))
    }

    fn resolve(given: &Path) -> io::Result<Self> {
        let path = std::path::absolute(given)?;
        let is_own = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|name| path.starts_with(name));
        if path.is_dir() || given.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(ErrorKind::IsADirectory.into());
        } else if is_own || (path.exists() && !path.is_file()) {
            return Ok(Self {
                path,
                kind: Kind::Stream,
            });
        }
        let is_test = |old: Vec<u8>| {
            !old.starts_with(b"{")
                && !old.starts_with(b"<")
                && memchr::memmem::find(&old, b"RUN:").is_some()
        };
        if files::read_at_most(&path, 64 << 20).is_ok_and(is_test) {
            return Err(io::Error::other(
                "that file is a test; give the report a name of its own",
            ));
        }
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(ErrorKind::InvalidFilename.into());
        };
        fs::create_dir_all(directory)?;
        // A link keeps pointing at the report.
        let path = path.canonicalize().or_else(|_| {
            directory
                .canonicalize()
                .map(|directory| directory.join(name))
        })?;
        files::temporary_beside(&path)?;
        Ok(Self {
            path,
            kind: Kind::File,
        })
    }
}
