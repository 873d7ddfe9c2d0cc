//! Notices that a tool has been rebuilt since its server started.

use std::path::PathBuf;
use std::time::SystemTime;

use super::refusal::Refusal;
use crate::files::Stamp;

/// The executable and libraries of a server, as they were when it loaded them.
pub(super) struct Files(Vec<(PathBuf, Stamp)>);

impl Files {
    /// Refuses a file that changed after `began`, for the server may hold either version.
    pub fn loaded_since(began: SystemTime, paths: Vec<PathBuf>) -> Result<Self, Refusal> {
        let stamped = |path: PathBuf| match Stamp::of(&path) {
            // A time in the future comes from a file server's clock, and tells nothing.
            Some(stamp) if !(began..SystemTime::now()).contains(&stamp.changed) => {
                Ok((path, stamp))
            }
            _ => Err(Refusal::Changed(path)),
        };
        paths
            .into_iter()
            .map(stamped)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn check_unchanged(&self) -> Result<(), Refusal> {
        match self
            .0
            .iter()
            .find(|(path, stamp)| Stamp::of(path) != Some(*stamp))
        {
            Some((path, _)) => Err(Refusal::Changed(path.clone())),
            None => Ok(()),
        }
    }
}
