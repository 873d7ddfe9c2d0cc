//! Turns parsed flags into the options of each stage.

use std::num::NonZeroUsize;

use anyhow::{Result, bail};

use super::args::{ReportArgs, RunArgs, ShardArgs};
use super::shard::{Position, ShardChoice};
use crate::explain::Reproducer;
use crate::outcome::Code;
use crate::plan::{self, Order, RunLines, Selection, Sharding};
use crate::report::{self, Tables, Verbosity, Which};
use crate::shell::FileCheckMode;
use crate::{config, run, schedule};

/// How many failures `-s` prints in full.
const SUCCINCT_LOGS: usize = 3;

impl RunArgs {
    pub fn resolve(self) -> Result<run::Options> {
        let Self {
            paths,
            selection,
            execution,
            python,
            report,
            shards,
            cache,
            edit_loop,
        } = self;
        let for_lit = report.quiet.then(|| "--quiet".into());
        let report = report.resolve();
        let cores = || std::thread::available_parallelism().ok();
        let mut options = run::Options {
            paths,
            config: config::Overrides {
                ignore_files: execution.no_config,
                path: execution.path,
                exec_root: execution.exec_root,
                timeout: execution.timeout,
                max_output: execution.max_output,
                filecheck: execution
                    .external_filecheck
                    .then_some(FileCheckMode::External),
                ..python.resolve(for_lit)
            },
            request: plan::Request {
                selection: Selection {
                    names: selection.filter,
                    // An empty LIT_FILTER_OUT is an unset one, not a pattern that matches all.
                    names_out: selection
                        .filter_out
                        .into_iter()
                        .filter(|regex| !regex.as_str().is_empty())
                        .collect(),
                    targets: selection.target,
                    prefixes: selection.prefix,
                    commands: selection.run_filter,
                    commands_out: selection.run_filter_out,
                },
                only_failed: selection.filter_failed,
                sharding: shards.resolve()?,
                order: if execution.shuffle {
                    Order::Random
                } else {
                    execution.order
                },
                run_lines: if execution.serial_run_lines {
                    RunLines::Serial
                } else {
                    RunLines::Parallel
                },
            },
            schedule: schedule::Options {
                max_failures: execution.max_failures.map(NonZeroUsize::get),
                max_time: execution.max_time.filter(|time| !time.is_zero()),
                retries: execution.max_retries_per_test,
                keep_passing_output: report.needs_passing_output(),
                reproducer: Reproducer::default(),
            },
            report,
            update: edit_loop.update()?,
            workers: execution
                .workers
                .or_else(cores)
                .map_or(1, NonZeroUsize::get),
            cache: cache.resolve(),
            fork_server: !execution.no_fork_server,
            allow_empty: selection.allow_empty_runs,
            debug: execution.debug,
        };
        options.schedule.reproducer = Reproducer::new(&options.config, options.request.run_lines);
        Ok(options)
    }
}

impl ReportArgs {
    pub fn resolve(&self) -> report::Options {
        let is_verbose = self.verbose > 0 || self.show_all;
        let listed = [
            (self.show_skipped, Code::Skipped),
            (self.show_unsupported, Code::Unsupported),
            (self.show_pass, Code::Pass),
            (self.show_flakypass, Code::FlakyPass),
            (self.show_fixed, Code::Fixed),
            (self.show_xfail, Code::Xfail),
        ];
        let verbosity = Verbosity {
            results: (self.quiet || self.succinct).then_some(Which::Failed),
            logs: match (self.show_all, is_verbose, self.quiet) {
                (true, ..) => Which::All,
                (_, true, _) => Which::FailedOrFlaky,
                (.., true) => Which::Off,
                _ => Which::Failed,
            },
            max_logs: (self.succinct && !is_verbose).then_some(SUCCINCT_LOGS),
            whole_logs: is_verbose,
            progress_bar: !self.no_progress_bar && !self.quiet,
            terse: self.quiet,
            listed: listed
                .into_iter()
                .filter_map(|(is_listed, code)| is_listed.then_some(code))
                .collect(),
            tables: self.summary.unwrap_or(if self.quiet {
                Tables::None
            } else {
                Tables::Short
            }),
            slow_after: self.slow_after,
        };
        report::Options {
            verbosity,
            json: self.output.clone(),
            junit: self.junit.clone(),
            html: self.html.clone(),
            junit_detail: self.junit_detail,
        }
    }
}

impl ShardArgs {
    fn resolve(self) -> Result<Option<Sharding>> {
        let Position { index, count } = match (self.shard, self.run_shard.zip(self.num_shards)) {
            (Some(ShardChoice::Auto), _) => Position::from_environment()?,
            (Some(ShardChoice::Given(position)), _) => position,
            (None, Some((index, count))) => Position::new(index.get().into(), count.get().into())?,
            (None, None) if self.shard_timings.is_some() => {
                bail!("--shard-timings needs --shard, or --num-shards and --run-shard")
            }
            (None, None) => return Ok(None),
        };
        let timings = self
            .shard_timings
            .as_deref()
            .map(report::json::read_timings)
            .transpose()?;
        Ok(Some(Sharding {
            index,
            count,
            timings: timings.unwrap_or_default(),
        }))
    }
}
