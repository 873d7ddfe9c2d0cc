//! Walks one block's directives over the input, and finds its footing again after a mismatch.

use std::collections::HashSet;
use std::ops::Range;

use super::likeness::{self, Line, Sketch};
use super::words::Reader;
use super::{Actual, AlignedBlock, Expected, Fit, Step};
use crate::matcher::check_file::CheckFile;
use crate::matcher::dag::DagGroup;
use crate::matcher::scan::Kind;
use crate::matcher::text::{after_line_break, line_around, line_end};
use crate::matcher::verdict::{Attempt, Outcome};

/// The work allowed for one check, in pairs of a directive and a line.
const EFFORT: usize = 60_000_000;
/// What a step, a search and a line's tokens cost in that unit.
const STEP: usize = 600;
const SEARCH: usize = 30;
const LINE: usize = 100;
/// A run of NEXT directives is paired with lines this many at a time.
const WINDOW: usize = 320;
/// How many lines ahead a directive's line is looked for.
const REACH: usize = 4000;
const CONTEXT: usize = 2;

pub(super) struct Walk<'a> {
    file: &'a CheckFile,
    input: &'a [u8],
    reader: Reader<'a>,
    effort: usize,
    block: Range<usize>,
    /// The end of the last match.
    at: usize,
    /// Whether the last directive had a line, so that `at` is where the next must go on from.
    has_footing: bool,
    nots: Vec<usize>,
    /// `None` in a block that passed, which is walked only for its variables.
    steps: Option<Vec<Step>>,
    /// Where the lines that have a directive start.
    claimed: HashSet<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(file: &'a CheckFile, input: &'a [u8], cancelled: &'a dyn Fn() -> bool) -> Self {
        Self {
            file,
            input,
            reader: Reader::new(file, input, cancelled),
            effort: 0,
            block: 0..0,
            at: 0,
            has_footing: true,
            nots: Vec::new(),
            steps: None,
            claimed: HashSet::new(),
        }
    }

    /// Where the block whose last directive is `last` ends; `None` if its label is not there.
    pub fn end_of_block(&mut self, last: usize, start: usize) -> Option<usize> {
        match self.kind(last) {
            Kind::Label => Some(self.reader.find(last, start..self.input.len())?.end),
            _ => Some(self.input.len()),
        }
    }

    /// The account of a label that was not found, at which FileCheck gives up.
    pub fn without_end(&mut self, failure: &Attempt, start: usize) -> AlignedBlock {
        self.enter(0..self.input.len(), Some(Vec::new()));
        self.at = start;
        if self.kind(failure.directive) == Kind::Label {
            self.stray(failure.directive);
        }
        self.leave(None, failure)
    }

    /// Walks a block, and aligns it if it has a `failure`.
    pub fn block(
        &mut self,
        label: Option<usize>,
        directives: Range<usize>,
        range: Range<usize>,
        failure: Option<&Attempt>,
    ) -> Option<AlignedBlock> {
        self.enter(range, failure.map(|_| Vec::new()));
        let heading = label.map(|_| self.line_at(self.at));
        if let (Some(label), Some(line), Some(_)) = (label, &heading, failure) {
            let expected = self.reader.unmatched(label);
            self.push(Fit::Matched, Some(expected), Some(line.clone()));
        }
        if label.is_some() && self.file.options.enable_var_scope {
            self.reader.finder.forget_local_variables();
        }
        let mut index = directives.start;
        while index < directives.end && self.effort < EFFORT {
            index = self.advance(index..directives.end);
        }
        failure.map(|failure| self.leave(heading, failure))
    }

    fn enter(&mut self, block: Range<usize>, steps: Option<Vec<Step>>) {
        (self.at, self.block, self.steps, self.has_footing) = (block.start, block, steps, true);
        self.claimed.clear();
        self.restart_nots();
    }

    /// A block always shows a mismatch: failing all else, the one that FileCheck reported.
    fn leave(&mut self, label: Option<Range<usize>>, failure: &Attempt) -> AlignedBlock {
        if !self
            .steps
            .iter()
            .flatten()
            .any(|step| step.fit.is_mismatch())
        {
            let expected = Some(self.reader.unmatched(failure.directive));
            match (&failure.outcome, failure.found.clone()) {
                (Outcome::Excluded, Some(found)) => {
                    self.push_marked(Fit::Excluded, expected, found)
                }
                (_, Some(found)) => self.push_marked(Fit::Moved, expected, found),
                (_, None) => {
                    self.push(Fit::Missing, expected, None);
                    self.context_after(failure.searched.start, 2 * CONTEXT);
                }
            }
        }
        if !self
            .steps
            .iter()
            .flatten()
            .any(|step| step.actual.is_some())
        {
            self.push(Fit::Context, None, Some(self.line_at(self.block.start)));
        }
        AlignedBlock {
            label,
            steps: self.steps.take().unwrap_or_default(),
            is_complete: self.effort < EFFORT,
        }
    }

    /// Deals with some directives at the start of `rest`, and returns the first that is left.
    fn advance(&mut self, rest: Range<usize>) -> usize {
        let index = rest.start;
        let end_of_run = |belongs: fn(Kind) -> bool| {
            let directives = &self.file.directives[index + 1..rest.end];
            index
                + 1
                + directives
                    .iter()
                    .take_while(|each| belongs(each.kind))
                    .count()
        };
        let kind = self.kind(index);
        match kind {
            Kind::Not => self.nots.push(index),
            Kind::Dag => {
                let end = end_of_run(|kind| kind == Kind::Dag);
                self.dag_group(index..end);
                return end;
            }
            _ if self.ordered(index) => {}
            Kind::Same => self.changed(index, self.line_at(self.at)),
            _ => {
                let window = &self.file.directives[index..rest.end.min(index + WINDOW)];
                let follows = |kind| matches!(kind, Kind::Next | Kind::Empty | Kind::Same);
                let length = 1 + window[1..]
                    .iter()
                    .take_while(|each| follows(each.kind))
                    .count();
                if follows(kind) || (kind.count() == 1 && length > 2) {
                    self.has_footing &= follows(kind);
                    return self.realign(index..index + length);
                }
                self.stray(index);
                self.restart_nots();
            }
        }
        index + 1
    }

    /// Matches a directive as FileCheck does, and says whether that worked.
    fn ordered(&mut self, index: usize) -> bool {
        let kind = self.kind(index);
        let Some(mut found) = self.find(index, self.at..self.block.end) else {
            return false;
        };
        let gap = self.at..found.start;
        let next_line = after_line_break(self.input, gap.clone());
        let is_placed = match kind {
            Kind::Same => next_line.is_none(),
            Kind::Next | Kind::Empty => next_line
                .is_some_and(|start| after_line_break(self.input, start..gap.end).is_none()),
            _ => true,
        };
        if !is_placed {
            return false;
        }
        let position = self.steps.as_ref().map_or(0, Vec::len);
        for round in 1..=kind.count() {
            self.at = found.end;
            if !matches!(kind, Kind::End | Kind::Label) {
                self.matched(index, found.start);
            }
            if round == kind.count() || self.effort >= EFFORT {
                break;
            }
            let Some(next) = self.find(index, self.at..self.block.end) else {
                return false;
            };
            found = next;
        }
        self.exclude(gap, position);
        self.restart_nots();
        self.has_footing = true;
        true
    }

    fn dag_group(&mut self, directives: Range<usize>) {
        let (mut group, mut is_whole) = (DagGroup::default(), true);
        let position = self.steps.as_ref().map_or(0, Vec::len);
        for index in directives {
            let mut from = self.at;
            while self.effort < EFFORT {
                let Some(found) = self.find(index, from..self.block.end) else {
                    self.stray(index);
                    is_whole = false;
                    break;
                };
                match group
                    .overlap(&found)
                    .filter(|_| !self.file.options.allow_dag_overlap)
                {
                    Some(earlier) => from = earlier.end,
                    None => {
                        self.matched(index, found.start);
                        group.take(found);
                        break;
                    }
                }
            }
        }
        let extent = group.extent().unwrap_or(self.at..self.at);
        self.exclude(self.at..extent.start, position);
        (self.at, self.has_footing) = (extent.end, is_whole);
    }

    /// Searches a gap for the waiting NOTs, whose steps go in at `position`. After a mismatch the
    /// gap is not known, so they are let off.
    fn exclude(&mut self, gap: Range<usize>, position: usize) {
        let nots = std::mem::take(&mut self.nots);
        let Some(before) = self
            .steps
            .as_ref()
            .map(Vec::len)
            .filter(|_| self.has_footing)
        else {
            return;
        };
        for index in nots {
            if let Some(found) = self.find(index, gap.clone()) {
                let expected = self.reader.matched(index);
                self.context_before(found.start);
                self.push_marked(Fit::Excluded, Some(expected), found.clone());
                self.context_after(found.start, CONTEXT);
            }
        }
        if let Some(steps) = &mut self.steps {
            steps[position..].rotate_left(before - position);
        }
    }

    /// Shows a directive that may match anywhere ahead and does not. The walk stays where it is.
    fn stray(&mut self, index: usize) {
        self.has_footing = false;
        let mut from = self.block.start;
        while let Some(found) = self
            .find(index, from..self.at)
            .filter(|_| self.effort < EFFORT)
        {
            let line = self.line_at(found.start);
            if !self.claimed.contains(&line.start) {
                let expected = self.reader.matched(index);
                self.context_before(line.start);
                self.push(Fit::Moved, Some(expected), Some(line));
                return self.context_after(found.start, CONTEXT);
            }
            from = self.at.min(line.end + 1);
            if from == self.at {
                break;
            }
        }
        let lines = self.lines(self.line_at(self.at).start, REACH);
        let free = lines
            .iter()
            .filter(|line| !self.claimed.contains(&line.span.start));
        let directive = &self.file.directives[index];
        match likeness::nearest(self.file, directive, free.clone()) {
            Some(Line { span, .. }) => {
                self.context_before(span.start);
                self.changed(index, span.clone());
                self.context_after(span.start, CONTEXT);
            }
            None => {
                let closest = likeness::closest(self.file, directive, free);
                let expected = self.reader.unmatched(index);
                self.push(Fit::Missing, Some(expected), None);
                if let Some(Line { span, .. }) = closest {
                    self.context_before(span.start);
                    self.push(Fit::Context, None, Some(span.clone()));
                    return self.context_after(span.start, CONTEXT);
                }
                if self.at == 0 {
                    self.push(Fit::Context, None, Some(self.line_at(0)));
                }
                self.context_after(self.at, 2 * CONTEXT);
            }
        }
    }

    /// Pairs a run of directives for consecutive lines with the lines ahead, and returns the first
    /// directive that is left.
    fn realign(&mut self, run: Range<usize>) -> usize {
        let members: Vec<usize> = run
            .clone()
            .filter(|&index| self.kind(index) != Kind::Same)
            .collect();
        let sketch = |&index: &usize| Sketch::new(self.file, &self.file.directives[index]);
        let sketches: Vec<Sketch> = members.iter().map(sketch).collect();
        let start = if self.at == 0 && !self.has_footing {
            0
        } else {
            line_end(self.input, self.at) + 1
        };
        let lines = self.lines(
            start,
            if self.has_footing {
                2 * members.len() + 100
            } else {
                REACH
            },
        );
        self.effort += sketches.len() * lines.len();
        let pairs = likeness::pair(&sketches, &lines, self.has_footing.into());

        // The end of a full window is paired without knowing what follows, so it is done again.
        let end = if run.len() == WINDOW {
            run.end - WINDOW / 4
        } else {
            run.end
        };
        let (mut next, mut member, mut is_paired) = (0, 0, true);
        for index in run.start..end {
            if self.kind(index) == Kind::Same {
                if !is_paired || !self.ordered(index) {
                    self.same(index, is_paired.then(|| self.line_at(self.at)));
                }
                continue;
            }
            let taken = pairs[member + 1..]
                .iter()
                .flatten()
                .next()
                .map_or(lines.len(), |&at| at);
            // Likeness knows nothing of regexes, so the line that is due gets its chance.
            let due = Some(next).filter(|&next| self.has_footing && next < taken);
            let mut candidates = pairs[member].into_iter().chain(due);
            let found = candidates.find_map(|at| Some((at, self.find_on(index, &lines[at])?)));
            let paired = found.as_ref().map(|(at, _)| *at).or(pairs[member]);
            (member, is_paired) = (member + 1, paired.is_some());
            let Some(at) = paired else {
                let expected = self.reader.unmatched(index);
                self.push(Fit::Missing, Some(expected), None);
                continue;
            };
            if self.has_footing {
                for line in &lines[next..at] {
                    self.push(Fit::Extra, None, Some(line.span.clone()));
                }
            }
            (next, self.has_footing) = (at + 1, true);
            self.at = found
                .as_ref()
                .map_or(lines[at].span.start, |(_, found)| found.end);
            match found {
                Some((_, found)) => self.matched(index, found.start),
                None => self.changed(index, lines[at].span.clone()),
            }
        }
        if !is_paired && end == run.end {
            self.context_after(self.at, 2 * CONTEXT);
            self.has_footing = false;
        }
        self.restart_nots();
        end
    }

    /// Shows a SAME that failed, on the line of the directive before it if that has one.
    fn same(&mut self, index: usize, line: Option<Range<usize>>) {
        match line {
            Some(line) => self.changed(index, line),
            None => {
                let expected = self.reader.unmatched(index);
                self.push(Fit::Missing, Some(expected), None);
            }
        }
    }

    fn find(&mut self, index: usize, range: Range<usize>) -> Option<Range<usize>> {
        let found = self.reader.find(index, range.clone());
        self.effort +=
            SEARCH + (found.as_ref().map_or(range.end, |found| found.end) - range.start) / 16;
        found
    }

    fn find_on(&mut self, index: usize, line: &Line) -> Option<Range<usize>> {
        match self.kind(index) {
            Kind::Empty => line.span.is_empty().then(|| line.span.clone()),
            _ => self.find(index, line.span.clone()),
        }
    }

    /// At most `most` of the block's whole lines, from `start` on.
    fn lines(&mut self, mut start: usize, most: usize) -> Vec<Line<'a>> {
        let mut lines = Vec::new();
        while lines.len() < most && start < self.block.end {
            let end = line_end(self.input, start);
            self.effort += LINE + (end - start);
            if end < self.block.end || self.block.end == self.input.len() {
                lines.push(Line::new(self.input, start..end));
            }
            start = end + 1;
        }
        lines
    }

    fn matched(&mut self, index: usize, at: usize) {
        if self.steps.is_some() {
            let expected = self.reader.matched(index);
            self.push(Fit::Matched, Some(expected), Some(self.line_at(at)));
        }
    }

    fn changed(&mut self, index: usize, line: Range<usize>) {
        let comparison = self.reader.compare(index, line);
        self.effort += STEP + comparison.actual.line.len();
        let fit = if comparison.is_excused {
            Fit::Matched
        } else {
            Fit::Changed
        };
        self.record(Step {
            fit,
            expected: Some(comparison.expected),
            actual: Some(comparison.actual),
        });
    }

    fn context_before(&mut self, at: usize) {
        let above = |line: &Range<usize>| {
            (line.start > self.block.start).then(|| self.line_at(line.start - 1))
        };
        let lines: Vec<_> = std::iter::successors(above(&self.line_at(at)), above)
            .take(CONTEXT)
            .collect();
        for line in lines.into_iter().rev() {
            self.push(Fit::Context, None, Some(line));
        }
    }

    fn context_after(&mut self, at: usize, count: usize) {
        for line in self.lines(line_end(self.input, at) + 1, count) {
            self.push(Fit::Context, None, Some(line.span));
        }
    }

    fn push(&mut self, fit: Fit, expected: Option<Expected>, line: Option<Range<usize>>) {
        let actual = line.map(|line| Actual {
            line,
            marks: Vec::new(),
        });
        self.record(Step {
            fit,
            expected,
            actual,
        });
    }

    fn push_marked(&mut self, fit: Fit, expected: Option<Expected>, found: Range<usize>) {
        let line = self.line_at(found.start);
        let mark = found.start..found.end.min(line.end);
        let marks = vec![mark];
        self.record(Step {
            fit,
            expected,
            actual: Some(Actual { line, marks }),
        });
    }

    fn record(&mut self, step: Step) {
        self.effort += STEP + step.actual.as_ref().map_or(0, |actual| actual.line.len());
        if let (Some(_), Some(actual)) = (&step.expected, &step.actual) {
            self.claimed.insert(actual.line.start);
        }
        if let Some(steps) = &mut self.steps {
            steps.push(step);
        }
    }

    fn restart_nots(&mut self) {
        self.nots.clear();
        self.nots.extend(0..self.file.options.implicit_nots.len());
    }

    fn kind(&self, index: usize) -> Kind {
        self.file.directives[index].kind
    }

    fn line_at(&self, offset: usize) -> Range<usize> {
        line_around(self.input, offset)
    }
}
