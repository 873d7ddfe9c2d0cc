//! The parts of a configuration that two shards of one run must share.

use std::ffi::OsStr;
use std::path::Path;

use super::environment::TEMP_VARIABLES;
use super::suite::Settings;
use crate::shell;

/// The inherited variables that change what a tool does, besides those that end in `SAN_OPTIONS`.
const DECISIVE_VARIABLES: [&str; 3] = ["FILECHECK_OPTS", "GTEST_FILTER", "QEMU_CPU"];

impl Settings {
    /// The settings that can change a result without changing a test's plan, each as a name and a
    /// text. Every field is named here, so a new one has to be listed or given its reason.
    pub fn comparable(&self) -> Vec<(&'static str, String)> {
        let Self {
            timeout,
            shell,
            coverage,
            // These decide which tests there are, their conditions and their commands, all of
            // which are compared.
            suffixes: _,
            excludes: _,
            requires: _,
            unsupported: _,
            preset: _,
            substitutions: _,
            marks: _,
            own_features: _,
            features: _,
            // Its flag is compared.
            ignore_checks: _,
            // These are compared one variable and one tool at a time.
            env: _,
            installation: _,
            substituted_paths: _,
            tool_directories: _,
            base_path: _,
            // These change no result.
            group: _,
            known_tools: _,
            lint: _,
        } = self;
        let shell::Options {
            max_output,
            filecheck,
            filecheck_args,
            mode,
            pipefail,
            bash_wrapper,
            // A tool gives the same result however it is started.
            fork_tools: _,
            builtin_paths: _,
            // Compared only among the machines that have a FileCheck.
            filecheck_versions: _,
        } = shell;
        vec![
            ("the timeout", format!("{timeout:?}")),
            ("the output limit", max_output.to_string()),
            ("which FileCheck runs", format!("{filecheck:?}")),
            ("FileCheck's arguments", format!("{filecheck_args:?}")),
            ("the shell", format!("{mode:?} {pipefail} {bash_wrapper:?}")),
            ("coverage", coverage.to_string()),
        ]
    }
}

/// Whether a variable in the tests' environment may differ between the machines of one run: it lists
/// directories, or it was passed on from litrun's own environment and holds no tool's options.
pub(crate) fn describes_machine(name: &OsStr, value: &OsStr) -> bool {
    let is_inherited = std::env::var_os(name).is_some_and(|own| own == value);
    let name = name.to_string_lossy();
    let is_decisive = DECISIVE_VARIABLES.contains(&&*name) || name.ends_with("SAN_OPTIONS");
    name.ends_with("PATH") || TEMP_VARIABLES.contains(&&*name) || (is_inherited && !is_decisive)
}

/// A config file's text, whatever its line ends. A TOML file is also without its comments, and
/// without the keys that say where this machine keeps things.
pub(crate) fn comparable_text(path: &Path) -> Option<String> {
    let bytes = crate::files::read_regular(path, 16 << 20).ok()?;
    let text = crate::text::printable(&bytes);
    let text = text.trim_start_matches('\u{feff}').trim_end();
    let table = (path.extension() == Some("toml".as_ref())).then(|| text.parse::<toml::Table>());
    let Some(Ok(mut table)) = table else {
        return Some(text.into());
    };
    table.retain(|key, _| !["path", "exec_root"].contains(&key));
    serde_json::to_string(&table).ok()
}
