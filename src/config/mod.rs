//! Resolves `lit.toml`, `lit.local.toml` and the defaults into suites and per-directory settings.
//! Later stages cannot tell where a suite came from.

mod environment;
mod file;
mod probe;
mod size;
mod toolchain;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};

pub(crate) use size::Size;
pub(crate) use toolchain::Toolchain;

use crate::process::Environment;
use crate::script::{Condition, Features, Substitution};
use crate::shell::{self, FileCheckMode};
use file::ConfigFile;

pub(crate) const SUITE_FILE: &str = "lit.toml";
pub(crate) const LOCAL_FILE: &str = "lit.local.toml";
/// The variables that name a run's own temporary directory.
pub(crate) const TEMP_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];
const PYTHON_SUITE_FILES: [&str; 4] = ["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];
const PYTHON_LOCAL_FILES: [&str; 2] = ["lit.local.cfg.py", "lit.local.cfg"];
const DEFAULT_MAX_OUTPUT: Size = Size(512 << 20);

/// A tree of tests.
#[derive(Clone, Debug)]
pub(crate) struct Suite {
    pub name: String,
    /// Absolute, with symbolic links resolved.
    pub root: PathBuf,
    /// Where tests run and the run state is kept; the root unless configured.
    pub exec_root: PathBuf,
    /// The settings of the root directory.
    pub settings: Arc<Settings>,
}

/// What applies to the tests of one directory.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    /// All must hold, or the directory's tests are UNSUPPORTED.
    pub requires: Vec<Condition>,
    pub substitutions: Vec<Substitution>,
    pub timeout: Option<Duration>,
    /// Programs that write no file unless told to, beside those that the planner knows.
    pub known_tools: Vec<String>,
    pub shell: shell::Options,
    /// The environment that every test starts with.
    pub env: Environment,
    pub toolchain: Arc<Toolchain>,
    /// The `path` directories, innermost first.
    tool_directories: Vec<PathBuf>,
    /// PATH before the tool directories are put in front.
    base_path: OsString,
    own_features: Vec<String>,
    features: OnceLock<Result<Features, String>>,
}

impl Settings {
    /// The configured and probed features. The first call waits for llc.
    pub fn features(&self) -> Result<&Features, &str> {
        let features = self.features.get_or_init(|| {
            let mut features = self.toolchain.features()?;
            features.extend(self.own_features.iter().cloned());
            Ok(features)
        });
        features.as_ref().map_err(String::as_str)
    }
}

/// What the command line says about configuration. It outranks every file.
#[derive(Clone, Default)]
pub(crate) struct Overrides {
    pub ignore_files: bool,
    pub path: Vec<PathBuf>,
    pub exec_root: Option<PathBuf>,
    /// Zero turns a configured timeout off.
    pub timeout: Option<Duration>,
    pub max_output: Option<Size>,
    pub filecheck: Option<FileCheckMode>,
}

/// Reads configuration files as discovery comes to their directories.
pub(crate) struct Loader {
    overrides: Overrides,
    /// By PATH, so that each llc is asked about itself once.
    toolchains: HashMap<OsString, Arc<Toolchain>>,
    pub warnings: Vec<String>,
}

impl Loader {
    pub fn new(mut overrides: Overrides) -> Result<Self> {
        for directory in &mut overrides.path {
            *directory = toolchain::existing_directory(directory)
                .with_context(|| format!("--path {}", directory.display()))?;
        }
        Ok(Self {
            overrides,
            toolchains: HashMap::new(),
            warnings: Vec::new(),
        })
    }

    /// Whether a configuration file marks `directory` as the root of a suite.
    pub fn is_root(&self, directory: &Path) -> bool {
        !self.overrides.ignore_files
            && (find(directory, &[SUITE_FILE]).or_else(|| find(directory, &PYTHON_SUITE_FILES)))
                .is_some()
    }

    /// The suite whose root is `directory`, with the defaults if it has no configuration.
    pub fn suite(&mut self, directory: &Path) -> Result<Suite> {
        let root = directory
            .canonicalize()
            .with_context(|| format!("cannot open {}", directory.display()))?;
        let mut file = ConfigFile::default();
        if self.is_root(&root) {
            if let (None, Some(python)) =
                (find(&root, &[SUITE_FILE]), find(&root, &PYTHON_SUITE_FILES))
            {
                bail!(
                    "{}: Python configs are not supported; put a {SUITE_FILE} beside it, or pass --no-config to run with the defaults",
                    python.display()
                );
            }
            file = ConfigFile::read(&root.join(SUITE_FILE), file::Scope::Suite)?;
        }
        let name = file
            .name
            .take()
            .unwrap_or_else(|| crate::text::name(root.file_name().unwrap_or("root".as_ref())));
        let exec_root = match self.overrides.exec_root.clone().or(file.exec_root.take()) {
            Some(directory) => std::path::absolute(directory)?,
            None => root.clone(),
        };
        let settings = self.apply(Self::defaults(), file)?;
        let settings = self.enter(&Arc::new(settings), &root)?;
        Ok(Suite {
            name,
            root,
            exec_root,
            settings,
        })
    }

    /// The settings of `directory`, given those of its parent.
    pub fn enter(&mut self, parent: &Arc<Settings>, directory: &Path) -> Result<Arc<Settings>> {
        if !self.overrides.ignore_files {
            if let Some(path) = find(directory, &[LOCAL_FILE]) {
                let file = ConfigFile::read(&path, file::Scope::Directory)?;
                return Ok(Arc::new(self.apply(Settings::clone(parent), file)?));
            } else if let Some(python) = find(directory, &PYTHON_LOCAL_FILES) {
                self.warnings.push(format!(
                    "{} is not read in a suite without a Python config; put its settings in a {LOCAL_FILE}",
                    python.display()
                ));
            }
        }
        Ok(Arc::clone(parent))
    }

    fn defaults() -> Settings {
        let strings = |items: &[&str]| items.iter().map(|&item| item.into()).collect();
        Settings {
            suffixes: strings(&[".ll", ".mir"]),
            excludes: strings(&["Inputs"]),
            requires: Vec::new(),
            substitutions: Vec::new(),
            timeout: None,
            known_tools: Vec::new(),
            shell: shell::Options {
                max_output: DEFAULT_MAX_OUTPUT.0,
                filecheck: FileCheckMode::BuiltIn,
                filecheck_args: Vec::new(),
                fork_tools: strings(&["llc", "opt"]),
                mode: shell::ShellMode::Internal,
                pipefail: true,
                builtin_paths: Vec::new(),
                bash_wrapper: Vec::new(),
            },
            env: environment::inherited(),
            toolchain: Arc::default(),
            tool_directories: Vec::new(),
            base_path: std::env::var_os("PATH").unwrap_or_default(),
            own_features: Vec::new(),
            features: OnceLock::new(),
        }
    }

    /// Lays a file, and then the command line, over `settings`.
    fn apply(&mut self, mut settings: Settings, file: ConfigFile) -> Result<Settings> {
        let overrides = &self.overrides;
        settings.suffixes = file.suffixes.unwrap_or(settings.suffixes);
        settings.excludes = file.excludes.unwrap_or(settings.excludes);
        settings.requires.extend(file.requires);
        if let Some(mode) = file.shell {
            settings.own_features.retain(|feature| feature != "shell");
            (settings.own_features)
                .extend((mode == shell::ShellMode::Bash).then(|| "shell".into()));
        }
        settings.own_features.extend(file.features);
        settings.features = OnceLock::new();
        settings.known_tools.extend(file.known_tools);
        settings.timeout = overrides
            .timeout
            .or(file.timeout)
            .or(settings.timeout)
            .filter(|t| !t.is_zero());
        // A directory's rules go first, so that their values can use the suite's.
        settings.substitutions.retain(|old| {
            file.substitutions
                .iter()
                .all(|new| new.pattern != old.pattern)
        });
        settings.substitutions.splice(..0, file.substitutions);

        let shell = &mut settings.shell;
        shell.fork_tools.extend(file.fork_tools);
        shell.mode = file.shell.unwrap_or(shell.mode);
        shell.max_output = overrides
            .max_output
            .or(file.max_output)
            .map_or(shell.max_output, |size| size.0);
        shell.filecheck = overrides
            .filecheck
            .or(file.filecheck)
            .unwrap_or(shell.filecheck);
        if let Some(args) = file.filecheck_args {
            shell.filecheck_args = args;
        }

        settings.base_path = file
            .env
            .get("PATH".as_ref() as &std::ffi::OsStr)
            .cloned()
            .unwrap_or(settings.base_path);
        settings.env.extend(file.env);
        settings.tool_directories.splice(..0, file.path);
        let directories = [&overrides.path[..], &settings.tool_directories].concat();
        let search_path = toolchain::search_path(directories, &settings.base_path)?;
        settings.env.insert("PATH".into(), search_path.clone());
        let toolchain = self
            .toolchains
            .entry(search_path)
            .or_insert_with(|| Arc::new(Toolchain::find(&settings.env)));
        settings.toolchain = Arc::clone(toolchain);
        Ok(settings)
    }
}

/// The first of `names` in `directory`. A dangling link counts, so that reading it fails aloud.
fn find(directory: &Path, names: &[&str]) -> Option<PathBuf> {
    names
        .iter()
        .map(|name| directory.join(name))
        .find(|path| path.symlink_metadata().is_ok())
}
