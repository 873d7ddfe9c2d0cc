//! Everything that one command's tests share: threads, the launcher, temporary space, the cache and
//! cancellation.
//!
//! A command opens a session, has it discover and plan tests, and runs the plan. Dropping the session
//! cleans up.

mod opening;
mod probing;

use std::io;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Once, OnceLock, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rayon::ThreadPool;
use tempfile::TempDir;

use super::cache::{self, Cache};
use super::cancellation::{Cancellation, Stop};
use super::executor::{Cached, Delegating, Executor, Local, Verification};
use super::pool::Pool;
use super::probe::{Probe, Probing};
use super::schedule::{self, Scheduler};
use super::shell_command;
use super::survey::{self, Surveyor};
use crate::model::{Event, Results, TestResult};
use crate::plan::{self, Order, Plan, Role, RunLines, Test};
use crate::process::observe::{self, Unavailable};
use crate::process::trace::Tracer;
use crate::process::{self, Launcher, signals};
use crate::shell::{Links, Replacements, Wrappers};
use crate::shortage;
use crate::suite::config::Overrides;
use crate::suite::discovery::{self, TestFile};
use crate::suite::state::{Access, State};
use crate::suite::toolchain::Toolchain;
use crate::text;

/// What the command line asks of a session.
#[derive(Default)]
pub(crate) struct Options {
    pub config: Overrides,
    pub schedule: schedule::Options,
    pub cache: Option<cache::Options>,
    pub workers: usize,
    pub max_time: Option<Duration>,
    pub fork_server: bool,
    pub debug: bool,
}

/// Something that the user should hear about. The engine itself prints nothing.
pub(crate) enum Notice {
    Warning(String),
    /// A warning that the run may not test what was meant.
    VerdictWarning(String),
    Note(String),
    Debug(String),
}

pub(crate) struct Session<'a> {
    options: &'a Options,
    access: Access,
    notify: fn(Notice),
    pool: Pool,
    /// The number asked for, or as many as fit in the system's limits.
    max_workers: usize,
    /// Why fewer fit. It is given once, when that first makes a difference.
    limit_warning: Mutex<Option<String>>,
    cancellation: Cancellation,
    pub(super) state: State,
    /// As the last plan had it, for the reruns of its tests.
    pub(super) run_lines: RunLines,
    /// The tests' TMPDIR, unless they keep litrun's.
    temp: Option<TempDir>,
    links: Links,
    wrappers: Wrappers,
    /// While a plan runs with another toolchain than that of the options.
    other_toolchain: Option<Toolchain>,
    /// Chosen when the first plan runs.
    launcher: OnceLock<Launcher>,
    cache: Option<Cache>,
    verification: Option<Verification>,
    /// Set while a plan is run to find the lines that execute some code.
    probe: Option<Arc<Probe>>,
    /// As the last plan had it.
    order: Order,
}

impl<'a> Session<'a> {
    /// With [`Access::Look`] the session can list tests but not run them, and creates no file.
    pub fn open(options: &'a Options, access: Access, notify: fn(Notice)) -> Result<Self> {
        let mut temp = None;
        if access == Access::Claim {
            take_charge_of_process()?;
            temp = temporary_directory()?;
        }
        let capacity = process::make_room_for(options.workers);
        let limit_warning = capacity.as_ref().map(|capacity| {
            let workers = text::count(capacity.workers, "worker");
            format!(
                "using {workers} instead of {}, as {}",
                options.workers, capacity.reason
            )
        });
        Ok(Self {
            options,
            access,
            notify,
            pool: Pool::default(),
            max_workers: capacity.map_or(options.workers, |capacity| capacity.workers),
            limit_warning: Mutex::new(limit_warning),
            cancellation: Cancellation::default(),
            state: State::default(),
            run_lines: RunLines::Parallel,
            temp,
            links: Links::default(),
            wrappers: Wrappers::default(),
            other_toolchain: None,
            launcher: OnceLock::new(),
            cache: None,
            verification: None,
            probe: None,
            order: Order::Smart,
        })
    }

    /// The tests that the paths name; at least one.
    pub fn discover(&self, paths: &[PathBuf]) -> Result<Vec<TestFile>> {
        let found = thread::scope(|scope| {
            // It takes a process to learn whether commands can be observed. That is done
            // meanwhile, if the system's limits are known to leave room for two workers.
            if self.access == Access::Claim && self.max_workers > 1 {
                let _ = thread::Builder::new().spawn_scoped(scope, || self.observing());
            }
            discovery::discover(paths, &self.options.config)
        })?;
        self.warn_of_verdicts(found.warnings);
        if found.tests.is_empty() {
            bail!("no tests were found");
        }
        Ok(found.tests)
    }

    pub fn plan(&mut self, files: Vec<TestFile>, request: &plan::Request) -> Result<Plan> {
        (self.run_lines, self.order) = (request.run_lines, request.order);
        // A history or a test that could not be read would change what is selected.
        let plan = shortage::watch_all_threads(|| {
            for file in &files {
                if let Some(note) = self.state.open(&file.suite, self.access)? {
                    (self.notify)(Notice::Note(note));
                }
            }
            self.in_parallel(files.len(), || plan::plan(files, request, &self.state))?
        })??;
        self.warn_of_verdicts(plan.warnings.iter().cloned());
        Ok(plan)
    }

    /// Plans one test of an earlier plan again, as its file is now and with all its RUN lines.
    pub fn plan_again(&self, file: TestFile) -> Plan {
        plan::alone(file, self.run_lines, &self.state)
    }

    /// Does `work` on the session's threads, so that its parallel iterators use them. It has at
    /// most `jobs` things to do at once.
    pub fn in_parallel<T: Send>(&self, jobs: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
        let pool = self.pool.with_at_least(self.workers_for(jobs))?;
        Ok(pool.install(work))
    }

    /// How many workers there are for this many jobs, within the system's limits.
    pub fn workers_for(&self, jobs: usize) -> usize {
        if jobs > self.max_workers {
            self.warn(
                self.limit_warning
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .take(),
            );
        }
        self.max_workers.min(jobs).max(1)
    }

    /// Like [`Self::run`], but with this toolchain. The fork servers are new, so that a tool's memory
    /// is laid out as in no earlier run.
    pub fn run_with(
        &mut self,
        plan: &Plan,
        toolchain: &Toolchain,
        listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<Stop>> {
        if let Some(mut old) = self.launcher.take() {
            let mut launcher = self.launcher_for(plan);
            launcher.tracer = old.tracer.take();
            self.launcher = launcher.into();
        }
        self.other_toolchain = Some(toolchain.clone());
        let stop = self.run(plan, listen);
        self.other_toolchain = None;
        stop
    }

    /// Gives every test of the plan a result, and returns what ended the run early, if anything
    /// did. `listen` runs on the calling thread, and cancels the session by breaking.
    pub fn run(
        &mut self,
        plan: &Plan,
        listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<Stop>> {
        if self.options.debug
            && let Err(why) = self.observing()
        {
            self.debug(format!(
                "commands are not observed, so their words decide: {why}"
            ));
        }
        self.get_ready(plan)?;
        if let Some(time) = self.options.max_time {
            self.cancellation.cancel_after(time);
        }
        let (order, pool) = (self.survey(plan)?, self.pool_for(plan)?);
        Ok(self.schedule(plan, &pool, self.cache.as_ref(), order.as_deref(), listen))
    }

    /// Like [`Self::run`] after that has ended, with one worker and without the cache.
    pub fn run_serially(
        &self,
        plan: &Plan,
        listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Result<Option<Stop>> {
        let pool = Pool::default().with_at_least(1)?;
        Ok(self.schedule(plan, &pool, None, None, listen))
    }

    /// Runs a plan of one test, from any thread but the session's own, and without the cache: that
    /// knows each file by what it held when first read. `None` if the session was cancelled.
    pub fn rerun(&self, plan: &Plan) -> Result<Option<TestResult>> {
        let mut finished = None;
        let stop = self.schedule(plan, &*self.pool_for(plan)?, None, None, |event| {
            if let Event::TestFinished { result, .. } = event {
                finished = Some(*result);
            }
            ControlFlow::Continue(())
        });
        Ok(finished.filter(|_| stop.is_none()))
    }

    /// The wrappers through which a program other than a RUN line reaches the test's replaced tools.
    pub fn replacements(&self, test: &Test) -> io::Result<Replacements> {
        self.wrappers.install(&test.replacements(self.toolchain()))
    }

    pub fn cancel(&self, why: Stop) {
        self.cancellation.cancel(why);
    }

    /// Why the session was cancelled, if it was. It is cheap to ask often, from any thread.
    pub fn cancelled(&self) -> Option<Stop> {
        self.cancellation.reason()
    }

    /// Keeps the times and failures for later runs.
    pub fn record(&self, results: &Results) {
        if let Err(error) = self.state.record(results) {
            self.warn([format!(
                "cannot save the run state, which --filter-failed needs: {error}"
            )]);
        }
    }

    /// Keeps the tests of each numbered group of failures for later runs.
    pub fn record_groups(&self, groups: &[Vec<&TestResult>]) {
        if let Err(error) = self.state.record_groups(groups) {
            self.warn([format!(
                "cannot save the run state, which --group needs: {error}"
            )]);
        }
    }

    /// Ends the fork servers and whatever tests left running, and closes the cache. A command calls
    /// this if the warnings are to come before its reports.
    pub fn clean_up(&mut self) {
        let Some(launcher) = self.launcher.take() else {
            return;
        };
        launcher
            .notes()
            .into_iter()
            .for_each(|note| self.debug(note));
        let untraced = launcher.tracer.iter().flat_map(|it| survey::untraced(it));
        self.note(untraced.chain(self.verification.as_ref().map(Verification::note)));
        // Its servers must be gone before the remaining children are counted as leaks.
        drop(launcher);
        for note in self.cache.iter().flat_map(Cache::notes) {
            self.debug(note);
        }
        if let Some(Err(error)) = self.cache.take().map(Cache::close) {
            self.warn([format!("cannot add to the cache: {error}")]);
        }
        if let orphans @ 1.. = process::end_orphans() {
            self.warn([format!(
                "tests leaked {orphans} background process(es) outside their process groups, which were killed"
            )]);
        }
    }

    fn get_ready(&mut self, plan: &Plan) -> Result<()> {
        self.open_cache()?;
        self.launcher.get_or_init(|| {
            let mut launcher = self.launcher_for(plan);
            launcher.tracer = self.tracer().map(Arc::new);
            launcher
        });
        Ok(())
    }

    fn toolchain(&self) -> &Toolchain {
        (self.other_toolchain.as_ref()).unwrap_or(&self.options.config.toolchain)
    }

    fn pool_for(&self, plan: &Plan) -> Result<Arc<ThreadPool>> {
        self.pool
            .with_at_least(self.workers_for(schedule::width(plan)))
    }

    fn schedule(
        &self,
        plan: &Plan,
        pool: &ThreadPool,
        cache: Option<&Cache>,
        order: Option<&[usize]>,
        mut listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Option<Stop> {
        let temp = self.temp.as_ref().map(TempDir::path);
        let toolchain = self.toolchain();
        let local = Local {
            toolchain,
            wrappers: &self.wrappers,
            launcher: self.launcher.get_or_init(Launcher::default),
            links: &self.links,
            temp,
        };
        let cached = cache.map(|cache| Cached {
            cache,
            toolchain,
            verification: self.verification.as_ref(),
            inner: &local,
        });
        let probing =
            (self.probe.as_deref().zip(self.cache.as_ref())).map(|(probe, cache)| Probing {
                probe,
                cache,
                toolchain,
                inner: &local,
            });
        let uncached = probing.as_ref().map_or(&local as &dyn Executor, |it| it);
        let executor = Delegating {
            toolchain,
            wrappers: &self.wrappers,
            temp,
            inner: cached.as_ref().map_or(uncached, |it| it),
        };
        let scheduler = Scheduler {
            options: &self.options.schedule,
            pool,
            executor: &executor,
            cancellation: &self.cancellation,
            order,
            state: &self.state,
        };
        scheduler.run(plan, |mut event| {
            if let Event::TestFinished { test, result } = &mut event {
                plan.tests[*test].show_replacements(toolchain, result);
                shell_command::add_to(result, &plan.tests[*test], toolchain);
            }
            listen(event)
        })
    }

    /// Says what a rebuild means for the plan. Returns the order of its tests, if that changes.
    fn survey(&self, plan: &Plan) -> Result<Option<Vec<usize>>> {
        let is_wanted = (self.options.cache.as_ref()).is_some_and(|it| it.affected || it.verify);
        let (Some(cache), Some(launcher), true) = (&self.cache, self.launcher.get(), is_wanted)
        else {
            return Ok(None);
        };
        let surveyor = Surveyor {
            cache,
            launcher,
            toolchain: self.toolchain(),
            is_cancelled: &|| self.cancelled().is_some(),
        };
        let survey = self.in_parallel(plan.tests.len(), || surveyor.survey(plan))?;
        if self.cancelled().is_none() {
            self.note(survey.notes);
        }
        Ok((self.order == Order::Smart).then_some(survey.order))
    }

    fn tracer(&self) -> Option<Tracer> {
        let explain = |why: &_| {
            self.note([format!(
                "--affected falls back to --cache, because commands are not observed: {why}"
            )]);
        };
        self.cache.as_ref()?.tracer()?.inspect_err(explain).ok()
    }

    fn launcher_for(&self, plan: &Plan) -> Launcher {
        let is_one_line = matches!(&plan.tests[..], [test]
            if test.lines.iter().filter(|line| line.role != Role::Empty).count() == 1);
        if is_one_line {
            self.debug(
                "tools are spawned, since a single RUN line cannot repay a fork server".into(),
            );
        }
        if self.options.fork_server && !is_one_line {
            Launcher::with_fork_server()
        } else {
            Launcher::default()
        }
    }

    fn observing(&self) -> Result<(), Unavailable> {
        match self.options.schedule.observe {
            true => observe::availability(),
            false => Err(Unavailable::turned_off()),
        }
    }

    fn open_cache(&mut self) -> Result<()> {
        if let (None, Some(options)) = (&self.cache, &self.options.cache)
            && let Some(directory) = (options.directory.clone()).or(self.state.cache_directory())
        {
            let temp = self.temp.as_ref().map(TempDir::path);
            self.cache = Some(Cache::open(&directory, options, temp, self.observing())?);
            self.verification = options.verify.then(Verification::default);
        }
        Ok(())
    }

    fn note(&self, notes: impl IntoIterator<Item = String>) {
        notes.into_iter().map(Notice::Note).for_each(self.notify);
    }

    fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        warnings
            .into_iter()
            .map(Notice::Warning)
            .for_each(self.notify);
    }

    fn warn_of_verdicts(&self, warnings: impl IntoIterator<Item = String>) {
        (warnings.into_iter().map(Notice::VerdictWarning)).for_each(self.notify);
    }

    fn debug(&self, text: String) {
        if self.options.debug {
            (self.notify)(Notice::Debug(text));
        }
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.clean_up();
    }
}

/// Makes this process answer signals and adopt what tests leave behind.
fn take_charge_of_process() -> Result<()> {
    static ONCE: Once = Once::new();
    let mut listening = Ok(());
    ONCE.call_once(|| {
        listening = signals::listen();
        process::adopt_orphans();
    });
    listening.context("cannot handle signals")
}

fn temporary_directory() -> Result<Option<TempDir>> {
    let make = || TempDir::with_prefix("lit-tmp-");
    (std::env::var_os("LIT_PRESERVES_TMP").is_none().then(make))
        .transpose()
        .context("cannot make a temporary directory; check TMPDIR")
}
