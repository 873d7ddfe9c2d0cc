//! The lines that open a run: how many tests, which shard, and which programs are under test.

use std::collections::BTreeSet;

use crate::plan::{Plan, UsedProgram};
use crate::suite::toolchain::Toolchain;
use crate::text;

/// Beyond this many, the programs that the command line did not choose are only counted.
const MAX_PROGRAMS: usize = 4;

pub(super) fn counts(plan: &Plan, workers: usize) -> String {
    let (selected, discovered) = (plan.tests.len(), plan.discovered);
    let of = if selected < discovered {
        format!(" of {discovered}")
    } else {
        String::new()
    };
    let mut lines = format!("-- Testing: {selected}{of} tests, {workers} workers --\n");
    if let Some(shard) = &plan.shard {
        lines += &format!("-- Shard {} of {} --\n", shard.index, shard.count);
    }
    lines
}

/// It waits for llc to give its version.
pub(super) fn programs(plan: &Plan, toolchain: &Toolchain) -> Vec<String> {
    let programs = plan.programs(toolchain);
    let (mut lines, mut others) = (Vec::new(), 0);
    for program in programs.iter().filter(|program| program.is_under_test()) {
        if lines.len() < MAX_PROGRAMS || program.is_chosen || !program.args.is_empty() {
            lines.push(describe(program));
        } else {
            others += 1;
        }
    }
    lines.extend((others > 0).then(|| format!("Using {}", text::count(others, "other program"))));
    lines.extend(feature_problems(plan).into_iter().map(String::from));
    lines
}

fn describe(program: &UsedProgram) -> String {
    let mut line = format!("Using {}", text::name(&program.path));
    if !program.path.ends_with(&program.name) {
        line += &format!(" as {}", program.name);
    }
    let installation = &program.settings.installation;
    let is_llc = installation.llc.as_ref() == Some(&program.path);
    let is_beside_llc = installation.directory() == Some(program.directory());
    if (is_llc || (is_beside_llc && program.is_llvms() && !program.is_chosen))
        && let Some(Ok(release)) = installation.release()
    {
        line += &format!(", LLVM {release}");
    }
    if !program.args.is_empty() {
        let args: Vec<_> = program.args.iter().map(text::name).collect();
        line += &format!(", with {}", args.join(" "));
    }
    line
}

/// Why the features that come from llc are missing. An llc that nothing has needed is not started.
fn feature_problems(plan: &Plan) -> BTreeSet<&str> {
    let installations = (plan
        .tests
        .iter()
        .map(|test| &test.file.settings.installation))
    .filter(|installation| installation.gives_features);
    let problems = installations.filter_map(|installation| match installation.llc {
        Some(_) => installation.failure(),
        None => Some("No llc was found, so no target is a feature"),
    });
    problems.collect()
}
