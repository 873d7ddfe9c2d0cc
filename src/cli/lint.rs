//! The flags of `litrun lint`, and the command that they make.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;

use super::python::ConfigArgs;
use super::values::seconds;
use crate::config::{LintPolicy, Overrides, Rule};
use crate::lint::{self, Format};
use crate::process::signals;
use crate::report::{Terminal, message};
use crate::run::{self, Conclusion};
use crate::{discovery, text};

#[derive(Args)]
pub(super) struct LintArgs {
    /// Test files or directories
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// How findings are printed
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Make each unambiguous repair with which the test passes
    #[arg(long)]
    fix: bool,
    /// Do not report these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<Rule>,
    /// Report these rules, even if they are off by default or allowed by the config
    #[arg(
        long,
        value_name = "RULE",
        value_delimiter = ',',
        hide_possible_values = true
    )]
    enable: Vec<Rule>,
    /// Look for tools here first
    #[arg(long, value_name = "DIR")]
    path: Vec<PathBuf>,
    /// Ignore every configuration file
    #[arg(long)]
    no_config: bool,
    /// The time for each test that --fix runs; 0 is no limit
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How many threads to use [default: the usable cores]
    #[arg(short = 'j', long, value_name = "N", env = "LIT_MAX_WORKERS")]
    workers: Option<NonZeroUsize>,
    #[command(flatten)]
    configs: ConfigArgs,
}

impl LintArgs {
    pub fn execute(self, terminal: &mut Terminal) -> Result<Conclusion> {
        let overrides = Overrides {
            ignore_files: self.no_config,
            path: self.path,
            timeout: self.timeout,
            ..self.configs.resolve([])
        };
        let policy = LintPolicy {
            allow: self.allow.into_iter().collect(),
            enable: self.enable.into_iter().collect(),
        };
        let found = discovery::discover(&self.paths, &overrides)?;
        (found.warnings.iter()).for_each(message::warning);
        let (for_lit, tests): (Vec<_>, Vec<_>) =
            (found.tests.into_iter()).partition(|test| test.delegated.is_some());
        if !for_lit.is_empty() {
            let count = crate::text::count(for_lit.len(), "test");
            message::warning(format_args!("passing over {count} that only lit can read"));
        }
        if tests.is_empty() {
            bail!("no tests were found");
        }
        let workers = self
            .workers
            .or_else(|| std::thread::available_parallelism().ok());
        let pool = run::pool(workers.map_or(1, NonZeroUsize::get).min(256))?;

        let mut report = pool.install(|| lint::lint(&tests, &policy));
        let kept = if self.fix {
            lint::fix(&report, &pool)?
        } else {
            0
        };
        if let Some(signal) = signals::received() {
            return Ok(Conclusion::Signalled(signal));
        }
        if kept > 0 {
            report = pool.install(|| lint::lint(&tests, &policy));
        }
        self.format.print(&report.findings, terminal)?;
        if self.format == Format::Text {
            let repairs = match self.fix {
                true => format!("kept {}; ", text::count(kept, "repair")),
                false => String::new(),
            };
            let tests = text::count(tests.len(), "test");
            terminal.print(&format!("Linted {tests}: {repairs}{}\n", report.tally()));
        }
        Ok(if report.findings.is_empty() {
            Conclusion::Fine
        } else {
            Conclusion::Failures
        })
    }
}
