//! Counts how the calls of each forkable tool were started.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Default)]
pub(super) struct Tally(Mutex<BTreeMap<PathBuf, Calls>>);

impl Tally {
    pub fn forked(&self, tool: &Path) {
        self.tools().entry(tool.to_owned()).or_default().forked += 1;
    }

    pub fn spawned(&self, tool: &Path, reason: String) {
        let mut tools = self.tools();
        *tools
            .entry(tool.to_owned())
            .or_default()
            .spawned
            .entry(reason)
            .or_default() += 1;
    }

    /// Lines such as `/bin/llc: 7 forked, 1 spawned because a resource limit is set`.
    pub fn lines(&self) -> Vec<String> {
        let line = |(tool, calls): (&PathBuf, &Calls)| {
            let spawned = calls
                .spawned
                .iter()
                .map(|(reason, count)| format!(", {count} spawned because {reason}"));
            format!(
                "{}: {} forked{}",
                tool.display(),
                calls.forked,
                spawned.collect::<String>()
            )
        };
        self.tools().iter().map(line).collect()
    }

    fn tools(&self) -> MutexGuard<'_, BTreeMap<PathBuf, Calls>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
struct Calls {
    forked: usize,
    /// By reason.
    spawned: BTreeMap<String, usize>,
}
