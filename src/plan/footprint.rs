//! Everything outside the scratch directory that some RUN lines can depend on, where that is provable.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use bstr::ByteSlice;

use super::effects::Effects;
use super::{Line, Test, flags};
use crate::shell::{ShellMode, syntax};

#[derive(Default)]
pub(crate) struct Footprint {
    /// The names of the commands, builtins included.
    pub commands: BTreeSet<OsString>,
    /// Every path that a word or a part of one could mean. Most do not exist.
    pub paths: BTreeSet<PathBuf>,
    /// Those among the test's own temporary files, which the lines themselves produce.
    pub temporary: BTreeSet<PathBuf>,
}

impl Footprint {
    /// `None` if a line may read files that it does not name, or writes outside `%t`.
    pub fn of(test: &Test, lines: &[&Line]) -> Option<Self> {
        if test.shell == ShellMode::Bash {
            return None;
        }
        let settings = &test.file.settings;
        let cwd = test.file.working_directory();
        let is_temporary = |path: &PathBuf| {
            test.scratch
                .as_ref()
                .is_some_and(|scratch| scratch.owns(path))
        };
        let mut footprint = Self::default();
        let mut paths = vec![test.file.source()];
        let mut add_word = |word: &[u8]| {
            paths.extend(readings(word).map(|name| cwd.join(OsStr::from_bytes(name))));
            !is_unforeseeable(word)
        };
        let options = settings
            .env
            .get(OsStr::new("FILECHECK_OPTS"))
            .map_or(&[][..], |options| options.as_bytes());
        let configured = settings
            .shell
            .filecheck_args
            .iter()
            .map(|arg| arg.as_bytes());
        if !configured
            .chain(options.fields())
            .all(|word| !word.starts_with(b"@") && add_word(word))
        {
            return None;
        }
        let mut named = Vec::new();
        for line in lines {
            let command = syntax::parse(&line.command).ok()?;
            let effects = Effects::of(&command, &cwd, &settings.known_tools);
            let mut words = command.commands().flat_map(|command| &command.words);
            if effects.opaque
                || effects.open_ended
                || !effects.writes.iter().all(is_temporary)
                || !words.all(|word| add_word(&word.text))
            {
                return None;
            }
            named.extend(effects.names);
            footprint
                .commands
                .extend(flags::invocations(&command).map(|invocation| invocation.program().into()));
        }
        (footprint.temporary, footprint.paths) =
            paths.into_iter().chain(named).partition(is_temporary);
        Some(footprint)
    }
}

/// The parts of a word that a tool might take for a path, as in `--load=a,b` or `-Idir`.
fn readings(word: &[u8]) -> impl Iterator<Item = &[u8]> {
    let glued = if let [b'-', letter, rest @ ..] = word
        && *letter != b'-'
    {
        rest
    } else {
        &[]
    };
    let pieces = word.split(|byte| b"=,;:<>() ".contains(byte));
    pieces
        .chain([word, glued])
        .filter(|piece| !piece.is_empty() && !piece.starts_with(b"-"))
}

/// Words with which a known tool depends on more than its files: another choice of program or
/// libraries, the host's processor, source files named in debug information, a whole tree.
fn is_unforeseeable(word: &[u8]) -> bool {
    [&b"PATH="[..], b"LD_", b"DYLD_", b"FILECHECK_OPTS=@"]
        .iter()
        .any(|start| word.starts_with(start))
        || word == b"native"
        || word.ends_with(b"=native")
        || [&b"-i"[..], b"--source", b"-r", b"-R", b"--recursive"].contains(&word)
}
