//! Tests that only lit can run are run by it, and count like any other.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::{EVERY_LIT, Lit, beside_lit, litrun, python_suite, run_by_lit};
use crate::support::{Suite, text, wait_for};

/// A subclass of ShTest in a module of its own, as lit needs to pickle it.
const FORMAT: &str = "import os, lit.formats, lit.Test
class Own(lit.formats.ShTest):
    def execute(self, test, lit_config):
        name = test.path_in_suite[-1]
        if name == 'dies.t':
            os._exit(1)
        if name.startswith('code'):
            return lit.Test.ResultCode('ODD', 'Odd', name == 'code-bad.t'), 'odd'
        result = super().execute(test, lit_config)
        result.addMetric('size', lit.Test.IntMetricValue(7))
        result.output += 'said by Own'
        return result
";

/// Lists two cases as GoogleTest does, and runs those of its shard. One fails.
const GOOGLETEST: &str = r#"import json, os, sys
if '--gtest_list_tests' in sys.argv:
    sys.exit(print('Math.\n  adds\n  divides'))
cases = [{'name': 'adds'}, {'name': 'divides', 'failures': [{'failure': 'by zero'}]}]
if 'GTEST_OUTPUT' not in os.environ:
    sys.exit('by zero' if 'divides' in sys.argv[1] else print('[  PASSED  ] 1 test.'))
cases = cases[int(os.environ.get('GTEST_SHARD_INDEX', 0))::int(os.environ.get('GTEST_TOTAL_SHARDS', 1))]
with open(os.environ['GTEST_OUTPUT'][5:], 'w') as file:
    results = [dict(case, result='COMPLETED', time='0.5s') for case in cases]
    json.dump({'testsuites': [{'name': 'Math', 'testsuite': results}]}, file)
print('[ RUN      ] Math.divides\n[  FAILED  ] Math.divides')
sys.exit(any('failures' in case for case in cases))
"#;

/// The tests under `own` have the format above.
fn mixed_suite(lit: Lit) -> Suite {
    let suite = python_suite(lit, "sys.path.append(os.path.dirname(__file__))");
    let local = "import own_format\nconfig.test_format = own_format.Own()";
    suite
        .file("own_format.py", FORMAT)
        .file("own/lit.local.cfg", local)
        .file("a.t", "RUN: true")
        .script("own/hang", "sleep 600 & echo $! $$ >> pids; wait");
    suite
}

fn googletest_suite(lit: Lit) -> Suite {
    let suite = python_suite(lit, "");
    let local = "import lit.formats\nconfig.test_format = lit.formats.GoogleTest('bin', 'Test')";
    suite
        .file("a.t", "RUN: true")
        .file("unit/lit.local.cfg", local)
        .file("unit/bin/MathTest.py", GOOGLETEST);
    suite
}

fn wait_until_all_ended(suite: &Suite) {
    for pid in suite.read("own/pids").split_whitespace() {
        let pid = Pid::from_raw(pid.parse().unwrap()).unwrap();
        wait_for(|| test_kill_process(pid).is_err());
    }
}

#[test]
fn a_subclass_of_shtest_joins_the_summary_and_reports() {
    for lit in EVERY_LIT {
        let suite = mixed_suite(lit);
        suite
            .file("own/b.t", "RUN: false")
            .file("own/c.t", "XFAIL: *\nRUN: false")
            .file("own/d.t", "RUN: printenv TMPDIR | grep lit-tmp-");
        let run = beside_lit(&suite, &["."]).says("said by Own");
        assert_eq!(run_by_lit(&run), ["own/b.t", "own/c.t", "own/d.t"]);
        assert_eq!(run.tests()[1]["metrics"]["size"], 7);
        run.gives("a.t=PASS own/b.t=FAIL own/c.t=XFAIL own/d.t=PASS");
        litrun(&suite, &["--filter=[bd].t", "--junit=r.xml"]).gives("own/b.t=FAIL own/d.t=PASS");
        assert!(suite.read("r.xml").contains("said by Own"));
    }
}

#[test]
fn googletest_cases_are_reported_one_by_one() {
    const UNIT: &str = "unit/bin/MathTest.py/Math/adds=PASS unit/bin/MathTest.py/Math/divides=FAIL";
    for lit in [Lit::V18, Lit::V23] {
        let suite = googletest_suite(lit);
        let run = beside_lit(&suite, &["."]).says("Total Discovered Tests: 3");
        assert!(text(&run.tests()[2]["output"]).contains("by zero"));
        run.gives(&format!("a.t=PASS {UNIT}"));
        let again = litrun(&suite, &["--filter-failed"]).exits(1);
        assert!(again.tests().iter().all(|test| test["path"] != "a.t"));
    }
    beside_lit(&googletest_suite(Lit::V14), &["."]).exits(1);
}

#[test]
fn shards_share_out_the_tests_of_both_runners() {
    let suite = googletest_suite(Lit::V23);
    suite.file("left-out.t", "RUN: false");
    for shard in ["1", "2"] {
        let flags = format!("--shard={shard}/2 --filter-out=left -o {shard}.json");
        litrun(&suite, &flags.split(' ').collect::<Vec<_>>());
    }
    let run = suite.run_command(suite.command().args(["merge", "1.json", "2.json"]));
    run.exits(1).says("Total Discovered Tests: 4");
}

#[test]
fn what_data_cannot_carry_goes_to_lit() {
    let computed = "class Value:
    def replace(self, *_): return 'true'
config.substitutions.append(('false', Value()))";
    for (config, why) in [
        (
            "os.umask(0o123); config.substitutions.append(('false', 'sh -c umask | grep 123'))",
            "a config changes the umask",
        ),
        (computed, "the substitution of false needs Python"),
        (
            "config.substitutions.append(('(f)?(?(1)alse|@@)', 'true'))",
            "needs Python",
        ),
        (
            "lit.TestRunner.executeShTest = lambda *_: lit.Test.Result(lit.Test.PASS)",
            "a config changes lit.TestRunner.executeShTest",
        ),
        (
            "lit.util.which = lambda *_: '/usr/bin/true'",
            "a config changes lit.util.which",
        ),
        (
            "parser = lit.TestRunner.IntegratedTestKeywordParser; old = parser._handleCommand
parser._handleCommand = classmethod(lambda _, n, line, *rest: old(n, 'true', *rest))",
            "a config changes IntegratedTestKeywordParser._handleCommand",
        ),
        (
            "config.test_format.execute = lambda *_: (lit.Test.PASS, '')",
            "its format is ShTest",
        ),
    ] {
        let suite = python_suite(Lit::V23, config);
        litrun(suite.file("a.t", "RUN: false"), &["-a"])
            .gives("a.t=PASS")
            .says(why);
    }
    let suite = python_suite(Lit::V18, r"config.substitutions.append(('%x', r'\1'))");
    beside_lit(suite.file("a.t", "RUN: true"), &["."]).gives("a.t=UNRESOLVED");
}

#[test]
fn a_format_that_lists_one_path_twice_runs_it_twice() {
    let config = "class Twice(lit.formats.ShTest):
    def getTestsForPath(self, *args):
        for xfails in [], ['*']:
            for test in super().getTestsForPath(*args):
                test.xfails = xfails
                yield test
config.test_format = Twice()";
    let suite = python_suite(Lit::V23, config);
    let run = litrun(suite.file("a.t", "RUN: true"), &["."]).exits(1);
    assert_eq!(run.tests().len(), 2);
}

#[test]
fn odd_codes_and_a_dying_format_never_pass() {
    let suite = mixed_suite(Lit::V23);
    for name in ["code-bad", "code-fine", "dies"] {
        suite.file(format!("own/{name}.t"), "RUN: true");
    }
    litrun(&suite, &["own"])
        .gives("own/code-bad.t=FAIL own/code-fine.t=SKIPPED own/dies.t=UNRESOLVED")
        .says("lit gave the result ODD");
}

#[test]
fn a_line_of_a_test_that_lit_runs_cannot_be_selected() {
    let suite = mixed_suite(Lit::V23);
    litrun(suite.file("own/b.t", "RUN: true"), &["own/b.t:1"])
        .exits(2)
        .says("its format is Own");
}

#[test]
fn the_timeout_holds_with_or_without_psutil() {
    for config in ["", "sys.modules['psutil'] = None\n"] {
        let suite = mixed_suite(Lit::V23);
        let config = suite.read("lit.cfg.py") + config;
        suite
            .file("lit.cfg.py", config)
            .file("own/b.t", "RUN: ./hang");
        litrun(&suite, &["--timeout=2", "own"]).gives("own/b.t=TIMEOUT");
        wait_until_all_ended(&suite);
    }
}

#[test]
fn a_signal_ends_what_lit_started_and_the_reports_are_written() {
    let suite = mixed_suite(Lit::V23);
    suite.file("own/b.t", "RUN: ./hang");
    let mut command = suite.command();
    command.args([
        "--lit=../lit",
        "-j1",
        "--order=lexical",
        "-o",
        "results.json",
    ]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    let pids = suite.root.join("own/pids");
    wait_for(|| std::fs::read(&pids).is_ok_and(|pids| pids.ends_with(b"\n")));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let run = suite.collect(child.wait_with_output().unwrap());
    run.exits(130).gives("a.t=PASS own/b.t=SKIPPED");
    wait_until_all_ended(&suite);
}

#[test]
fn a_signal_ends_a_config_that_hangs() {
    let config =
        "import time\nprint(os.getpid(), file=open('own/pids', 'w'), flush=True)\ntime.sleep(600)";
    let suite = python_suite(Lit::V23, config);
    suite.file("own/pids", "");
    let mut command = suite.command();
    let child = command.arg("--lit=../lit").stderr(Stdio::piped());
    let child = child.spawn().unwrap();
    wait_for(|| suite.read("own/pids").ends_with('\n'));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    suite.collect(child.wait_with_output().unwrap()).exits(143);
    wait_until_all_ended(&suite);
}
