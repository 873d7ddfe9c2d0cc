//! Reads and updates the file that holds a suite's history.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::model::stored::history as stored;
use crate::model::{Code, History, TestResult};
use crate::process::signals;
use crate::shortage;

const FILE: &str = "history.json";
const MAX_BYTES: u64 = 1 << 30;

/// How long another run may hold the lock. One that is suspended would hold it for ever.
const LOCK_WAIT: Duration = Duration::from_secs(10);

/// The history, or a note on why it was discarded.
pub(super) fn read(directory: &Path) -> Result<History, String> {
    let path = directory.join(FILE);
    let document =
        read_file(&path).and_then(|bytes| Ok(serde_json::from_slice::<stored::Document>(&bytes)?));
    let why = match document {
        Ok(document) if document.format == stored::FORMAT => return Ok(document.into()),
        Ok(document) => format!("its format, {}, is from a newer litrun", document.format),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(History::default()),
        Err(error) => format!("it is damaged: {error}"),
    };
    Err(format!(
        "discarding the run state in {}, as {why}",
        path.display()
    ))
}

/// Adds a suite's results to the history as it is now, which another run may have changed.
pub(super) fn record(directory: &Path, suite: &str, results: &[TestResult]) -> io::Result<()> {
    let _lock = lock(directory)?;
    // A history that could not be read for want of a resource must not be replaced.
    let mut history = shortage::watch(|| read(directory))
        .map_err(io::Error::other)?
        .unwrap_or_default();
    let judged = results.iter().filter(|test| test.code != Code::Excluded);
    judged.for_each(|test| history.record(suite, test));
    crate::files::write_atomically(&directory.join(FILE), |out| {
        Ok(serde_json::to_writer(
            out,
            &stored::Document::from(history),
        )?)
    })
}

pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    crate::files::read_regular(path, MAX_BYTES)
}

/// Keeps other runs from updating the files of a state directory.
pub(super) fn lock(directory: &Path) -> io::Result<File> {
    let path = &directory.join("history.lock");
    let file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock)
                if start.elapsed() > LOCK_WAIT || signals::received().is_some() =>
            {
                return Err(io::Error::other(format!(
                    "another process holds {}",
                    path.display()
                )));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}
