//! Carries a command's output to the next command, a file or the log, within the output limit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use super::outcome::{Executed, Fault};
use super::redirect::Sink;
use crate::process::Status;

/// The bytes between one command and the next.
#[derive(Default)]
pub(super) struct Link {
    bytes: Vec<u8>,
    /// How many of `bytes` the reader has had.
    sent: usize,
    closed: bool,
    reader: Reader,
}

#[derive(Default, PartialEq)]
enum Reader {
    /// A builtin, which takes everything at the end.
    #[default]
    Whole,
    /// A process, which holds its writer back when it falls behind.
    Streaming,
    Gone,
}

impl Link {
    const BACKLOG: usize = 256 << 10;

    pub fn closed() -> Self {
        Self {
            closed: true,
            ..Self::default()
        }
    }

    pub fn close(&mut self) {
        self.closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn has_unsent(&self) -> bool {
        self.sent < self.bytes.len()
    }

    pub fn is_backed_up(&self) -> bool {
        self.reader == Reader::Streaming && self.bytes.len() >= Self::BACKLOG
    }

    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// Drops what is here and whatever else arrives.
    pub fn discard(&mut self) {
        (self.bytes, self.sent, self.reader) = (Vec::new(), 0, Reader::Gone);
    }

    /// Writes as much as a non-blocking pipe takes.
    pub fn send(&mut self, mut pipe: impl Write) -> io::Result<()> {
        self.reader = Reader::Streaming;
        while self.has_unsent() {
            self.sent += pipe.write(&self.bytes[self.sent..])?;
        }
        self.bytes.clear();
        self.sent = 0;
        Ok(())
    }
}

/// Where one command's output goes, and the record of it.
pub(super) struct Outlets {
    pub record: Executed,
    pub stdout: Sink,
    pub stderr: Sink,
    written: u64,
    limit: u64,
}

impl Outlets {
    pub fn new(argv: Vec<OsString>, stdout: Sink, stderr: Sink, limit: u64) -> Self {
        Self {
            record: Executed::new(argv),
            stdout,
            stderr,
            written: 0,
            limit,
        }
    }

    /// `next` is the input of the following command, if there is one.
    pub fn write(
        &mut self,
        sink: &Sink,
        bytes: &[u8],
        next: Option<&mut Link>,
    ) -> Result<(), Fault> {
        self.written += bytes.len() as u64;
        self.check(self.written)?;
        match (sink, next) {
            (Sink::Log, _) => self.record.stderr.push(bytes),
            (Sink::Onward, None) => self.record.stdout.push(bytes),
            (Sink::Onward, Some(next)) => {
                if let Sink::Onward = self.stderr {
                    self.record.diverted.push(bytes);
                }
                if next.reader != Reader::Gone {
                    next.bytes.extend_from_slice(bytes);
                }
            }
            (Sink::File(output), _) => (&output.file).write_all(bytes).map_err(|error| {
                Fault::Refused(format!("cannot write {}: {error}", output.path.display()))
            })?,
        }
        Ok(())
    }

    /// Holds a process that writes straight to a file to the same limit.
    pub fn check_files(&self) -> Result<(), Fault> {
        for sink in [&self.stdout, &self.stderr] {
            if let Sink::File(output) = sink {
                self.check(output.file.metadata()?.len().saturating_sub(output.start))?;
            }
        }
        Ok(())
    }

    /// `failure` is the command's status as the shell sees it, unless that is success.
    pub fn into_record(self, failure: Option<Status>) -> Executed {
        let mut record = self.record;
        record.failed = failure.is_some();
        if let (Some(_), Sink::File(output)) = (failure, self.stderr)
            && output.path.is_file()
            && let Ok(mut file) = File::open(&output.path)
            && file.seek(SeekFrom::Start(output.start)).is_ok()
        {
            let _ = io::copy(&mut file.take(self.limit), &mut record.diverted);
        }
        record
    }

    fn check(&self, bytes: u64) -> Result<(), Fault> {
        if bytes > self.limit {
            return Err(Fault::Flood {
                program: self.record.argv[0].clone(),
                limit: self.limit,
            });
        }
        Ok(())
    }
}
