//! One run from start to end: discovery, planning, scheduling and reports.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::config::Overrides;
use crate::discovery;
use crate::outcome::{Event, Results};
use crate::plan::{self, Plan};
use crate::process::{self, Launcher, signals};
use crate::report::{self, Console, Reports, Terminal, diagnose};
use crate::schedule::{self, Resources, Stop};
use crate::state::{Access, State};
use crate::text;

/// Matching recurses as deep as a pattern nests, within stated limits.
const WORKER_STACK: usize = 16 << 20;

/// A resolved command line.
pub(crate) struct Options {
    pub paths: Vec<PathBuf>,
    pub config: Overrides,
    pub request: plan::Request,
    pub schedule: schedule::Options,
    pub report: report::Options,
    pub workers: usize,
    pub fork_server: bool,
    pub allow_empty: bool,
    pub debug: bool,
}

/// How a command ended, short of an error.
pub(crate) enum Conclusion {
    Fine,
    Failures,
    /// Cut short by this signal, or by what stands for it.
    Signalled(i32),
}

/// Runs the tests.
pub(crate) fn run(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    let start = Instant::now();
    signals::listen().context("cannot handle signals")?;
    process::adopt_orphans();
    let reports = Reports::prepare(&options.report)?;
    let (plan, state) = prepare(options, Access::Claim)?;
    let mut results = execute(&plan, options, terminal)?;
    results.elapsed = start.elapsed().as_secs_f64();
    if let Err(error) = state.record(&results) {
        diagnose(
            "warning",
            format_args!("cannot save the run state, which --filter-failed needs: {error}"),
        );
    }
    let written = reports.finish(&results, terminal);
    match signals::received() {
        Some(signal) => {
            written.unwrap_or_else(|error| diagnose("error", error));
            Ok(Conclusion::Signalled(signal))
        }
        None if results.interrupted => {
            written.map(|()| Conclusion::Signalled(signal_hook::consts::SIGPIPE))
        }
        None => written.map(|()| Conclusion::of(&results)),
    }
}

/// Prints the names of the selected tests.
pub(crate) fn show_tests(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    let (plan, _) = prepare(options, Access::Look)?;
    let mut names: Vec<_> = plan
        .tests
        .iter()
        .map(|test| format!("  {}\n", test.file.name()))
        .collect();
    names.sort();
    terminal.print(&format!("-- Available Tests --\n{}", names.concat()));
    Ok(Conclusion::Fine)
}

impl Conclusion {
    pub fn of(results: &Results) -> Self {
        if results.has_failures() {
            Self::Failures
        } else {
            Self::Fine
        }
    }
}

fn prepare(options: &Options, access: Access) -> Result<(Plan, State)> {
    let found = discovery::discover(&options.paths, &options.config)?;
    found
        .warnings
        .iter()
        .for_each(|warning| diagnose("warning", warning));
    if found.tests.is_empty() {
        bail!("no tests were found");
    }
    let state = State::open(found.tests.iter().map(|test| &*test.suite), access)?;
    state.notes.iter().for_each(|note| diagnose("note", note));
    let pool = pool(options.workers.min(found.tests.len()))?;
    let plan = pool.install(|| plan::plan(found.tests, &options.request, &state))?;
    plan.warnings
        .iter()
        .for_each(|warning| diagnose("warning", warning));
    if plan.selected == 0 && !options.allow_empty {
        let hint = if options.request.only_failed {
            "; --filter-failed keeps only those that failed last time"
        } else {
            ""
        };
        bail!(
            "none of the {} is selected{hint} (--allow-empty-runs accepts this)",
            text::count(plan.discovered, "test")
        );
    }
    Ok((plan, state))
}

fn execute(plan: &Plan, options: &Options, terminal: &mut Terminal) -> Result<Results> {
    let workers = options.workers.min(schedule::width(plan)).max(1);
    process::make_room_for(workers);
    let temp = match std::env::var_os("LIT_PRESERVES_TMP") {
        Some(_) => None,
        None => Some(
            tempfile::Builder::new()
                .prefix("lit-tmp-")
                .tempdir()
                .context("cannot make a temporary directory; check TMPDIR")?,
        ),
    };
    let launcher = if options.fork_server {
        Launcher::with_fork_server()
    } else {
        Launcher::default()
    };
    let resources = Resources {
        pool: &pool(workers)?,
        launcher: &launcher,
        temp: temp.as_ref().map(|temp| temp.path()),
    };

    let mut results = Results {
        excluded: plan.discovered - plan.tests.len(),
        shard: plan.shard.clone(),
        ..Results::default()
    };
    results.tests.reserve_exact(plan.tests.len());
    let mut console = Console::new(plan, workers, &options.report.verbosity, terminal);
    let stop = schedule::run(plan, &options.schedule, &resources, |event| {
        console.handle(&event);
        if let Event::TestFinished { result, .. } | Event::TestUnreached { result } = event {
            results.tests.push(*result);
        }
        if console.is_closed() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    drop(console);
    results.sort();
    results.interrupted = matches!(stop, Some(Stop::Signal | Stop::Listener));
    results.llvm = plan.tests.first().and_then(|test| {
        test.file
            .suite
            .settings
            .toolchain
            .release()?
            .ok()
            .map(String::from)
    });

    if let Some(stop) = stop.filter(|&stop| stop != Stop::Listener) {
        diagnose(
            "warning",
            format_args!("{}, so the remaining tests were skipped", stop.describe()),
        );
    }
    if options.debug {
        launcher
            .notes()
            .iter()
            .for_each(|note| diagnose("debug", note));
    }
    drop(launcher);
    if let orphans @ 1.. = process::end_orphans() {
        diagnose(
            "warning",
            format_args!(
                "tests leaked {orphans} background process(es) outside their process groups, which were killed"
            ),
        );
    }
    Ok(results)
}

fn pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(WORKER_STACK);
    builder
        .build()
        .with_context(|| format!("cannot start {threads} workers; lower -j"))
}
