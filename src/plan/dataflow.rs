//! Works out which RUN lines may read what others wrote, so that selecting a line that makes some
//! output selects the lines that check it too. In doubt, a line reads.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use super::effects::Effects;

/// The earlier lines whose output a line may read, by their places in the test.
pub(crate) enum Feeders {
    Any,
    These(Vec<usize>),
}

pub(super) fn feeders(lines: &[Effects], source: &Path, scratch: &Path) -> Vec<Feeders> {
    // A file is recognised by its last name alone, which covers every way to spell its directory.
    let mut writers: HashMap<&OsStr, usize> = HashMap::new();
    let mut directories: HashSet<&Path> = HashSet::new();
    let mut all = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let reads_unnamed = line.open_ended || line.reads().any(|name| directories.contains(name));
        all.push(match reads_unnamed {
            true => Feeders::Any,
            false => Feeders::These(
                (line.reads())
                    .filter_map(|name| writers.get(name.file_name()?).copied())
                    .collect(),
            ),
        });
        // An unknown program may write to any of its words that looks like a file.
        let is_file = |name: &&Path| {
            *name != source && (name.starts_with(scratch) || name.extension().is_some())
        };
        let guesses = line.reads().filter(|_| line.opaque).filter(is_file);
        for path in line.writes.iter().map(AsRef::as_ref).chain(guesses) {
            writers.extend(path.file_name().map(|name| (name, index)));
            let above = path.ancestors().skip(1);
            directories.extend(above.take_while(|above| above.starts_with(scratch)));
        }
    }
    all
}

/// Marks each line that a marked one feeds, directly or not.
pub(super) fn spread<'a>(marks: &mut [bool], feeders: impl Iterator<Item = &'a Feeders>) {
    let mut is_any_marked = false;
    for (index, feeders) in feeders.enumerate() {
        marks[index] |= match feeders {
            Feeders::Any => is_any_marked,
            Feeders::These(lines) => lines.iter().any(|&line| marks[line]),
        };
        is_any_marked |= marks[index];
    }
}
