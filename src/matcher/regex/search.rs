//! Finds the leftmost-longest match of a program, and the spans of its groups.
//!
//! The search backtracks, but remembers each branch point and position it has been at and never
//! goes there again, so its cost is linear in the input. Only between a group and a reference back
//! to it does the path matter. There the work is counted, and a search that does too much is an error.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};

use super::program::{BOUNDARY_SLOT, Op, Program};
use super::syntax::Assertion;
use crate::matcher::haystack::Haystack;

/// The steps that back references may take in one search, and how many more for each byte searched.
const BASE_STEPS: usize = 20_000_000;
const STEPS_PER_BYTE: usize = 200;
/// Limits on a search's memory: pending alternatives, remembered paths, and words of visited bits.
const MAX_FRAMES: usize = 1 << 23;
const MAX_PATHS: usize = 1 << 22;
const MAX_VISITED_WORDS: usize = 1 << 24;
const STEPS_BETWEEN_POLLS: usize = 1 << 16;
/// Trying a start costs about as much as scanning this many bytes for a literal.
const EFFORT_PER_START: usize = 128;
const UNSET: usize = usize::MAX;

/// Why a search has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interruption {
    TooComplex,
    Cancelled,
}

/// The memory of a search, reused from one to the next.
#[derive(Default)]
pub(crate) struct Searcher {
    stack: Vec<Frame>,
    visited: Visited,
    /// What `visited` is for the operations whose outcome depends on captures: point, position, epoch.
    paths: HashSet<(usize, usize, usize)>,
    slots: Vec<usize>,
    best_slots: Vec<usize>,
    steps: usize,
}

impl Searcher {
    pub fn find(
        &mut self,
        program: &Program,
        haystack: &Haystack,
        range: Range<usize>,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Option<Range<usize>>, Interruption> {
        if program.is_void {
            return Ok(None);
        }
        if let Some(literal) = program.as_literal() {
            return Ok(haystack.find(literal, range));
        }
        self.slots.clear();
        self.slots.resize(program.slots, UNSET);
        self.visited.reset(range.start, program.states());
        Search {
            program,
            haystack,
            text: &haystack.folded()[..range.end],
            path_dependent: path_dependent_ops(program),
            steps_left: BASE_STEPS.saturating_add(range.len().saturating_mul(STEPS_PER_BYTE)),
            range,
            cancelled,
            epoch: 0,
            epochs: 0,
            memory: self,
        }
        .find()
    }

    /// The span of a group of the last match. The group must be outside any choice.
    pub fn group(&self, group: usize) -> Range<usize> {
        self.best_slots[2 * group]..self.best_slots[2 * group + 1]
    }
}

enum Frame {
    /// Go on at `op` from each position of `low..=high`, highest first.
    Resume { op: usize, low: usize, high: usize },
    Restore {
        slot: usize,
        value: usize,
        epoch: usize,
    },
}

/// One bit for each branch point at each position from `base` on.
#[derive(Default)]
struct Visited {
    words: Vec<u64>,
    base: usize,
    width: usize,
}

impl Visited {
    fn reset(&mut self, base: usize, width: usize) {
        self.words.clear();
        (self.base, self.width) = (base, width);
    }

    /// Frees the bits of positions that the search has left behind.
    fn forget_before(&mut self, position: usize) {
        let distance = position - self.base;
        if distance.saturating_mul(self.width) >= self.words.len() * 64 {
            self.reset(position, self.width);
        } else if distance / 64 * self.width > self.words.len() / 2 {
            self.words.drain(..distance / 64 * self.width);
            self.base += distance / 64 * 64;
        }
    }

    #[inline]
    fn insert(&mut self, point: usize, position: usize) -> Result<bool, Interruption> {
        let index = (position - self.base) * self.width + point;
        let (word, bit) = (index / 64, 1 << (index % 64));
        if word >= self.words.len() {
            if word >= MAX_VISITED_WORDS {
                return Err(Interruption::TooComplex);
            }
            self.words.resize(word + 1, 0);
        }
        let is_new = self.words[word] & bit == 0;
        self.words[word] |= bit;
        Ok(is_new)
    }
}

struct Search<'a> {
    program: &'a Program,
    haystack: &'a Haystack<'a>,
    /// The folded input, up to the end of the range.
    text: &'a [u8],
    range: Range<usize>,
    cancelled: &'a dyn Fn() -> bool,
    path_dependent: Range<usize>,
    steps_left: usize,
    /// Names the current values of the referenced groups.
    epoch: usize,
    epochs: usize,
    memory: &'a mut Searcher,
}

impl Search<'_> {
    fn find(&mut self) -> Result<Option<Range<usize>>, Interruption> {
        let (program, haystack) = (self.program, self.haystack);
        let literal = |bytes: &Range<usize>| &program.bytes[bytes.clone()];
        let Some(landmark) = program
            .landmarks
            .iter()
            .min_by_key(|mark| haystack.commonness(literal(&mark.bytes)))
        else {
            return self.first_match(self.range.start, self.range.end);
        };
        let needle = haystack.needle(literal(&landmark.bytes));
        let mut from = self.range.start;
        while let Some(found) = needle.find(from..self.range.end) {
            from = from.max(found.saturating_sub(landmark.lead.max_length));
            if !landmark.lead.crosses_lines {
                from += memchr::memrchr(b'\n', &self.text[from..found]).map_or(0, |at| at + 1);
            }
            if let Some(span) = self.first_match(from, found)? {
                return Ok(Some(span));
            }
            from = found + 1;
        }
        Ok(None)
    }

    /// The first match that starts in `first..=last`.
    fn first_match(
        &mut self,
        first: usize,
        last: usize,
    ) -> Result<Option<Range<usize>>, Interruption> {
        for start in first..=last {
            self.haystack.spend(EFFORT_PER_START);
            // What earlier starts visited led to no match, so it stays visited.
            self.memory.visited.forget_before(start);
            if !self.memory.paths.is_empty() {
                self.memory.paths.clear();
                self.memory.paths.shrink_to(256);
            }
            let mut longest = None;
            self.explore(0..self.program.ops.len(), start, |memory, end| {
                if longest < Some(end) {
                    longest = Some(end);
                    memory.best_slots.clone_from(&memory.slots);
                }
                ControlFlow::Continue(())
            })?;
            if let Some(end) = longest {
                if self.program.has_uneven_choice
                    && self.program.slots > 0
                    && self.program.referenced == 0
                {
                    self.divide(start..end)?;
                }
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }

    /// Sets the groups of a match by giving each choice, left to right, the most that lets the rest fit.
    fn divide(&mut self, span: Range<usize>) -> Result<(), Interruption> {
        let program = self.program;
        let last_save = program
            .ops
            .iter()
            .rposition(|op| matches!(op, Op::Save(_)))
            .unwrap_or(0);
        let mut choices = program.choices.iter().peekable();
        let (mut op, mut position) = (0, span.start);
        while op <= last_save {
            if let Some(choice) = choices.next_if(|choice| choice.start == op) {
                position = self.longest_fit(choice.clone(), position..span.end)?;
                op = choice.end;
                continue;
            }
            match &program.ops[op] {
                Op::Literal(bytes) => position += bytes.len(),
                Op::Set(_) => position += 1,
                Op::Save(slot) => self.memory.best_slots[*slot] = position,
                _ => {}
            }
            op += 1;
        }
        Ok(())
    }

    /// The furthest end of `choice` from which the rest of the program ends exactly with `span`.
    fn longest_fit(
        &mut self,
        choice: Range<usize>,
        span: Range<usize>,
    ) -> Result<usize, Interruption> {
        self.memory.visited.reset(span.start, self.program.states());
        let mut ends = Vec::new();
        self.explore(choice.clone(), span.start, |_, end| {
            ends.extend((end <= span.end).then_some(end));
            ControlFlow::Continue(())
        })?;
        ends.sort_unstable();
        while let Some(candidate) = ends.pop() {
            let mut fits = ends.is_empty();
            if !fits {
                self.explore(choice.end..self.program.ops.len(), candidate, |_, end| {
                    fits = end == span.end;
                    if fits {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    }
                })?;
            }
            if fits {
                return Ok(candidate);
            }
        }
        Ok(span.start)
    }

    /// Follows every unvisited way through `ops` from `start`, greedy ways first, reporting where each ends.
    fn explore(
        &mut self,
        ops: Range<usize>,
        start: usize,
        mut reached: impl FnMut(&mut Searcher, usize) -> ControlFlow<()>,
    ) -> Result<(), Interruption> {
        self.memory.stack.clear();
        self.memory.slots.fill(UNSET);
        let mut next = Some((ops.start, start));
        while let Some((op, position)) = next {
            self.memory.steps += 1;
            if self.memory.steps % STEPS_BETWEEN_POLLS == 0 && (self.cancelled)() {
                return Err(Interruption::Cancelled);
            }
            if let Some(end) = self.follow(op..ops.end, position)?
                && reached(self.memory, end).is_break()
            {
                break;
            }
            next = self.backtrack();
        }
        Ok(())
    }

    #[inline]
    fn backtrack(&mut self) -> Option<(usize, usize)> {
        loop {
            match self.memory.stack.pop()? {
                Frame::Resume { op, low, high } => {
                    if low < high {
                        self.memory.stack.push(Frame::Resume {
                            op,
                            low,
                            high: high - 1,
                        });
                    }
                    return Some((op, high));
                }
                Frame::Restore { slot, value, epoch } => {
                    self.memory.slots[slot] = value;
                    self.epoch = epoch;
                }
            }
        }
    }

    /// Takes the greedy way through `ops`, leaving the others on the stack.
    #[inline]
    fn follow(
        &mut self,
        ops: Range<usize>,
        mut position: usize,
    ) -> Result<Option<usize>, Interruption> {
        let (program, text) = (self.program, self.text);
        let mut op = ops.start;
        while op != ops.end {
            let mut next = op + 1;
            let holds = match &program.ops[op] {
                Op::Literal(bytes) => {
                    let (literal, rest) = (&program.bytes[bytes.clone()], &text[position..]);
                    position += literal.len();
                    rest.first() == literal.first() && rest.starts_with(literal)
                }
                Op::Set(set) => {
                    position += 1;
                    text.get(position - 1)
                        .is_some_and(|&byte| set.contains(byte))
                }
                Op::Star { set, point } => {
                    if !self.visit(op, *point, position)? {
                        return Ok(None);
                    }
                    let low = position;
                    while text.get(position).is_some_and(|&byte| set.contains(byte))
                        && self.visit(op, *point, position + 1)?
                    {
                        position += 1;
                    }
                    if position > low {
                        self.defer(Frame::Resume {
                            op: next,
                            low,
                            high: position - 1,
                        })?;
                    }
                    true
                }
                Op::Fork {
                    first,
                    second,
                    point,
                } => {
                    if !self.visit(op, *point, position)? {
                        return Ok(None);
                    }
                    self.defer(Frame::Resume {
                        op: *second,
                        low: position,
                        high: position,
                    })?;
                    next = *first;
                    true
                }
                Op::Jump(target) => {
                    next = *target;
                    true
                }
                Op::Assert(assertion) => self.passes(*assertion, position)?,
                Op::Save(slot) => {
                    self.save(*slot, position)?;
                    true
                }
                Op::BackReference(group) => self.repeats(*group, &mut position)?,
            };
            if !holds {
                return Ok(None);
            }
            op = next;
        }
        Ok(Some(position))
    }

    #[inline]
    fn defer(&mut self, frame: Frame) -> Result<(), Interruption> {
        if self.memory.stack.len() == MAX_FRAMES {
            return Err(Interruption::TooComplex);
        }
        self.memory.stack.push(frame);
        Ok(())
    }

    /// Marks a branch point as reached at a position, and says whether that is new.
    #[inline]
    fn visit(&mut self, op: usize, point: usize, position: usize) -> Result<bool, Interruption> {
        let point = if self.follows_boundary(position) {
            point + self.program.branch_points
        } else {
            point
        };
        if !self.path_dependent.contains(&op) {
            return self.memory.visited.insert(point, position);
        }
        self.charge(1)?;
        if self.memory.paths.len() == MAX_PATHS {
            return Err(Interruption::TooComplex);
        }
        Ok(self.memory.paths.insert((point, position, self.epoch)))
    }

    fn charge(&mut self, steps: usize) -> Result<(), Interruption> {
        self.steps_left = self
            .steps_left
            .checked_sub(steps)
            .ok_or(Interruption::TooComplex)?;
        Ok(())
    }

    fn save(&mut self, slot: usize, position: usize) -> Result<(), Interruption> {
        let value = std::mem::replace(&mut self.memory.slots[slot], position);
        self.defer(Frame::Restore {
            slot,
            value,
            epoch: self.epoch,
        })?;
        if value != position && is_referenced(self.program, slot) {
            self.epochs += 1;
            self.epoch = self.epochs;
        }
        Ok(())
    }

    /// Moves past a copy of what `group` matched. The copy must have the same case, whatever the options.
    fn repeats(&mut self, group: usize, position: &mut usize) -> Result<bool, Interruption> {
        let text = &self.haystack.text()[..self.range.end];
        let Some(earlier) =
            text.get(self.memory.slots[2 * group]..self.memory.slots[2 * group + 1])
        else {
            return Ok(false);
        };
        self.charge(1 + earlier.len() / 256)?;
        let rest = &text[*position..];
        *position += earlier.len();
        Ok(rest.starts_with(earlier))
    }

    /// In FileCheck no assertion holds directly after a word boundary: `a[[:>:]]$` matches nothing.
    fn passes(&mut self, assertion: Assertion, position: usize) -> Result<bool, Interruption> {
        let passes = !self.follows_boundary(position) && self.holds(assertion, position);
        if passes && matches!(assertion, Assertion::WordStart | Assertion::WordEnd) {
            self.save(BOUNDARY_SLOT, position)?;
        }
        Ok(passes)
    }

    #[inline]
    fn follows_boundary(&self, position: usize) -> bool {
        self.program.has_word_boundary && self.memory.slots[BOUNDARY_SLOT] == position
    }

    fn holds(&self, assertion: Assertion, position: usize) -> bool {
        let before = (position > self.range.start).then(|| self.text[position - 1]);
        let after = self.text.get(position).copied();
        let is_word = |byte: Option<u8>| {
            byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        };
        match assertion {
            Assertion::LineStart => before.is_none_or(|byte| byte == b'\n'),
            Assertion::LineEnd => after.is_none_or(|byte| byte == b'\n'),
            Assertion::WordStart => !is_word(before) && is_word(after),
            Assertion::WordEnd => is_word(before) && !is_word(after),
        }
    }
}

fn is_referenced(program: &Program, slot: usize) -> bool {
    slot / 2 < u16::BITS as usize && program.referenced & (1 << (slot / 2)) != 0
}

/// The operations from the first referenced group to the last reference, widened to whole choices.
fn path_dependent_ops(program: &Program) -> Range<usize> {
    if program.referenced == 0 {
        return 0..0;
    }
    let first = program
        .ops
        .iter()
        .position(|op| matches!(op, Op::Save(slot) if is_referenced(program, *slot)));
    let last = program
        .ops
        .iter()
        .rposition(|op| matches!(op, Op::BackReference(_)));
    let widen = |op: usize| {
        program
            .choices
            .iter()
            .find(|choice| choice.contains(&op))
            .cloned()
            .unwrap_or(op..op)
    };
    widen(first.unwrap_or(0)).start..widen(last.unwrap_or(0)).end
}
