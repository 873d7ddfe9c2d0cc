//! Finds the LLVM tools that a suite would call.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::probe::{self, Version};
use crate::process::Environment;
use crate::shell::find_program;
use crate::shortage::{self, Noted};
use crate::suite::script::Features;
use crate::suite::toolchain::Toolchain;

/// The tools on one search path.
#[derive(Debug, Default)]
pub(crate) struct Installation {
    pub llc: Option<PathBuf>,
    /// Whether `--tool` gave the llc, which then says nothing of where the other tools are.
    is_llc_chosen: bool,
    /// Whether the tests' features come from llc, so that its absence is worth a word.
    pub gives_features: bool,
    /// The directories of `--path` and `path`.
    pub(super) named: Vec<PathBuf>,
    env: Environment,
    /// Asked for only when needed, so that tests can start while llc answers.
    version: OnceLock<Result<Version, String>>,
}

impl Installation {
    /// Where llc is.
    pub fn directory(&self) -> Option<&Path> {
        self.llc.as_deref()?.parent()
    }

    /// Where llc is, if the other tools are meant to come from there too.
    pub fn own_directory(&self) -> Option<&Path> {
        self.directory().filter(|_| !self.is_llc_chosen)
    }

    /// The version that llc gives, such as `19.1.7`, or why it gave none. `None` without an llc.
    pub fn release(&self) -> Option<Result<&str, &str>> {
        let version = self.version()?.as_ref().map_err(String::as_str);
        Some(version.map(|version| version.release.as_deref().unwrap_or("of unknown version")))
    }

    /// Why llc gave no version, if it has been asked and gave none.
    pub fn failure(&self) -> Option<&str> {
        self.version.get()?.as_ref().err().map(String::as_str)
    }

    /// A warning if `program`, which is one of LLVM's tools, comes from another directory than llc's.
    pub fn check_origin(&self, program: &str) -> Option<String> {
        self.own_directory()?;
        if program == "llc" {
            let llc = self.llc.as_ref().filter(|_| !self.named.is_empty())?;
            let is_named = self
                .named
                .iter()
                .any(|directory| llc.starts_with(directory));
            return (!is_named).then(|| {
                format!(
                    "no --path or `path` directory has llc, so the tests use {}",
                    llc.display()
                )
            });
        }
        // A path or a version number says which one the test means.
        let is_plain_name =
            !program.contains('/') && !program.ends_with(|c: char| c.is_ascii_digit());
        let llc = self.llc.as_ref().filter(|_| is_plain_name)?;
        let tool = self.program(program)?;
        // Distributions link several versions' tools into one directory, so the targets count.
        let home = |path: &Path| Some(path.canonicalize().ok()?.parent()?.to_owned());
        (home(&tool) != home(llc)).then(|| {
            format!(
                "{program} is {}, outside the directory of {}; it may belong to another LLVM",
                tool.canonicalize().unwrap_or(tool).display(),
                llc.display()
            )
        })
    }

    pub(super) fn find(env: &Environment, toolchain: &Toolchain) -> Self {
        let chosen = toolchain.program("llc").map(PathBuf::from);
        let mut installation = Self {
            env: env.clone(),
            is_llc_chosen: chosen.is_some(),
            gives_features: true,
            ..Self::default()
        };
        installation.llc = chosen.or_else(|| installation.program("llc"));
        installation
    }

    /// The tools of a config that states its own features, and perhaps its llc.
    pub(super) fn described(
        env: &Environment,
        llc: Option<PathBuf>,
        toolchain: &Toolchain,
    ) -> Self {
        let found = Self::find(env, toolchain);
        Self {
            llc: llc.filter(|_| !found.is_llc_chosen).or(found.llc),
            gives_features: false,
            ..found
        }
    }

    pub(super) fn features(&self) -> Result<Features, String> {
        let mut features = match self.version() {
            Some(version) => version.clone()?.features,
            None => Features::new(),
        };
        let os = if cfg!(target_os = "macos") {
            "darwin"
        } else {
            std::env::consts::OS
        };
        features.insert(format!("system-{os}"));
        Ok(features)
    }

    fn version(&self) -> Option<&Result<Version, String>> {
        let llc = self.llc.as_ref()?;
        Some(self.version.get_or_init(|| probe::ask(llc, &self.env)))
    }

    fn program(&self, name: &str) -> Option<PathBuf> {
        find_on(self.env.get(OsStr::new("PATH"))?, name)
    }
}

/// A tool directory as an absolute path. One that is missing is an error, since the search would
/// go on to some other compiler.
pub(super) fn existing_directory(path: &Path) -> io::Result<PathBuf> {
    if shortage::is_file(path) {
        return Err(io::Error::other(
            "this is a file; name the directory that holds it",
        ));
    } else if !shortage::is_dir(path) {
        return Err(io::Error::other(
            "no such directory; build the tools or correct the path",
        ));
    }
    path.canonicalize()
}

/// The tests' PATH. Versioned installs are tried only if nothing else says where the tools are.
pub(super) fn search_path(mut directories: Vec<PathBuf>, base: &OsStr) -> Result<OsString> {
    if directories.is_empty() && find_on(base, "llc").is_none() {
        directories.extend(newest_install());
    }
    // Tests run in their own directories, where a relative entry would mean something else.
    directories
        .extend(std::env::split_paths(base).filter_map(|path| std::path::absolute(path).ok()));
    std::env::join_paths(directories).context("a tool directory's name must not contain `:`")
}

fn find_on(search_path: &OsStr, name: &str) -> Option<PathBuf> {
    find_program(
        name.as_ref(),
        search_path,
        &std::env::current_dir().unwrap_or_default(),
    )
}

/// Debian's `/usr/lib/llvm-N`, or Homebrew's `llvm@N` and unversioned `llvm`, its newest.
fn newest_install() -> Option<PathBuf> {
    let parents = [
        "/usr/lib",
        "/opt/homebrew/opt",
        "/usr/local/opt",
        "/home/linuxbrew/.linuxbrew/opt",
    ];
    let entries = parents
        .iter()
        .filter_map(|parent| std::fs::read_dir(parent).noted().ok())
        .flatten()
        .map_while(|entry| entry.noted().ok());
    let installs = entries.filter_map(|entry| {
        let major = match entry.file_name().to_str()?.strip_prefix("llvm")? {
            "" => u32::MAX,
            suffix => suffix.strip_prefix(['-', '@'])?.parse().ok()?,
        };
        Some((major, entry.path().join("bin")))
            .filter(|(_, bin)| shortage::is_file(&bin.join("llc")))
    });
    installs.max().map(|(_, bin)| bin)
}
