//! Reads one test file and works out its conditions and RUN lines.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use super::{Line, Purpose, Test, Verdict, marks};
use crate::analysis::{RunLines, Subject, TestAnalysis, dialect};
use crate::model::{Code, Reason};
use crate::shell::ShellMode;
use crate::shortage::{self, Noted};
use crate::suite::discovery::TestFile;
use crate::suite::script::{self, Condition, Features, Paths, Script};
use crate::suite::state::{Precautions, State};
use crate::text;

const MAX_TEST_BYTES: u64 = 1 << 30;

/// The test with all its lines.
pub(super) fn test(file: TestFile, state: &State, run_lines: RunLines) -> Test {
    let mut test = Test {
        scratch: None,
        history: state.history(&file.suite, &file.path),
        file,
        verdict: None,
        lines: Vec::new(),
        shell: ShellMode::Internal,
        precautions: Precautions::default(),
        xfail: false,
        retries: None,
        partial: false,
        estimate: 0.0,
        warnings: Vec::new(),
        size: 0,
    };
    // An unsupported test is still read as far as it can be, so that selection can see its lines.
    let analysis = AssertUnwindSafe(|| fill_in(&mut test, state, run_lines));
    let unresolved = |reason| Verdict {
        code: Code::Unresolved,
        reason,
    };
    let guarded = || {
        catch_unwind(analysis)
            .unwrap_or_else(|panic| Err(Reason::new(text::panic_message(&*panic))))
    };
    match shortage::watch(guarded) {
        Ok(Ok(())) => {}
        Ok(Err(reason)) => _ = test.verdict.get_or_insert(unresolved(reason)),
        Err(shortage) => {
            test.verdict = Some(unresolved(Reason::new(shortage.to_string())));
            // Without lines it is reported under any selection.
            test.lines.clear();
        }
    }
    test
}

fn fill_in(test: &mut Test, state: &State, run_lines: RunLines) -> Result<(), Reason> {
    let scratch = state.scratch(&test.file.suite, &test.file.path);
    let settings = &test.file.settings;
    let path = test.file.source();
    let features = || settings.features().map_err(Reason::new);
    let script_fault =
        |error: script::Error| Reason::new(error.message).at(&path, error.line.unwrap_or(1));

    let (marks, names) = (&settings.marks, test.file.names());
    if test.file.delegated.is_some() {
        test.xfail = marks.xfail(&names, false);
        test.verdict = marks::unsupported(marks, &names);
        return Ok(());
    }
    let ruled_out = |why: &str| Verdict {
        code: Code::Unsupported,
        reason: Reason::new(why),
    };
    if settings.unsupported {
        test.verdict = Some(ruled_out("Unsupported configuration"));
    } else if !settings.requires.is_empty() {
        test.verdict = missing(&settings.requires, features()?);
    }
    let source = read(&path)
        .map_err(|error| Reason::new(format!("cannot read {}: {error}", path.display())))?;
    test.size = source.len();
    if source.starts_with("\u{feff}".as_bytes()) {
        test.warnings.push(
            "the file begins with a UTF-8 byte-order mark (BOM), which llc and other tools reject"
                .into(),
        );
    }
    let script = settings.preset.parse(&source).map_err(script_fault)?;
    let none = Features::new();
    let features = if script.uses_features() || !settings.installation.gives_features {
        features()?
    } else {
        &none
    };
    let is_xfail = script
        .xfail
        .iter()
        .any(|condition| condition.holds(features));
    test.xfail = marks.xfail(&names, is_xfail);
    test.verdict = (test.verdict.take())
        .or_else(|| marks::excluded(marks).filter(|_| test.xfail))
        .or_else(|| missing(&script.requires, features))
        .or_else(|| unsupported(&script, features).filter(|_| marks.heeds_unsupported(&names)))
        .or_else(|| marks::unsupported(marks, &names))
        .or_else(|| {
            Some(ruled_out(
                &settings.preset.beyond_limits(&script, features)?,
            ))
        })
        .or_else(|| marks::unexecuted(marks));
    test.retries = script.retries;

    let resolve = |path: &Path| path.canonicalize().noted().unwrap_or_else(|_| path.into());
    let paths = Paths {
        shell: settings.shell.mode,
        source: &path,
        scratch: &scratch.path,
        resolve: &resolve,
    };
    let context = script::Context {
        substitutions: &settings.substitutions,
        features,
        paths,
    };
    let mut lines = script.expand(&context).map_err(script_fault)?;
    for line in &mut lines {
        line.uses_scratch |= scratch.may_be_named_in(&line.template);
    }
    if settings.coverage {
        marks::add_profiles(&mut lines, &test.file.path);
    }
    let templates = lines.iter().map(|line| line.template.as_str());
    test.precautions = state.precautions(&test.file.suite, &test.file.path, templates);
    // A parallelism group counts tests, so each must be one unit of work.
    let run_lines = match settings.group.is_some() || test.precautions.in_order {
        true => RunLines::Serial,
        false => run_lines,
    };
    let subject = Subject {
        settings,
        path: &path,
        source: &source,
        cwd: &test.file.working_directory(),
        scratch: &scratch.path,
        hidden_scratch: scratch.hidden(),
        run_lines,
    };
    let analysis = TestAnalysis::of(&lines, &subject);
    test.shell = analysis.shell;
    for (line, found) in lines.iter().zip(&analysis.lines) {
        if settings.shell.mode == ShellMode::Internal {
            if let Some(error) = &found.analysis.syntax_error {
                return Err(
                    Reason::new(format!("shell syntax: {error}")).at(&path, line.place.first)
                );
            }
            (test.warnings).extend(dialect::accidental_pass(line, &found.analysis.calls));
        }
    }
    (test.warnings).extend(lines.iter().find_map(dialect::split_path));

    // An unknown tool may count on lit's `Output` directory without naming it.
    let has_unknown_tool = analysis.lines.iter().any(|line| line.analysis.files.opaque);
    let needs_scratch = lines.iter().any(|line| line.uses_scratch)
        || (scratch.hidden().is_none() && has_unknown_tool);
    // Collecting in place would keep the larger allocation of the lines as they were.
    test.lines.reserve_exact(lines.len());
    for (line, found) in lines.into_iter().zip(analysis.lines) {
        let writes = &found.analysis.files.writes;
        test.lines.push(Line {
            place: line.place,
            command: line.command,
            template: line.template,
            prefixes: found.analysis.prefixes(),
            leaves_traces: !writes.iter().all(|path| scratch.owns(path)),
            targets: found.targets,
            uses_global_isel: found.analysis.uses_global_isel(),
            role: found.role,
            purpose: Purpose::Check,
            programs: (found.analysis.programs())
                .map(|call| call.program().into())
                .collect(),
            flow: found.flow,
        });
    }
    test.scratch = needs_scratch.then_some(scratch);
    Ok(())
}

pub(super) fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    crate::files::read_regular(path, MAX_TEST_BYTES)
}

fn unsupported(script: &Script, features: &Features) -> Option<Verdict> {
    let excluding = script
        .unsupported
        .iter()
        .filter(|condition| condition.holds(features));
    verdict("Unsupported with feature(s)", excluding)
}

fn missing(requires: &[Condition], features: &Features) -> Option<Verdict> {
    verdict(
        "Missing required feature(s)",
        requires
            .iter()
            .filter(|condition| !condition.holds(features)),
    )
}

fn verdict<'a>(what: &str, conditions: impl Iterator<Item = &'a Condition>) -> Option<Verdict> {
    let conditions: Vec<_> = conditions.map(Condition::to_string).collect();
    let reason = (!conditions.is_empty())
        .then(|| Reason::new(format!("{what}: {}", conditions.join(", "))))?;
    Some(Verdict {
        code: Code::Unsupported,
        reason,
    })
}
