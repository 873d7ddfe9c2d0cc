//! One run from start to end: discovery, planning, scheduling and reports.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use anyhow::{Context, Result, bail};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::cache::{self, Cache};
use crate::config::Overrides;
use crate::discovery::{self, TestFile};
use crate::lint::Reminder;
use crate::outcome::{Event, Results};
use crate::plan::{self, Plan};
use crate::process::{self, Launcher, signals};
use crate::report::{self, Console, Reports, Terminal, message};
use crate::schedule::{self, Resources, Stop};
use crate::state::{Access, State};
use crate::text;
use crate::update::{self, Rerun, Rewritten, Updater};

/// Matching recurses as deep as a pattern nests, within stated limits.
const WORKER_STACK: usize = 16 << 20;

/// A resolved command line.
pub(crate) struct Options {
    pub paths: Vec<PathBuf>,
    pub config: Overrides,
    pub request: plan::Request,
    pub schedule: schedule::Options,
    pub report: report::Options,
    pub update: Option<update::Options>,
    pub cache: Option<cache::Options>,
    pub workers: usize,
    pub fork_server: bool,
    pub allow_empty: bool,
    /// Whether the times and failures are kept for later runs.
    pub record: bool,
    pub debug: bool,
}

/// How a command ended, short of an error.
pub(crate) enum Conclusion {
    Fine,
    Failures,
    /// Cut short by this signal, or by what stands for it.
    Signalled(i32),
}

/// A plan, with what it takes to run it once.
pub(crate) struct Round<'a> {
    pub plan: Plan,
    options: &'a Options,
    state: State,
    start: Start,
}

/// When the work on a round began.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    instant: Instant,
    time: SystemTime,
}

/// What a round leaves behind.
pub(crate) struct Ending {
    pub results: Results,
    /// The tests that `--update-tests` replaced.
    pub rewritten: Vec<Rewritten>,
}

/// Runs the tests.
pub(crate) fn run(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    let start = Start::now();
    take_charge()?;
    let reports = Reports::prepare(&options.report)?;
    let round = Round::plan(discover(options)?, options, Access::Claim, start)?;
    round.check_selection()?;
    let reminder = (!options.report.verbosity.terse).then(|| Reminder::of(&round.plan));
    let results = round.run(terminal, &mut || false)?.results;
    let conclusion = conclude(&results, &reports, terminal);
    if let Some(reminder) = reminder.filter(|_| !results.interrupted) {
        reminder.print(
            pool(options.workers.min(results.tests.len()).max(1)).ok(),
            terminal,
        );
    }
    conclusion
}

/// Makes this process answer signals and adopt what tests leave behind. Called once.
pub(crate) fn take_charge() -> Result<()> {
    signals::listen().context("cannot handle signals")?;
    process::adopt_orphans();
    Ok(())
}

/// The tests that the paths name; at least one.
pub(crate) fn discover(options: &Options) -> Result<Vec<TestFile>> {
    let found = discovery::discover(&options.paths, &options.config)?;
    found.warnings.iter().for_each(message::warning);
    if found.tests.is_empty() {
        bail!("no tests were found");
    }
    Ok(found.tests)
}

/// Writes the reports of a round.
pub(crate) fn conclude(
    results: &Results,
    reports: &Reports,
    terminal: &mut Terminal,
) -> Result<Conclusion> {
    let written = reports.finish(results, terminal);
    match signals::received() {
        Some(signal) => {
            written.unwrap_or_else(message::error);
            Ok(Conclusion::Signalled(signal))
        }
        None if results.interrupted => {
            written.map(|()| Conclusion::Signalled(signal_hook::consts::SIGPIPE))
        }
        None => written.map(|()| Conclusion::of(results)),
    }
}

/// Prints the suites that the paths name.
pub(crate) fn show_suites(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    terminal.print(&report::suites::listing(&discover(options)?)?);
    Ok(Conclusion::Fine)
}

pub(crate) fn show_suites_and_tests(
    options: &Options,
    terminal: &mut Terminal,
) -> Result<Conclusion> {
    let files = discover(options)?;
    terminal.print(&report::suites::listing(&files)?);
    list(files, options, terminal)
}

/// Prints the features that the tests' conditions name.
pub(crate) fn show_used_features(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    let features = Vec::from_iter(plan::used_features(&discover(options)?));
    terminal.print(&(features.join(" ") + "\n"));
    Ok(Conclusion::Fine)
}

/// Prints the names of the selected tests.
pub(crate) fn show_tests(options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    list(discover(options)?, options, terminal)
}

fn list(files: Vec<TestFile>, options: &Options, terminal: &mut Terminal) -> Result<Conclusion> {
    let round = Round::plan(files, options, Access::Look, Start::now())?;
    round.check_selection()?;
    let mut names: Vec<_> = round
        .plan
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

impl Start {
    pub fn now() -> Self {
        Self {
            instant: Instant::now(),
            time: SystemTime::now(),
        }
    }
}

impl<'a> Round<'a> {
    /// `files` is not empty.
    pub fn plan(
        files: Vec<TestFile>,
        options: &'a Options,
        access: Access,
        start: Start,
    ) -> Result<Self> {
        Self::plan_for(&options.request, files, options, access, start)
    }

    /// Plans with `request` in place of the one in `options`.
    pub fn plan_for(
        request: &plan::Request,
        files: Vec<TestFile>,
        options: &'a Options,
        access: Access,
        start: Start,
    ) -> Result<Self> {
        let state = State::open(files.iter().map(|test| &*test.suite), access)?;
        state.notes.iter().for_each(message::note);
        let pool = pool(options.workers.min(files.len()))?;
        let plan = pool.install(|| plan::plan(files, request, &state))?;
        plan.warnings.iter().for_each(message::warning);
        Ok(Self {
            plan,
            options,
            state,
            start,
        })
    }

    /// Refuses a run that would pass by testing nothing.
    pub fn check_selection(&self) -> Result<()> {
        if self.plan.selected == 0 && !self.options.allow_empty {
            let hint = if self.options.request.only_failed {
                "; --filter-failed keeps only those that failed last time"
            } else {
                ""
            };
            bail!(
                "none of the {} is selected{hint} (--allow-empty-runs accepts this)",
                text::count(self.plan.discovered, "test")
            );
        }
        Ok(())
    }

    /// Runs the plan and records the history. `abandon` is asked often; a yes ends the round as
    /// an interrupt would.
    pub fn run(self, terminal: &mut Terminal, abandon: &mut dyn FnMut() -> bool) -> Result<Ending> {
        let mut ending = execute(&self, terminal, abandon)?;
        ending.results.elapsed = self.start.instant.elapsed().as_secs_f64();
        if self.options.record
            && let Err(error) = self.state.record(&ending.results)
        {
            message::warning(format_args!(
                "cannot save the run state, which --filter-failed needs: {error}"
            ));
        }
        ending.results.unpack();
        Ok(ending)
    }
}

fn execute(
    round: &Round,
    terminal: &mut Terminal,
    abandon: &mut dyn FnMut() -> bool,
) -> Result<Ending> {
    let Round { plan, options, .. } = round;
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
    let launcher = launcher(round);
    let temp = temp.as_ref().map(|temp| temp.path());
    let cache = open_cache(round, temp)?;
    let resources = Resources {
        pool: &pool(workers)?,
        launcher: &launcher,
        temp,
        cache: cache.as_ref(),
    };

    let mut results = Results {
        excluded: plan.discovered - plan.tests.len(),
        excluded_tests: plan.excluded.clone(),
        shard: plan.shard.clone(),
        ..Results::default()
    };
    results.tests.reserve_exact(plan.tests.len());
    let mut console = Console::new(plan, workers, &options.report.verbosity, terminal);
    let (stop, rewritten) = run_and_update(round, &resources, |event| {
        console.handle(&event);
        if let Event::TestFinished { result, .. } | Event::TestUnreached { result } = event {
            results.tests.push(*result);
        }
        if console.is_closed() || abandon() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    drop(console);
    results.sort();
    results.interrupted = matches!(stop, Some(Stop::Signal | Stop::Listener));
    // Under -q nothing may have asked llc yet, and asking takes as long as a short test.
    let is_stored = options.report.json.is_some() || options.report.html.is_some();
    results.llvm = plan.tests.first().filter(|_| is_stored).and_then(|test| {
        test.file
            .suite
            .settings
            .toolchain
            .release()?
            .ok()
            .map(String::from)
    });

    if let Some(stop) = stop.filter(|&stop| stop != Stop::Listener) {
        message::warning(format_args!(
            "{}, so the remaining tests were skipped",
            stop.describe()
        ));
    }
    if options.debug {
        launcher.notes().iter().for_each(message::debug);
    }
    drop(launcher);
    if let Some(Err(error)) = cache.map(Cache::close) {
        message::warning(format_args!("cannot add to the cache: {error}"));
    }
    if let orphans @ 1.. = process::end_orphans() {
        message::warning(format_args!(
            "tests leaked {orphans} background process(es) outside their process groups, which were killed"
        ));
    }
    Ok(Ending { results, rewritten })
}

/// Runs the plan. Under `--update-tests`, `listen` hears of a failure once its repair was tried.
fn run_and_update(
    round: &Round,
    resources: &Resources,
    mut listen: impl FnMut(Event) -> ControlFlow<()>,
) -> (Option<Stop>, Vec<Rewritten>) {
    let Round {
        plan,
        options,
        state,
        start,
    } = round;
    let Some(update) = &options.update else {
        return (
            schedule::run(plan, &options.schedule, resources, listen),
            Vec::new(),
        );
    };
    let mut updater = Updater::new(update, plan, start.time);
    let stop = schedule::run(plan, &options.schedule, resources, |event| {
        updater
            .screen(event)
            .map_or(ControlFlow::Continue(()), &mut listen)
    });
    let rerun = Rerun {
        request: &options.request,
        state,
        schedule: &schedule::Options {
            max_failures: None,
            max_time: None,
            ..options.schedule.clone()
        },
        // The cache knows each file by what it held when the run first read it.
        resources: &Resources {
            cache: None,
            ..*resources
        },
    };
    let is_late =
        || (options.schedule.max_time).is_some_and(|most| start.instant.elapsed() >= most);
    let should_stop = || stop == Some(Stop::Listener) || signals::received().is_some() || is_late();
    let mut is_broken_off = false;
    let rewritten = updater.finish(options.workers, &rerun, &should_stop, |event| {
        let flow = listen(event);
        is_broken_off |= flow.is_break();
        flow
    });
    let late_stop = signals::received().map(|_| Stop::Signal);
    (
        late_stop
            .or(is_broken_off.then_some(Stop::Listener))
            .or(stop),
        rewritten,
    )
}

fn launcher(round: &Round) -> Launcher {
    let is_single = matches!(&round.plan.tests[..], [test] if test.lines.iter().filter(|line| line.role != plan::Role::Empty).count() == 1);
    if is_single && round.options.debug {
        message::debug("tools are spawned, since a single RUN line cannot repay a fork server");
    }
    if round.options.fork_server && !is_single {
        Launcher::with_fork_server()
    } else {
        Launcher::default()
    }
}

fn open_cache(round: &Round, temp: Option<&Path>) -> Result<Option<Cache>> {
    let Some(options) = &round.options.cache else {
        return Ok(None);
    };
    let directory = options
        .directory
        .clone()
        .or_else(|| round.state.cache_directory());
    directory
        .map(|directory| Cache::open(&directory, options.size, temp))
        .transpose()
}

pub(crate) fn pool(threads: usize) -> Result<ThreadPool> {
    let builder = ThreadPoolBuilder::new()
        .num_threads(threads)
        .stack_size(WORKER_STACK);
    builder
        .build()
        .with_context(|| format!("cannot start {threads} workers; lower -j"))
}
