//! The command that runs a failed test again as this run did, from any directory.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::config::Overrides;
use crate::plan::{RunLines, Test};
use crate::shell::FileCheckMode;
use crate::text;

/// The variables that change what the tools do, and that another shell may not have.
const VARIABLES: [&str; 2] = ["FILECHECK_OPTS", "LD_LIBRARY_PATH"];

#[derive(Clone, Default)]
pub(crate) struct Reproducer {
    /// A `cd` to where litrun was started, if that can matter.
    directory: String,
    /// The command up to the test's path, quoted for sh.
    start: String,
    /// The name of a site config, without `.py`.
    site_config: String,
}

impl Reproducer {
    pub fn new(config: &Overrides, run_lines: RunLines) -> Self {
        // Naming every field makes a new setting a decision to be taken here.
        let Overrides {
            ignore_files,
            config_prefix,
            lit,
            has_parameters,
            path,
            exec_root,
            timeout,
            max_output,
            filecheck,
            // These depend on the test.
            marks: _,
            // The flags for lit include those that make these three.
            coverage: _,
            bash_wrapper: _,
            features: _,
        } = config;
        let absolute = |path: &Path| {
            std::path::absolute(path)
                .unwrap_or(path.into())
                .into_os_string()
        };
        let mut words = vec![std::env::current_exe().map_or("litrun".into(), OsString::from)];
        let mut add = |flag: &str, value: Option<OsString>| {
            words.extend([flag.into()].into_iter().chain(value))
        };
        path.iter()
            .for_each(|path| add("--path", Some(absolute(path))));
        exec_root
            .iter()
            .for_each(|root| add("--exec-root", Some(absolute(root))));
        timeout
            .iter()
            .for_each(|time| add("--timeout", Some(time.as_secs_f64().to_string().into())));
        max_output
            .iter()
            .for_each(|size| add("--max-output", Some(size.0.to_string().into())));
        config_prefix
            .iter()
            .for_each(|prefix| add("--config-prefix", Some(prefix.into())));
        lit.build_dir
            .iter()
            .for_each(|build| add("--build-dir", Some(absolute(build))));
        let is_name = |program: &Path| program.parent() == Some("".as_ref()) && !program.exists();
        let program = |program: &Path| {
            if is_name(program) {
                program.into()
            } else {
                absolute(program)
            }
        };
        lit.lit
            .iter()
            .for_each(|lit| add("--lit", Some(program(lit))));
        let switches = [
            (*ignore_files, "--no-config"),
            (
                matches!(filecheck, Some(FileCheckMode::External)),
                "--external-filecheck",
            ),
            (matches!(run_lines, RunLines::Serial), "--serial-run-lines"),
        ];
        switches
            .iter()
            .filter(|(is_on, _)| *is_on)
            .for_each(|(_, flag)| add(flag, None));

        words.extend(lit.flags.iter().filter(|flag| *flag != "--quiet").cloned());

        // A parameter may be a relative path.
        let directory = std::env::current_dir().ok().filter(|_| *has_parameters);
        let variables = VARIABLES.iter().filter_map(|name| {
            let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
            Some(format!("{name}={} ", quote(&value)))
        });
        let words = words.iter().map(|word| quote(word) + " ");
        Self {
            directory: directory
                .map(|path| format!("cd {} && ", quote(path.as_os_str())))
                .unwrap_or_default(),
            start: variables.chain(words).collect(),
            site_config: format!("{}.site.cfg", config_prefix.as_deref().unwrap_or("lit")),
        }
    }

    /// It ends in the test's path, so that `:LINE` can follow.
    pub fn command(&self, test: &Test) -> String {
        // An llc that came from PATH comes from there again, behind the configured directories.
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let tools = test
            .file
            .settings
            .toolchain
            .llc
            .as_deref()
            .and_then(Path::parent);
        let tools =
            tools.filter(|tools| std::env::split_paths(&inherited).any(|each| each == *tools));
        let path = tools.map(|tools| format!("PATH={}:\"$PATH\" ", quote(tools.as_os_str())));
        let (
            Self {
                directory, start, ..
            },
            path,
        ) = (self, path.unwrap_or_default());
        let marks = test.file.settings.marks.flags_for(&test.file.names());
        let marks: String = marks
            .iter()
            .map(|flag| quote(flag.as_ref()) + " ")
            .collect();
        format!(
            "{directory}{path}{start}{marks}{}",
            quote(self.argument(test).as_os_str())
        )
    }

    /// A test with a site config is named by its place in the build tree, where that config is.
    fn argument(&self, test: &Test) -> PathBuf {
        let build = &test.file.suite.exec_root;
        let has = |suffix| build.join(format!("{}{suffix}", self.site_config)).exists();
        match has(".py") || has("") {
            true => build.join(&test.file.path),
            false => test.file.source(),
        }
    }
}

/// One word for sh, on one line and in printable characters.
fn quote(word: &OsStr) -> String {
    let printable = word.to_str().filter(|text| text::name(text) == *text);
    match printable.and_then(|text| shlex::try_quote(text).ok()) {
        Some(quoted) => quoted.into_owned(),
        None => {
            let spell = |&byte: &u8| match byte.is_ascii_alphanumeric() || b"/._".contains(&byte) {
                true => char::from(byte).to_string(),
                false => format!("\\{byte:03o}"),
            };
            let format: String = word.as_encoded_bytes().iter().map(spell).collect();
            format!("\"$(printf '{format}')\"")
        }
    }
}
