//! Updates what a test compares its output with by `diff`: a file, or a `split-file` slice of the test.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::header::prefixes_of;
use super::refusal::{GoldenFault, Refusal};
use super::slices::{Slice, slices};
use super::trial::{Trial, describe_failure, has_passed};
use crate::analysis::{Call, LineAnalysis};
use crate::commands::edit;
use crate::filecheck::matcher::{COMMENT_PREFIXES, Scanner};
use crate::model::{Code, FailureKind, Reason, TestResult};
use crate::plan::{Plan, Test};
use crate::shell::ShellMode;
use crate::shell::syntax::{self, Redirect, Word};
use crate::{files, text};

const RUN: &str = "RUN:";
const LIT_KEYWORDS: [&str; 5] = [RUN, "DEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:"];

/// Whether a `diff` may be why each failed RUN line of a test failed.
pub(super) fn applies(test: &Test, result: &TestResult) -> bool {
    let runs = result.runs.iter().zip(&test.lines);
    let mut failed = runs.filter(|(run, _)| run.code.is_failure()).peekable();
    result.code == Code::Fail
        && failed.peek().is_some()
        && failed.all(|(run, line)| {
            run.kind == Some(FailureKind::ToolError)
                && test.analyse([line]).any(|it| it.calls.iter().any(is_diff))
        })
}

/// Replaces one expected output after another, until the test passes.
pub(super) fn update(trial: &mut Trial) -> Result<(), Refusal> {
    let (mut replaced, mut has_retried) = (BTreeSet::new(), false);
    loop {
        let plan = trial.plan()?;
        let (test, result) = (&plan.tests[0], trial.run(&plan)?);
        if has_passed(&result) {
            return Ok(());
        }
        let failure = describe_failure(&result, trial.test, Some(&trial.draft));
        let failed = result.runs.iter().position(|run| run.code.is_failure());
        let Some(index) = failed.filter(|&it| result.runs[it].kind == Some(FailureKind::ToolError))
        else {
            return Err(Refusal::FailsAfterUpdate(failure));
        };
        let lines: Vec<_> = test.analyse(&test.lines).collect();
        let commands = Commands::of(test, &lines);
        let line = trial.test.lines[index].place.first;
        let at_line = |fault| Refusal::Golden(line, fault);
        let (mut next, mut first_fault) = (None, None);
        for diff in (commands.0.iter()).filter(|it| it.line == index && is_diff(it.call)) {
            let (expected, actual) = match commands.sides(diff, test) {
                Ok(sides) => sides,
                Err(fault) => {
                    first_fault.get_or_insert(fault);
                    continue;
                }
            };
            let output = actual.read(trial, test, diff)?;
            let old = edit::read(&expected.path).ok();
            let output = output.map(|it| with_endings_of(old.as_deref(), it, diff.call));
            if (output.is_none() || output != old) && replaced.insert(expected.path.clone()) {
                let [old, output] = [old, output].map(Option::unwrap_or_default);
                next = Some((diff, expected, actual, old, output));
                break;
            }
        }
        let Some((diff, expected, actual, old, output)) = next else {
            // Another test's update may have replaced the file since the run.
            if first_fault.is_none() && !std::mem::replace(&mut has_retried, true) {
                continue;
            }
            return Err(first_fault.map_or(Refusal::FailsAfterUpdate(failure), at_line));
        };
        let name = expected.name();
        if output.is_empty() {
            let failure = message_of(result.runs[index].reason.as_ref(), trial);
            return Err(at_line(GoldenFault::NoOutput { name, failure }));
        }
        if expected.slice.is_none() && old.contains_str(RUN) && !output.contains_str(RUN) {
            return Err(at_line(GoldenFault::HoldsDirectives(name)));
        }
        if let Some(failure) = ignored_failure(trial, test, diff)? {
            return Err(at_line(GoldenFault::FailsBeforeDiff { name, failure }));
        }
        // A glob, a directory or an include can make it an input without naming it.
        let blank = b"\n".repeat(old.lines().count());
        if blank != old {
            expected.replace(trial, blank, line)?;
            let plan = trial.plan()?;
            if matches!(actual, Operand::File(_)) {
                trial.run(&plan)?;
            }
            let again = actual.read(trial, &plan.tests[0], diff)?;
            if again.is_none_or(|it| with_endings_of(Some(&old), it, diff.call) != output) {
                return Err(at_line(GoldenFault::ShapesOutput(name)));
            }
        }
        expected.replace(trial, output, line)?;
    }
}

/// The commands of a test, in order.
struct Commands<'a>(Vec<Command<'a>>);

struct Command<'a> {
    /// An index into the test's lines.
    line: usize,
    call: &'a Call,
    analysis: &'a LineAnalysis,
    /// As the `cd` commands before it have left it.
    cwd: PathBuf,
}

#[derive(Clone)]
enum Operand {
    File(PathBuf),
    Pipe,
}

/// The side of a `diff` that the user keeps.
struct Expected {
    path: PathBuf,
    /// The name of the slice from which `split-file` makes it.
    slice: Option<Vec<u8>>,
}

/// How surely an operand is the expected output, the least first.
#[derive(PartialEq, PartialOrd)]
enum Likelihood {
    MadeByTest,
    Kept,
    NamedExpected,
    Slice,
}

impl<'a> Commands<'a> {
    fn of(test: &Test, lines: &'a [LineAnalysis]) -> Self {
        let (mut commands, mut cwd) = (Vec::new(), test.file.working_directory());
        for (line, analysis) in lines.iter().enumerate() {
            for call in &analysis.calls {
                commands.push(Command {
                    line,
                    call,
                    analysis,
                    cwd: cwd.clone(),
                });
                if let ("cd", [directory], 0) = (call.name(), call.arguments(), call.position.depth)
                {
                    cwd.push(directory.as_ref());
                }
            }
        }
        Self(commands)
    }

    /// The expected and the actual output of a `diff`.
    fn sides(&self, diff: &Command, test: &Test) -> Result<(Expected, Operand), GoldenFault> {
        let text = edit::read(&test.file.source()).unwrap_or_default();
        let [a, b] = diff.diff_operands()?.map(|operand| {
            let Operand::File(path) = &operand else {
                return (Likelihood::MadeByTest, None, operand);
            };
            let slice = self.slice_at(path, test, &text);
            let is_made = test.scratch.as_ref().is_some_and(|it| it.owns(path))
                || (self.0.iter()).any(|it| it.analysis.files.writes.contains(path));
            let likelihood = match &slice {
                Some(_) => Likelihood::Slice,
                None if is_made => Likelihood::MadeByTest,
                None if path.extension() == Some("expected".as_ref()) => Likelihood::NamedExpected,
                None => Likelihood::Kept,
            };
            let path = path.clone();
            (likelihood, Some(Expected { path, slice }), operand)
        });
        let (expected, output) = match (a, b) {
            ((more, Some(expected), _), (less, _, output)) if more > less => (expected, output),
            ((less, _, output), (more, Some(expected), _)) if more > less => (expected, output),
            _ => return Err(GoldenFault::Ambiguous),
        };
        let is_expected = |path: &Path| is_same_file(path, &expected.path);
        let mut others = self.0.iter().filter(|it| it.call.name() != "diff");
        if expected.path.is_dir() {
            Err(GoldenFault::Directories)
        } else if is_expected(&test.file.source())
            || others.any(|it| it.named_files().any(|path| is_expected(&path)))
        {
            Err(GoldenFault::IsInput(expected.name()))
        } else {
            Ok((expected, output))
        }
    }

    /// The name of the test's slice that `split-file` writes to `path`.
    fn slice_at(&self, path: &Path, test: &Test, text: &[u8]) -> Option<Vec<u8>> {
        let mut splits = self.0.iter().filter(|it| it.call.name() == "split-file");
        splits.find_map(|split| {
            let words = (split.call.arguments().iter()).filter(|it| !it.text.starts_with(b"-"));
            let [input, directory] = &Vec::from_iter(words.map(|it| split.path_of(it)))[..] else {
                return None;
            };
            let is_at_path =
                |slice: &Slice| is_same_file(&directory.join(OsStr::from_bytes(slice.name)), path);
            let slice = slices(text).into_iter().find(is_at_path)?;
            is_same_file(input, &test.file.source()).then(|| slice.name.into())
        })
    }
}

impl Command<'_> {
    fn diff_operands(&self) -> Result<[Operand; 2], GoldenFault> {
        let (mut operands, mut words) = (Vec::new(), self.call.arguments().iter());
        while let Some(word) = words.next() {
            match &word.text[..] {
                _ if files::is_stdin(word.as_ref().as_ref()) => {
                    let file = self.inputs().next_back().map(|file| self.path_of(file));
                    operands.push(file.map_or(Operand::Pipe, Operand::File));
                }
                flag if flag.starts_with(b"--ignore-matching") => {
                    return Err(GoldenFault::IgnoresLines);
                }
                [b'-', b'-', ..] => {}
                [b'-', letters @ ..] if letters.contains(&b'I') => {
                    return Err(GoldenFault::IgnoresLines);
                }
                [b'-', .., b'U' | b'C'] => _ = words.next(),
                [b'-', ..] => {}
                _ => operands.push(Operand::File(self.path_of(word))),
            }
        }
        operands.try_into().map_err(|_| GoldenFault::Ambiguous)
    }

    fn inputs(&self) -> impl DoubleEndedIterator<Item = &Word> {
        (self.call.command.redirects.iter()).filter_map(|redirect| match redirect {
            Redirect::Read(file) => Some(file),
            _ => None,
        })
    }

    /// Each word and flag value, taken as a path.
    fn named_files(&self) -> impl Iterator<Item = PathBuf> {
        let words = self.call.argv().iter().chain(self.inputs());
        words.map(|word| {
            let value = word
                .text
                .split_once_str("=")
                .filter(|_| word.text.starts_with(b"-"));
            let name = value.map_or(&word.text[..], |(_, value)| value);
            (self.cwd).join(OsStr::from_bytes(name.strip_prefix(b"@").unwrap_or(name)))
        })
    }

    fn path_of(&self, word: &Word) -> PathBuf {
        self.cwd.join(word.as_ref())
    }
}

impl Operand {
    /// The output that `diff` was given in the last run of `test`, if it can be had.
    fn read(&self, trial: &Trial, test: &Test, diff: &Command) -> Result<Option<Vec<u8>>, Refusal> {
        match self {
            Self::File(path) => Ok(edit::read(path).ok()),
            Self::Pipe => capture(trial, test, diff),
        }
    }
}

impl Expected {
    /// Gives it new contents in the trial. `line` is that of its `diff`.
    fn replace(&self, trial: &mut Trial, contents: Vec<u8>, line: u32) -> Result<(), Refusal> {
        let at_line = |fault| Refusal::Golden(line, fault);
        let Some(slice) = &self.slice else {
            if !self.path.parent().is_some_and(Path::is_dir) {
                return Err(at_line(GoldenFault::NoDirectory(self.name())));
            }
            let real = trial.file_in_suite(&self.path);
            let real = real.ok_or_else(|| Refusal::Outside(self.name()))?;
            return trial.replace_file(&real, contents);
        };
        let text = edit::read(&trial.draft.path()).map_err(Refusal::cannot("read the test"))?;
        let new = with_slice(&text, slice, &contents, trial.test, self.name()).map_err(at_line)?;
        let original = trial.original();
        let lines = find_slice(original, slice).map(|it| it.lines(original));
        trial.change_test(new, lines.unwrap_or_default())
    }

    fn name(&self) -> String {
        match &self.slice {
            Some(name) => format!("the slice {}", text::printable(name)),
            None => text::name(self.path.file_name().unwrap_or_default()),
        }
    }
}

fn is_diff(call: &Call) -> bool {
    call.name() == "diff" && !call.is_negated && call.position.depth == 0
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a == b || matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// Runs the test again for what is piped into a `diff` that ends its line. `None` if that cannot be had.
fn capture(trial: &Trial, test: &Test, diff: &Command) -> Result<Option<Vec<u8>>, Refusal> {
    let command = &test.lines[diff.line].command;
    let is_only_diff = |at: &usize| {
        let rest = syntax::parse(&command[at + 1..]).unwrap_or_default();
        matches!(&rest.pipelines[..], [only] if only.commands[..] == *std::slice::from_ref(&diff.call.command))
    };
    let file = tempfile::NamedTempFile::new().map_err(Refusal::cannot("keep the output"))?;
    let path = shlex::bytes::try_quote(file.path().as_os_str().as_bytes());
    let (Some(pipe), Ok(path)) = (command.rfind_iter("|").find(is_only_diff), path) else {
        return Ok(None);
    };
    let keeping = [&command[..pipe], b"| cat > ", &path].concat();
    let result = trial.run(&ending_with(test, diff.line, keeping))?;
    Ok(edit::read(file.path()).ok().filter(|_| has_passed(&result)))
}

/// The failure of a command before a `;` on the `diff`'s line, which the shell ignores.
fn ignored_failure(trial: &Trial, test: &Test, diff: &Command) -> Result<Option<String>, Refusal> {
    // For bash, a `;` may be inside a group or a loop, where the line cannot be cut.
    if test.shell != ShellMode::Internal {
        return Ok(None);
    }
    let command = &test.lines[diff.line].command;
    let whole = syntax::parse(command).unwrap_or_default().pipelines;
    let mut start = 0;
    for end in command.find_iter(";") {
        let before = syntax::parse(&command[..end]).unwrap_or_default().pipelines;
        if before.len() <= start || !whole.starts_with(&before) {
            continue;
        }
        let list = &before[std::mem::replace(&mut start, before.len())..];
        let is_in_list = |call: &&Call| list.iter().any(|it| it.commands.contains(&call.command));
        let calls = Vec::from_iter(diff.analysis.calls.iter().filter(is_in_list));
        if is_in_list(&diff.call) {
            break;
        } else if calls.iter().any(|call| is_diff(call))
            || (calls.iter()).all(|call| matches!(call.name(), "rm" | "mkdir"))
        {
            continue;
        }
        let result = trial.run(&ending_with(test, diff.line, command[..end].into()))?;
        if !has_passed(&result) {
            return Ok(Some(message_of(result.reason.as_ref(), trial)));
        }
    }
    Ok(None)
}

/// The reason's message, with the real paths in place of the trial's.
fn message_of(reason: Option<&Reason>, trial: &Trial) -> String {
    let message = reason.map_or("", |reason| &reason.message);
    text::printable(&trial.draft.with_real_paths(message.as_bytes()))
}

/// A plan of the test up to one of its lines, which runs `command` instead.
fn ending_with(test: &Test, line: usize, command: Vec<u8>) -> Plan {
    let mut changed = test.clone();
    changed.lines.truncate(line + 1);
    changed.lines[line].command = command;
    changed.scratch = test.scratch.as_ref().map(|it| it.for_another_run());
    Plan::of(vec![changed])
}

/// An expected output with CRLF endings keeps them if the `diff` overlooks them.
fn with_endings_of(old: Option<&[u8]>, output: Vec<u8>, diff: &Call) -> Vec<u8> {
    let overlooks = |word: &Word| match &word.text[..] {
        [b'-', b'-', name @ ..] => name == b"strip-trailing-cr",
        [b'-', letters @ ..] => letters.find_byteset("bw").is_some(),
        _ => false,
    };
    if old.is_some_and(|old| old.ends_with(b"\r\n")) && diff.arguments().iter().any(overlooks) {
        return output.replace("\r\n", "\n").replace("\n", "\r\n");
    }
    output
}

fn find_slice<'t>(text: &'t [u8], name: &[u8]) -> Option<Slice<'t>> {
    slices(text).into_iter().find(|slice| slice.name == name)
}

/// The test's text with `output` in one of its slices.
fn with_slice(
    text: &[u8],
    slice: &[u8],
    output: &[u8],
    test: &Test,
    name: String,
) -> Result<Vec<u8>, GoldenFault> {
    let slice = find_slice(text, slice).ok_or(GoldenFault::Ambiguous)?;
    let (old, prefixes) = (&text[slice.span.clone()], prefixes_of(test));
    // lit reads nothing below `END.`.
    let is_read_by_lit =
        !(text[..slice.span.start].lines()).any(|it| it.trim_end().ends_with(b"END."));
    if (is_read_by_lit && LIT_KEYWORDS.iter().any(|it| old.contains_str(it)))
        || (!prefixes.is_empty()
            && Scanner::new(old, &prefixes, &COMMENT_PREFIXES)
                .next()
                .is_some())
    {
        return Err(GoldenFault::HoldsDirectives(name));
    }
    slice
        .replace(text, output)
        .ok_or(GoldenFault::NotASlice(name))
}
