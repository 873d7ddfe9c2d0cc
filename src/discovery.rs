//! Turns the paths on the command line into test files. It never reads one.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use walkdir::WalkDir;

use crate::config::{Loader, Overrides, Settings, Suite};
use crate::state::STATE_DIRECTORY;
use crate::text;

const NEVER_ENTERED: [&str; 4] = ["Output", ".git", ".svn", STATE_DIRECTORY];

/// The tests that the paths name, each once, sorted by suite and path.
pub(crate) struct Discovered {
    pub tests: Vec<TestFile>,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct TestFile {
    pub suite: Arc<Suite>,
    pub settings: Arc<Settings>,
    /// Relative to the suite's root.
    pub path: PathBuf,
    /// The lines named as `FILE:LINE`; empty when the whole file was asked for.
    pub lines: BTreeSet<u32>,
}

impl TestFile {
    /// `SUITE :: path`, as lit prints it.
    pub fn name(&self) -> String {
        crate::outcome::full_name(&self.suite.name, &text::name(&self.path))
    }

    pub fn source(&self) -> PathBuf {
        self.suite.root.join(&self.path)
    }

    /// The directory in which the test runs.
    pub fn working_directory(&self) -> PathBuf {
        let mut directory = self.suite.exec_root.join(&self.path);
        directory.pop();
        directory
    }
}

pub(crate) fn discover(arguments: &[PathBuf], overrides: &Overrides) -> Result<Discovered> {
    let mut search = Search {
        loader: Loader::new(overrides.clone())?,
        suites: BTreeMap::new(),
        places: HashMap::new(),
        tests: Vec::new(),
        nested_links: HashSet::new(),
    };
    for argument in arguments {
        let found = search.tests.len();
        search.argument(argument)?;
        if search.tests.len() == found {
            search.loader.warnings.push(format!(
                "{} has no tests; a test's name must end in one of the suite's `suffixes`",
                argument.display()
            ));
        }
    }
    let Search {
        mut tests, loader, ..
    } = search;
    tests.sort_by(|a, b| {
        (&a.suite.name, a.path.as_os_str()).cmp(&(&b.suite.name, b.path.as_os_str()))
    });
    tests.dedup_by(|again, first| {
        let is_same = Arc::ptr_eq(&again.suite, &first.suite) && again.path == first.path;
        if is_same && (again.lines.is_empty() || first.lines.is_empty()) {
            first.lines.clear();
        } else if is_same {
            first.lines.append(&mut again.lines);
        }
        is_same
    });
    Ok(Discovered {
        tests,
        warnings: loader.warnings,
    })
}

struct Search {
    loader: Loader,
    /// By root.
    suites: BTreeMap<PathBuf, Arc<Suite>>,
    /// The directories above the arguments, so that their files are read once.
    places: HashMap<PathBuf, Place>,
    tests: Vec<TestFile>,
    /// The links to directories that were reached through other links.
    nested_links: HashSet<PathBuf>,
}

/// A directory within a suite.
#[derive(Clone)]
struct Place {
    suite: Arc<Suite>,
    settings: Arc<Settings>,
    path: PathBuf,
}

impl Search {
    fn argument(&mut self, argument: &Path) -> Result<()> {
        let (path, line) = split_line_number(argument);
        let is_directory = path
            .metadata()
            .with_context(|| format!("cannot open {}", path.display()))?
            .is_dir();
        let path = absolute(path)?;
        match (path.parent(), path.file_name()) {
            (Some(directory), Some(name)) if !is_directory => {
                let place = self.locate(directory)?;
                if has_test_suffix(name, &place.settings) {
                    self.add(&place, name, line);
                }
                Ok(())
            }
            _ if line.is_some() => {
                bail!("{}: only a file can have a line number", argument.display())
            }
            _ => self.locate(&path).and_then(|place| self.walk(place)),
        }
    }

    /// Finds the suite above a directory, and goes down from its root through the local configs.
    fn locate(&mut self, directory: &Path) -> Result<Place> {
        if let Some(place) = self.places.get(directory) {
            return Ok(place.clone());
        }
        let has_root = |directory: &Path| {
            directory
                .ancestors()
                .any(|above| self.loader.is_root(above))
        };
        let real = directory.canonicalize()?;
        let place = match (directory.parent(), directory.file_name()) {
            (Some(parent), Some(name)) if !self.loader.is_root(directory) && has_root(parent) => {
                let parent = self.locate(parent)?;
                self.descend(&parent, name)?
            }
            // A link from outside leads into a suite.
            _ if real != directory && has_root(&real) => self.locate(&real)?,
            _ => self.root(&real)?,
        };
        self.places.insert(directory.into(), place.clone());
        Ok(place)
    }

    fn root(&mut self, directory: &Path) -> Result<Place> {
        let root = directory.canonicalize()?;
        if !self.suites.contains_key(&root) {
            let mut suite = self.loader.suite(&root)?;
            // Test names must differ, or reports would merge them.
            let name = suite.name.clone();
            let mut number = 1;
            while self.suites.values().any(|other| other.name == suite.name) {
                number += 1;
                suite.name = format!("{name}-{number}");
            }
            self.suites.insert(root.clone(), Arc::new(suite));
        }
        let suite = Arc::clone(&self.suites[&root]);
        Ok(Place {
            settings: Arc::clone(&suite.settings),
            suite,
            path: PathBuf::new(),
        })
    }

    fn descend(&mut self, parent: &Place, name: &OsStr) -> Result<Place> {
        let path = parent.path.join(name);
        let directory = parent.suite.root.join(&path);
        if self.loader.is_root(&directory) {
            return self.root(&directory);
        }
        let settings = self.loader.enter(&parent.settings, &directory)?;
        Ok(Place {
            suite: Arc::clone(&parent.suite),
            settings,
            path,
        })
    }

    fn walk(&mut self, start: Place) -> Result<()> {
        let top = start.suite.root.join(&start.path);
        let exec_root = start
            .suite
            .exec_root
            .canonicalize()
            .ok()
            .filter(|root| *root != start.suite.root);
        let mut entries = WalkDir::new(&top)
            .min_depth(1)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter();
        let mut places = vec![start];
        while let Some(entry) = entries.next() {
            let (path, depth) = match &entry {
                Ok(entry) => (entry.path(), entry.depth()),
                Err(error) => (error.path().unwrap_or(&top), error.depth()),
            };
            places.truncate(depth.max(1));
            let place = &places[places.len() - 1];
            let name = path.file_name().unwrap_or_default();
            let is_excluded = place
                .settings
                .excludes
                .iter()
                .any(|excluded| name == excluded.as_str());
            let is_test = !is_excluded
                && !name.as_bytes().starts_with(b".")
                && has_test_suffix(name, &place.settings);
            let is_skipped = is_excluded || NEVER_ENTERED.iter().any(|never| name == *never);
            match &entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    let is_output = exec_root.as_deref() == Some(path);
                    if is_skipped
                        || is_output
                        || (entry.path_is_symlink() && self.is_circular(path))
                    {
                        entries.skip_current_dir();
                    } else {
                        places.push(self.descend(place, name)?);
                    }
                }
                Err(_) if depth > 0 && is_skipped => {}
                Err(error) if error.loop_ancestor().is_some() => self.warn_of_loop(path),
                Err(_) if path.is_dir() => {
                    return entry.map(drop).context("cannot list a directory of tests");
                }
                // A dangling link with a test's name is a test, so that it is reported.
                _ if is_test => self.add(place, name, None),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether following a link to a directory would repeat work. A link above the start of the
    /// walk would; so would links that lead to each other, whose orders are too many to try.
    fn is_circular(&mut self, link: &Path) -> bool {
        let parent = link.parent().unwrap_or(link);
        let (Ok(real_parent), Ok(target)) = (parent.canonicalize(), link.canonicalize()) else {
            return true;
        };
        let is_nested = real_parent != parent;
        let is_circular = real_parent.starts_with(target)
            || (is_nested
                && !self
                    .nested_links
                    .insert(real_parent.join(link.file_name().unwrap_or_default())));
        if is_circular {
            self.warn_of_loop(link);
        }
        is_circular
    }

    fn warn_of_loop(&mut self, link: &Path) {
        let warning = format!(
            "{} is a symbolic link that loops; it was not followed",
            link.display()
        );
        self.loader.warnings.push(warning);
    }

    fn add(&mut self, place: &Place, name: &OsStr, line: Option<u32>) {
        self.tests.push(TestFile {
            suite: Arc::clone(&place.suite),
            settings: Arc::clone(&place.settings),
            path: place.path.join(name),
            lines: line.into_iter().collect(),
        });
    }
}

fn has_test_suffix(name: &OsStr, settings: &Settings) -> bool {
    settings
        .suffixes
        .iter()
        .any(|suffix| name.as_bytes().ends_with(suffix.as_bytes()))
}

/// Reads `FILE:LINE`, unless a file has that very name.
fn split_line_number(argument: &Path) -> (&Path, Option<u32>) {
    let split = argument
        .as_os_str()
        .as_bytes()
        .rsplit_once_str(":")
        .filter(|_| !argument.exists());
    match split.and_then(|(file, line)| Some((file, line.to_str().ok()?.parse().ok()?))) {
        Some((file, line)) => (Path::new(OsStr::from_bytes(file)), Some(line)),
        None => (argument, None),
    }
}

/// An absolute path without `..`, and with the links after the last `..` left alone, so that a
/// test linked into a suite belongs to that suite.
fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    let mut result = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        result.push(component);
        if component == Component::ParentDir {
            result = result.canonicalize()?;
        }
    }
    Ok(result)
}
