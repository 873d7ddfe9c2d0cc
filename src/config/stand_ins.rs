//! Tells LLVM's `FileCheck`, `not` and `count`, which litrun stands in for, from a project's own
//! programs with those names.

use std::ffi::OsStr;
use std::path::Path;

use super::suite::Settings;
use crate::files::is_script;
use crate::shell::{FileCheckMode, find_program};

const FILECHECK: &str = "FileCheck";
const HELPERS: [&str; 2] = ["not", "count"];

/// LLVM's three are compiled programs, and are installed side by side.
pub(super) fn is_llvms(program: &Path) -> bool {
    let has_filecheck_beside = |path: &Path| path.with_file_name(FILECHECK).is_file();
    (program.ends_with(FILECHECK) || HELPERS.iter().any(|name| program.ends_with(name)))
        && program.is_file()
        && !is_script(program)
        && (has_filecheck_beside(program)
            || (program.canonicalize()).is_ok_and(|real| has_filecheck_beside(&real)))
}

/// Has the tests run a FileCheck of the project's own that is on their PATH. Fails if that has a
/// `not` or `count` of its own, which only lit would run.
pub(super) fn yield_to_path(settings: &mut Settings) -> Result<(), String> {
    let Some(search_path) = settings.env.get(OsStr::new("PATH")) else {
        return Ok(());
    };
    let own = |name: &str| {
        find_program(name.as_ref(), search_path, "/".as_ref()).filter(|path| !is_llvms(path))
    };
    if own(FILECHECK).is_some() {
        settings.shell.filecheck = FileCheckMode::External;
    }
    match HELPERS.into_iter().find_map(own) {
        Some(path) => Err(format!("{} is not LLVM's", crate::text::name(path))),
        None => Ok(()),
    }
}
