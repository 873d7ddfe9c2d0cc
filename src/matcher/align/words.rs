//! Compares a pattern with a line word by word. A line that differs in one word still defines the
//! pattern's variables, so that one change is not reported again at each later use.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use bstr::ByteSlice;

use super::{Actual, Expected};
use crate::matcher::check_file::{CheckFile, Directive};
use crate::matcher::finder::Finder;
use crate::matcher::pattern::{Block, Number, NumberValue, Pattern, Piece};
use crate::matcher::scan::{Kind, Syntax};
use crate::matcher::variables::VariableId;

/// Words after these are not compared.
const MAX_WORDS: usize = 96;
/// How many regex searches one comparison may make.
const MAX_SEARCHES: usize = 400;

/// A finder that also knows which variables a mismatch has left without a value.
pub(super) struct Reader<'a> {
    pub finder: Finder<'a>,
    file: &'a CheckFile,
    input: &'a [u8],
    unknown: HashSet<VariableId>,
    searches_left: usize,
}

/// A pattern beside a line.
pub(super) struct Comparison {
    pub expected: Expected,
    pub actual: Actual,
    /// Whether nothing differs but for variables whose values are not known.
    pub is_excused: bool,
}

/// A part of a pattern.
enum Atom<'a> {
    Known(Vec<u8>),
    /// A regex, or a variable without a value.
    Open {
        piece: &'a Piece,
        spelling: Vec<u8>,
        value: Option<Range<usize>>,
    },
}

/// The atoms between two blanks or commas, with the separators before them.
#[derive(Default)]
struct Word<'a> {
    lead: Vec<u8>,
    atoms: Vec<Atom<'a>>,
    differs: bool,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a CheckFile, input: &'a [u8], cancelled: &'a dyn Fn() -> bool) -> Self {
        Self {
            finder: Finder::new(file, input, cancelled),
            file,
            input,
            unknown: HashSet::new(),
            searches_left: 0,
        }
    }

    pub fn find(&mut self, index: usize, range: Range<usize>) -> Option<Range<usize>> {
        let directive = &self.file.directives[index];
        let found = self.finder.find(directive, range).ok().flatten()?;
        if !self.unknown.is_empty() {
            for id in defined(directive) {
                self.unknown.remove(&id);
            }
        }
        Some(found)
    }

    /// The pattern of the directive that was found last.
    pub fn matched(&mut self, index: usize) -> Expected {
        let mut words = self.words(index);
        let captures = self.finder.captures(&self.file.directives[index]);
        for atom in words.iter_mut().flat_map(|word| &mut word.atoms) {
            if let Atom::Open { piece, value, .. } = atom
                && let Some((variable, _)) = piece.defines()
            {
                let capture = captures
                    .iter()
                    .find(|capture| capture.name == variable.name);
                *value = capture.map(|capture| capture.found.clone());
            }
        }
        self.spell(index, &words)
    }

    /// The pattern of a directive that has no line, whose variables are from now on unknown.
    pub fn unmatched(&mut self, index: usize) -> Expected {
        let words = self.words(index);
        self.unknown.extend(defined(&self.file.directives[index]));
        self.spell(index, &words)
    }

    /// For a directive that does not match `line`.
    pub fn compare(&mut self, index: usize, line: Range<usize>) -> Comparison {
        let directive = &self.file.directives[index];
        let mut words = self.words(index);
        let is_unsure = words
            .iter()
            .flat_map(|word| &word.atoms)
            .any(|atom| matches!(atom, Atom::Open { piece, .. } if piece.is_substituted()));
        self.unknown.extend(defined(directive));
        self.searches_left = MAX_SEARCHES;
        let mut theirs = self.split(line.clone());
        // A pattern that leaves out the line's comment does not differ from it.
        if !self.file.sources.text()[directive.text.clone()].contains(&b';') {
            let comment = theirs
                .iter()
                .skip(1)
                .position(|word| &self.input[word.clone()] == b";");
            theirs.truncate(comment.map_or(theirs.len(), |at| at + 1));
        }
        let count = words
            .iter()
            .filter(|word| !word.atoms.is_empty())
            .count()
            .min(MAX_WORDS);
        let anchors = common(count, theirs.len(), |ours, at| {
            self.fits(
                &words[ours].atoms,
                theirs[at].clone(),
                Edges::of(ours, count),
            )
            .is_some()
        });

        let (mut marks, mut spare) = (Vec::new(), Vec::new());
        let (mut our_start, mut their_start) = (0usize, 0);
        for (our_end, their_end) in anchors.into_iter().chain([(count, theirs.len())]) {
            let unpaired = &theirs[their_start..their_end];
            let beside = &words[our_start.saturating_sub(1)..count.min(our_end + 1)];
            let is_at_edge = our_start == our_end && (our_start == 0 || our_end == count);
            let is_absorbed = is_at_edge || beside.iter().any(Word::is_elastic);
            if is_absorbed { &mut spare } else { &mut marks }.extend_from_slice(unpaired);
            for (offset, word) in words[our_start..our_end].iter_mut().enumerate() {
                word.differs = !(word.is_elastic() && word.has_text_in(&self.input[line.clone()]));
                if let Some(partner) = unpaired.get(offset) {
                    self.define(word, partner.clone(), Edges::default());
                }
            }
            if our_end < count {
                self.define(
                    &mut words[our_end],
                    theirs[their_end].clone(),
                    Edges::of(our_end, count),
                );
            }
            (our_start, their_start) = (our_end + 1, their_end + 1);
        }
        let expected = self.spell(index, &words);
        let is_alike = marks.is_empty() && expected.marks.is_empty();
        if is_alike && !is_unsure {
            marks = spare;
        }
        Comparison {
            expected,
            actual: Actual { line, marks },
            is_excused: is_alike && is_unsure,
        }
    }

    fn words(&mut self, index: usize) -> Vec<Word<'a>> {
        let (source, directive) = (self.file.sources.text(), &self.file.directives[index]);
        let mut words = vec![Word::default()];
        if matches!(directive.pattern, Pattern::Text) {
            add_text(&mut words, &source[directive.text.clone()]);
        }
        let values = self.finder.substitutions(directive);
        for piece in directive.pattern.pieces() {
            let (open, name, close): (&str, _, &str) = match piece {
                Piece::LineStart | Piece::LineEnd => continue,
                Piece::Text(span) => {
                    add_text(&mut words, &source[span.clone()]);
                    continue;
                }
                Piece::Regex { block, .. } => ("{{", block.text.clone(), "}}"),
                Piece::Definition {
                    variable, block, ..
                } => {
                    let end = block
                        .as_ref()
                        .map_or(variable.name.end + 1, |block| block.text.end);
                    ("[[", variable.name.start..end, "]]")
                }
                Piece::Use(variable) => ("[[", variable.name.clone(), "]]"),
                Piece::BackReference(group) => {
                    let definitions = directive.pattern.pieces().iter().filter_map(Piece::defines);
                    let name = definitions
                        .filter(|(_, own)| own == group)
                        .map(|(variable, _)| variable.name.clone())
                        .next();
                    ("[[", name.unwrap_or_default(), "]]")
                }
                Piece::Number(number) => ("[[#", number.text.clone(), "]]"),
            };
            let is_known = piece
                .uses()
                .iter()
                .all(|variable| !self.unknown.contains(&variable.id));
            match values.iter().find(|value| is_known && value.text == name) {
                Some(value) => add_text(&mut words, &value.value),
                None => {
                    let spelling = [open.as_bytes(), &source[name], close.as_bytes()].concat();
                    let last = words.len() - 1;
                    words[last].atoms.push(Atom::Open {
                        piece,
                        spelling,
                        value: None,
                    });
                }
            }
        }
        words
    }

    fn spell(&self, directive: usize, words: &[Word]) -> Expected {
        let (mut text, mut marks) = (Vec::new(), Vec::new());
        for word in words {
            text.extend_from_slice(&word.lead);
            let start = text.len();
            for atom in &word.atoms {
                text.extend_from_slice(match atom {
                    Atom::Open {
                        value: Some(value), ..
                    } => &self.input[value.clone()],
                    Atom::Known(spelling) | Atom::Open { spelling, .. } => spelling,
                });
            }
            marks.extend(word.differs.then_some(start..text.len()));
        }
        Expected {
            directive,
            text,
            marks,
        }
    }

    fn split(&self, line: Range<usize>) -> Vec<Range<usize>> {
        let mut start = line.start;
        let words = self.input[line].split(is_separator).map(|word| {
            start += word.len() + 1;
            start - word.len() - 1..start - 1
        });
        words
            .filter(|word| !word.is_empty())
            .take(MAX_WORDS)
            .collect()
    }

    /// If the atoms match a word of the input, what each open one stands for, last first.
    fn fits(
        &mut self,
        atoms: &[Atom],
        word: Range<usize>,
        edges: Edges,
    ) -> Option<Vec<Range<usize>>> {
        let text = &self.input[word.clone()];
        let inner = Edges {
            is_first: false,
            ..edges
        };
        match atoms {
            // `v1` is not the start of `v12` to a reader, though it is to FileCheck.
            [] => text
                .first()
                .is_none_or(|next| edges.is_last && !next.is_ascii_digit())
                .then(Vec::new),
            [Atom::Known(known), rest @ ..] => {
                let at = match edges.is_first {
                    true => text.find(known)?,
                    false => text.starts_with(known).then_some(0)?,
                };
                self.fits(rest, word.start + at + known.len()..word.end, inner)
            }
            [Atom::Open { piece, .. }, rest @ ..] => {
                let mut end = word.end;
                loop {
                    self.searches_left = self.searches_left.checked_sub(1)?;
                    let found = match probe(piece, Capturing::No) {
                        Some(probe) => self.finder.find(&probe, word.start..end).ok().flatten()?,
                        None => word.start..end,
                    };
                    if found.start > word.start && !edges.is_first {
                        return None;
                    }
                    if let Some(mut spans) = self.fits(rest, found.end..word.end, inner) {
                        spans.push(found);
                        return Some(spans);
                    }
                    end = found.end.checked_sub(1).filter(|&end| end >= word.start)?;
                }
            }
        }
    }

    /// Gives the variables that a word defines their values from its partner in the input.
    fn define(&mut self, word: &mut Word, mut partner: Range<usize>, edges: Edges) {
        if !word
            .atoms
            .iter()
            .any(|atom| matches!(atom, Atom::Open { piece, .. } if piece.defines().is_some()))
        {
            return;
        }
        self.searches_left = MAX_SEARCHES / 10;
        let mut spans = self
            .fits(&word.atoms, partner.clone(), edges)
            .unwrap_or_default();
        for atom in &mut word.atoms {
            let Atom::Open { piece, value, .. } = atom else {
                continue;
            };
            let range = spans.pop().unwrap_or(partner.clone());
            if let (Some((variable, _)), Some(probe)) =
                (piece.defines(), probe(piece, Capturing::Yes))
                && let Ok(Some(found)) = self.finder.find(&probe, range)
            {
                self.unknown.remove(&variable.id);
                partner.start = found.end;
                *value = Some(found);
            }
        }
    }
}

impl Word<'_> {
    /// Whether a regex in it may cover several words.
    fn is_elastic(&self) -> bool {
        let stretches = |spelling: &[u8]| {
            [".*", ".+", " ", "[^"]
                .iter()
                .any(|sign| spelling.contains_str(sign))
        };
        self.atoms
            .iter()
            .any(|atom| matches!(atom, Atom::Open { spelling, .. } if stretches(spelling)))
    }

    fn has_text_in(&self, line: &[u8]) -> bool {
        self.atoms.iter().all(|atom| match atom {
            Atom::Known(text) => line.contains_str(text),
            Atom::Open { .. } => true,
        })
    }
}

/// A pattern may begin and end inside a word.
#[derive(Clone, Copy, Default)]
struct Edges {
    is_first: bool,
    is_last: bool,
}

impl Edges {
    fn of(word: usize, count: usize) -> Self {
        Self {
            is_first: word == 0,
            is_last: word + 1 == count,
        }
    }
}

#[derive(PartialEq)]
enum Capturing {
    No,
    Yes,
}

/// A directive made of one piece's regex, if it has one that can stand alone.
fn probe(piece: &Piece, capturing: Capturing) -> Option<Directive> {
    let (block, format) = match piece {
        Piece::Regex { block, .. } => (block, None),
        Piece::Definition { block, .. } => (block.as_ref()?, None),
        Piece::Number(number) => match &number.value {
            NumberValue::Any(block) => (block, Some(number.format)),
            NumberValue::Of(_) => return None,
        },
        _ => return None,
    };
    if block.regex.has_back_references {
        return None;
    }
    let variable = piece
        .defines()
        .filter(|_| capturing == Capturing::Yes)
        .map(|(variable, _)| variable.clone());
    let text = block.text.clone();
    let block = Block {
        text: text.clone(),
        regex: Arc::clone(&block.regex),
        groups_before: variable.iter().count(),
    };
    let piece = match (variable, format) {
        (None, _) => Piece::Regex { block, group: None },
        (Some(variable), None) => Piece::Definition {
            variable,
            group: 1,
            block: Some(block),
        },
        (Some(variable), Some(format)) => Piece::Number(Box::new(Number {
            text: text.clone(),
            format,
            defines: Some((variable, 1)),
            value: NumberValue::Any(block),
        })),
    };
    Some(Directive {
        kind: Kind::Plain { count: 1 },
        syntax: Syntax::Blocks,
        prefix: None,
        line: None,
        text,
        pattern: Pattern::Pieces(vec![piece]),
    })
}

fn defined(directive: &Directive) -> impl Iterator<Item = VariableId> {
    let definitions = directive.pattern.pieces().iter().filter_map(Piece::defines);
    definitions.map(|(variable, _)| variable.id)
}

fn is_separator(byte: &u8) -> bool {
    b" \t,".contains(byte)
}

fn add_text(words: &mut Vec<Word>, text: &[u8]) {
    for run in text.chunk_by(|a, b| is_separator(a) == is_separator(b)) {
        let last = words.len() - 1;
        match (is_separator(&run[0]), words[last].atoms.is_empty()) {
            (true, true) => words[last].lead.extend_from_slice(run),
            (true, false) => words.push(Word {
                lead: run.to_vec(),
                ..Word::default()
            }),
            (false, _) => words[last].atoms.push(Atom::Known(run.to_vec())),
        }
    }
}

/// A longest common subsequence, under a relation that is not an equality. Of two that are as
/// long, it takes the one that keeps words at the same positions.
fn common(
    ours: usize,
    theirs: usize,
    mut fits: impl FnMut(usize, usize) -> bool,
) -> Vec<(usize, usize)> {
    let head = (0..ours.min(theirs)).take_while(|&at| fits(at, at)).count();
    let width = theirs + 1;
    let mut scores = vec![0u32; (ours + 1) * width];
    for row in (head..ours).rev() {
        for column in (head..theirs).rev() {
            let at = row * width + column;
            let paired = fits(row, column)
                .then(|| scores[at + width + 1] + 2 + 3 * u32::from(row == column));
            scores[at] = scores[at + 1]
                .max(scores[at + width])
                .max(paired.unwrap_or(0));
        }
    }
    let mut pairs: Vec<_> = (0..head).map(|at| (at, at)).collect();
    let (mut row, mut column) = (head, head);
    while row < ours && column < theirs {
        let at = row * width + column;
        if scores[at] == scores[at + 1] {
            column += 1;
        } else if scores[at] == scores[at + width] {
            row += 1;
        } else {
            pairs.push((row, column));
            (row, column) = (row + 1, column + 1);
        }
    }
    // A register that turns up as another operand has not moved there.
    let in_place: Vec<_> = (0..ours)
        .filter(|&at| ours == theirs && fits(at, at))
        .map(|at| (at, at))
        .collect();
    if ours == theirs && in_place.len() + 1 >= pairs.len() {
        in_place
    } else {
        pairs
    }
}
