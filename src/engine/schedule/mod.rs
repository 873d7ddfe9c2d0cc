//! Runs a plan on a pool of workers and tells the caller what happens. It prints nothing.
//!
//! The unit of work is an independent RUN line, or all the dependent lines of a test. Units start
//! in the plan's order and, within a test, in file order. So a line that lit would never have
//! reached cannot keep an earlier one from running. Lines that turn out to have used each other's
//! files run again in order before their test gets a result.

mod attempt;
mod clock;
mod control;
mod groups;
mod inbox;
mod meeting;
mod options;
mod source_tree;
mod units;
mod uses;
mod verdict;
mod worker;

use std::ops::ControlFlow;

use rayon::ThreadPool;
use rayon::prelude::*;

pub(crate) use options::Options;
pub(super) use units::lines_of_units;
pub(crate) use units::width;

use super::cancellation::{Cancellation, Stop};
use super::executor::Executor;
use crate::model::{Code, Event, Reason, TestResult};
use crate::plan::{Plan, Test};
use crate::suite::state::State;
use attempt::TestAttempt;
use control::Control;
use units::units;
use worker::Worker;

pub(super) struct Scheduler<'a> {
    pub options: &'a Options,
    pub pool: &'a ThreadPool,
    pub executor: &'a dyn Executor,
    pub cancellation: &'a Cancellation,
    /// The places of the tests in the order in which they start, if that is not the plan's.
    pub order: Option<&'a [usize]>,
    pub state: &'a State,
}

impl Scheduler<'_> {
    /// Gives every test of the plan a result, and returns what ended the run early, if anything did.
    /// `listen` runs on the calling thread and may end the run by breaking.
    pub fn run(
        &self,
        plan: &Plan,
        mut listen: impl FnMut(Event) -> ControlFlow<()>,
    ) -> Option<Stop> {
        let control = Control::new(self.cancellation, self.options.max_failures);
        let attempts: Vec<TestAttempt> = (plan.tests.iter())
            .map(|test| TestAttempt::new(test, units(test).len()))
            .collect();
        let (events, inbox) = inbox::open();
        let worker = Worker {
            options: self.options,
            executor: self.executor,
            control: &control,
            state: self.state,
            groups: groups::Groups::default(),
            events,
        };
        self.pool.in_place_scope(|scope| {
            scope.spawn(|_| {
                // Dropping the worker closes the channel, which ends the loop below.
                let worker = worker;
                let queue = (0..attempts.len()).flat_map(|turn| {
                    let index = self.order.map_or(turn, |order| order[turn]);
                    let attempt = &attempts[index];
                    let units = units(attempt.test).into_iter();
                    units.map(move |unit| (index, attempt, unit))
                });
                queue
                    .par_bridge()
                    .for_each(|(index, attempt, unit)| worker.work(index, attempt, unit));
            });
            for event in inbox {
                if listen(event).is_break() {
                    self.cancellation.cancel(Stop::Listener);
                }
            }
        });
        control.cut_short()
    }
}

/// The result of a test that a signal did not give the time to end.
pub(crate) fn abandoned(test: &Test) -> TestResult {
    let mut result = verdict::of_attempt(test, attempt::State::default());
    if test.verdict.is_none() {
        (result.code, result.reason) = (Code::Skipped, Some(Reason::new(Stop::Signal.describe())));
    }
    result
}
