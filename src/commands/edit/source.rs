//! A user's file as it was read, and the one way to replace it.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::lines::{self, LostLine};
use super::patch::Patch;
use crate::files;

const MAX_BYTES: u64 = 1 << 30;

pub(crate) struct Source {
    /// With links resolved, so that replacing the file leaves them links.
    path: PathBuf,
    /// `None` for a file that is yet to be made.
    metadata: Option<Metadata>,
    text: Vec<u8>,
}

/// A new text for a file, which is proved to keep the lines that it must.
pub(crate) struct Edit<'a> {
    source: &'a Source,
    text: Vec<u8>,
}

/// Why a file cannot be edited.
#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("the file is read-only")]
    ReadOnly,
    #[error("the file changed after the run began; run it again")]
    Changed,
    #[error("cannot {0}: {1}")]
    Io(&'static str, io::Error),
}

impl Source {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let open = || {
            let path = path.canonicalize()?;
            Ok(Self {
                text: read(&path)?,
                metadata: Some(path.metadata()?),
                path,
            })
        };
        open().map_err(|error| FileError::Io("read the test", error))
    }

    /// Like [`Self::read`], but takes a missing file for an empty one, which an edit creates.
    pub fn read_or_new(path: &Path) -> Result<Self, FileError> {
        if path.symlink_metadata().is_ok() {
            return Self::read(path);
        }
        Ok(Self {
            path: path.into(),
            metadata: None,
            text: Vec::new(),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn check_writable(&self) -> Result<(), FileError> {
        if (self.metadata.as_ref()).is_some_and(|it| it.permissions().readonly()) {
            return Err(FileError::ReadOnly);
        }
        Ok(())
    }

    pub fn check_unchanged_since(&self, start: SystemTime) -> Result<(), FileError> {
        let modified = self.metadata.as_ref().and_then(|it| it.modified().ok());
        if modified.is_some_and(|time| (start..SystemTime::now()).contains(&time)) {
            return Err(FileError::Changed);
        }
        Ok(())
    }

    /// Accepts `text` if it has every line of the file, in order and byte for byte, except those
    /// whose numbers are in `editable`.
    pub fn edit(&self, text: Vec<u8>, editable: &BTreeSet<usize>) -> Result<Edit<'_>, LostLine> {
        lines::check_kept(&self.text, &text, editable)?;
        Ok(Edit { source: self, text })
    }

    /// Replaces the file in one step, unless it no longer holds `old`.
    fn exchange(&self, old: &[u8], new: &[u8], action: &'static str) -> Result<(), FileError> {
        files::write_atomically(&self.path, |out| {
            out.write_all(new)?;
            out.flush()?;
            // Compared last, which leaves an editor the least time to save unnoticed.
            match read(&self.path) {
                Ok(text) if text == old => Ok(()),
                Err(_) if self.metadata.is_none() && !self.path.exists() => Ok(()),
                _ => Err(io::Error::other(FileError::Changed)),
            }
        })
        .map_err(|error| (error.downcast()).unwrap_or_else(|error| FileError::Io(action, error)))
    }
}

impl Edit<'_> {
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn source(&self) -> &Source {
        self.source
    }

    pub fn patch(&self) -> Patch {
        let (mut patch, source) = (Patch::default(), self.source);
        match source.metadata {
            Some(_) => patch.add(&source.path, &source.text, &self.text),
            None => patch.add_new(&source.path, &self.text),
        }
        patch
    }

    pub fn install(&self) -> Result<(), FileError> {
        (self.source).exchange(&self.source.text, &self.text, "replace the test")
    }

    /// Reverses [`Self::install`].
    pub fn undo(&self) -> Result<(), FileError> {
        let (source, action) = (self.source, "put the original back");
        source.exchange(&self.text, &source.text, action)?;
        if source.metadata.is_none() {
            std::fs::remove_file(&source.path).map_err(|error| FileError::Io(action, error))?;
        }
        Ok(())
    }
}

/// Reads a test or a check file.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    files::read_regular(path, MAX_BYTES)
}
