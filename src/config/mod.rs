//! Resolves `lit.toml`, Python configs and the defaults into suites and per-directory settings.
//! Later stages cannot tell where a suite came from.

mod environment;
mod file;
mod lint;
mod marks;
mod names;
mod overrides;
mod probe;
mod python;
mod size;
mod toolchain;

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result};

pub(crate) use lint::{LintPolicy, Rule};
pub(crate) use marks::Marks;
pub(crate) use overrides::Overrides;
pub(crate) use size::Size;
pub(crate) use toolchain::Toolchain;

use crate::delegate::Lit;
use crate::process::Environment;
use crate::script::{Condition, Features, Preset, Substitution};
use crate::shell::{self, FileCheckMode};
use file::ConfigFile;
pub(crate) use names::Names;

/// The variables that name a run's own temporary directory.
pub(crate) const TEMP_VARIABLES: [&str; 4] = ["TMPDIR", "TMP", "TEMP", "TEMPDIR"];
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
    pub scratch: ScratchLayout,
    /// What a Python config has set up, such as a temporary directory, lasts as long as its lit.
    pub _lit: Option<Arc<Lit>>,
}

/// Where a suite's `%t` files go.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ScratchLayout {
    /// In a directory for each test, with the run state.
    Private,
    /// In `Output` below the test's working directory, as in lit.
    Output,
}

/// Tests of which only so many may run at once.
#[derive(Clone, Debug)]
pub(crate) struct ParallelismGroup {
    pub name: String,
    pub limit: usize,
}

/// The kind of file that makes a directory the root of a suite.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Root {
    Toml,
    Python,
}

/// What applies to the tests of one directory.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub suffixes: Vec<String>,
    pub excludes: Vec<String>,
    /// All must hold, or the directory's tests are UNSUPPORTED.
    pub requires: Vec<Condition>,
    /// Whether they are UNSUPPORTED whatever the features.
    pub unsupported: bool,
    pub preset: Preset,
    pub substitutions: Vec<Substitution>,
    pub group: Option<ParallelismGroup>,
    pub timeout: Option<Duration>,
    /// Programs that write no file unless told to, beside those that the planner knows.
    pub known_tools: Vec<String>,
    pub lint: LintPolicy,
    pub shell: shell::Options,
    pub marks: Arc<Marks>,
    /// Whether each RUN line gets an `LLVM_PROFILE_FILE` of its own.
    pub coverage: bool,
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

/// Reads configuration files as discovery comes to their directories.
pub(crate) struct Loader {
    overrides: Overrides,
    /// By PATH, so that each llc is asked about itself once.
    toolchains: HashMap<OsString, Arc<Toolchain>>,
    /// Those of Python configs, by PATH and by the llc that a substitution names.
    described_toolchains: HashMap<(OsString, Option<PathBuf>), Arc<Toolchain>>,
    names: Names,
    suite_names: HashSet<String>,
    pub warnings: Vec<String>,
}

impl Loader {
    pub fn new(mut overrides: Overrides) -> Result<Self> {
        overrides.check_directories()?;
        Ok(Self {
            names: Names::new(overrides.config_prefix.as_deref()),
            overrides,
            toolchains: HashMap::new(),
            described_toolchains: HashMap::new(),
            suite_names: HashSet::new(),
            warnings: Vec::new(),
        })
    }

    /// The kind of configuration file that marks `directory` as the root of a suite, if one does.
    pub fn root(&self, directory: &Path) -> Option<Root> {
        let has = |names| !self.overrides.ignore_files && find(directory, names).is_some();
        if has(std::slice::from_ref(&self.names.suite)) {
            Some(Root::Toml)
        } else {
            (has(&self.names.python_site) || has(&self.names.python_suite)).then_some(Root::Python)
        }
    }

    /// The suite whose root is `directory`, with the defaults if it has no configuration.
    pub fn suite(&mut self, directory: &Path) -> Result<Suite> {
        let root = directory
            .canonicalize()
            .with_context(|| format!("cannot open {}", directory.display()))?;
        let mut file = ConfigFile::default();
        if self.root(&root) == Some(Root::Toml) {
            file = ConfigFile::read(&root.join(&self.names.suite), file::Scope::Suite)?;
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
            name: self.unique_name(name),
            scratch: ScratchLayout::Private,
            _lit: None,
            root,
            exec_root,
            settings,
        })
    }

    /// The settings of `directory`, given those of its parent.
    pub fn enter(&mut self, parent: &Arc<Settings>, directory: &Path) -> Result<Arc<Settings>> {
        if !self.overrides.ignore_files {
            if let Some(path) = find(directory, std::slice::from_ref(&self.names.local)) {
                let file = ConfigFile::read(&path, file::Scope::Directory)?;
                return Ok(Arc::new(self.apply(Settings::clone(parent), file)?));
            } else if let Some(python) = find(directory, &self.names.python_local) {
                self.warnings.push(format!(
                    "{} is not read in a suite without a Python config; put its settings in a {}",
                    python.display(),
                    self.names.local
                ));
            }
        }
        Ok(Arc::clone(parent))
    }

    /// The warnings about all that was loaded.
    pub fn finish(mut self) -> Vec<String> {
        if self.overrides.has_parameters && self.described_toolchains.is_empty() {
            let warning = "--param has no effect, since no suite here has a Python config";
            self.warnings.push(warning.into());
        }
        self.warnings
    }

    /// Test names must differ, or reports would merge them.
    fn unique_name(&mut self, wanted: String) -> String {
        let (mut name, mut number) = (wanted.clone(), 1);
        while !self.suite_names.insert(name.clone()) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }

    fn defaults() -> Settings {
        let strings = |items: &[&str]| items.iter().map(|&item| item.into()).collect();
        Settings {
            suffixes: strings(&[".ll", ".mir"]),
            excludes: strings(&["Inputs"]),
            requires: Vec::new(),
            unsupported: false,
            preset: Preset::default(),
            substitutions: Vec::new(),
            group: None,
            timeout: None,
            known_tools: Vec::new(),
            lint: LintPolicy::default(),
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
            marks: Arc::default(),
            coverage: false,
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
        settings.lint.overlay(file.lint);
        settings.timeout = file.timeout.or(settings.timeout);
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
        shell.max_output = file.max_output.map_or(shell.max_output, |size| size.0);
        shell.filecheck = file.filecheck.unwrap_or(shell.filecheck);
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
        self.overrides.impose(&mut settings);
        let directories = [
            &self.overrides.path[..],
            self.overrides.build_tools().as_slice(),
            &settings.tool_directories,
        ]
        .concat();
        let search_path = toolchain::search_path(directories.clone(), &settings.base_path)?;
        settings.env.insert("PATH".into(), search_path.clone());
        let toolchain = self.toolchains.entry(search_path).or_insert_with(|| {
            let mut toolchain = Toolchain::find(&settings.env);
            toolchain.named = directories;
            Arc::new(toolchain)
        });
        settings.toolchain = Arc::clone(toolchain);
        Ok(settings)
    }
}

/// The first of `names` in `directory`. A dangling link counts, so that reading it fails aloud.
fn find(directory: &Path, names: &[String]) -> Option<PathBuf> {
    names
        .iter()
        .map(|name| directory.join(name))
        .find(|path| path.symlink_metadata().is_ok())
}
