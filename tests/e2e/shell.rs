//! The internal shell, one RUN line to a test.

use crate::support::{Suite, text};

/// Runs each line as a test of its own and expects `code` of all.
#[track_caller]
fn check(code: &str, lines: &[&str]) {
    let suite = Suite::new();
    suite
        .script("bin/crash", "kill -SEGV $$")
        .script("bin/both", "echo out; echo err >&2");
    for (index, line) in lines.iter().enumerate() {
        suite.file(format!("{index:03}/a.t"), format!("RUN: {line}\n"));
    }
    let run = suite.run(["--path", "bin"]);
    assert_eq!(run.tests().len(), lines.len());
    for (test, line) in run.tests().iter().zip(lines) {
        assert_eq!(test["code"], code, "{line}\n{}", text(&test["output"]));
    }
}

/// Expects each command to print exactly the given text.
#[track_caller]
fn check_output(cases: &[(&str, &str)]) {
    let suite = Suite::new();
    suite.script("bin/both", "echo out; echo err >&2");
    for (index, (command, _)) in cases.iter().enumerate() {
        suite.file(
            format!("{index:03}/a.t"),
            format!("RUN: {command} > %S/printed\n"),
        );
    }
    suite.run(["--path", "bin"]).exits(0);
    for (index, (command, expected)) in cases.iter().enumerate() {
        assert_eq!(
            suite.read(&format!("{index:03}/printed")),
            *expected,
            "{command}"
        );
    }
}

#[test]
fn operators_bind_equally_and_pipelines_fail_if_any_part_does() {
    check(
        "PASS",
        &[
            "",
            "false; true",
            "false || true",
            "true || false && true",
            "false && false || true",
        ],
    );
    check(
        "FAIL",
        &[
            "true; false",
            "false | true",
            "true | false",
            "true || true && false",
            "! false | false",
        ],
    );
}

#[test]
fn not_tells_failures_from_crashes() {
    check(
        "PASS",
        &[
            "not false",
            "not not true",
            "! crash",
            "not --crash crash",
            "not sh -c 'exit 127'",
            "not env A=1 not true",
            "not cd missing",
        ],
    );
    check(
        "FAIL",
        &[
            "not true",
            "not crash",
            "not not crash",
            "not --crash false",
            "not --crash true",
            "not --crash not crash",
            "not",
            "env not",
        ],
    );
}

#[test]
fn nothing_catches_a_fault_of_the_shell() {
    check(
        "FAIL",
        &[
            "nosuch || true",
            "not nosuch",
            "not --crash nosuch",
            "A=1 true",
            "(true)",
            "not true 3> f",
            "true >&3",
            "true >&-",
            "true 2>&f",
            "cd a b; true",
            "cd . | true",
            "env A=1 cd .",
            "env A=1 echo",
            "popd; true",
            "rm -z f; true",
        ],
    );
    check(
        "UNRESOLVED",
        &[
            "echo 'a",
            "true &",
            "true;",
            "cat << x",
            "not cat < missing",
            "true > missing/f",
        ],
    );
}

#[test]
fn a_syntax_error_in_any_line_keeps_all_from_running() {
    let suite = Suite::of("RUN: echo > ran\nRUN: sleep 1 & true");
    suite
        .run_all()
        .gives("a.t=UNRESOLVED")
        .says("a.t:2: shell syntax: background jobs");
    assert!(!suite.root.join("ran").exists());
}

#[test]
fn a_missing_tool_is_named_with_a_remedy() {
    Suite::of("RUN: ptxass x")
        .run_all()
        .says("'ptxass': command not found")
        .says("--path");
}

#[test]
fn redirections_apply_left_to_right() {
    check_output(&[
        ("both 2>&1 | cat", "out\nerr\n"),
        ("both 2>&1 > f | cat", "err\n"),
        ("both > f 2>&1; cat f", "out\nerr\n"),
        ("both &> f; both >> f 2> g; cat g f", "err\nout\nerr\nout\n"),
        ("both >& f; sort < f", "err\nout\n"),
        ("both 2> /dev/stdout | cat /dev/stdin", "out\nerr\n"),
        ("echo a 2> f >&2; ls; cat f", "a\n"),
        ("cat", ""),
    ]);
}

#[test]
fn lit_s_accidents_are_not_reproduced() {
    check(
        "PASS",
        &[
            "echo a >&2 && not test -e 2",
            "mkdir d && not rm d && test -d d",
            "not rm -rf . && rm -f '' && test -e %s",
        ],
    );
    check("FAIL", &["env A=1 | grep B=2", "cd missing"]);
}

#[test]
fn globs_give_sorted_absolute_paths_or_themselves() {
    check_output(&[
        (
            "touch b.x a.x .c.x && echo *.x '*.x' *.y [ab].x | sed s,%S/,@,g",
            "@a.x @b.x *.x *.y [ab].x\n",
        ),
        (
            "mkdir -p d/e f && touch d/e/1 f/2 && echo */?/[0-9] | sed s,%S/,@,g",
            "@d/e/1\n",
        ),
    ]);
}

#[test]
fn builtins_print_what_lit_s_do() {
    check_output(&[
        ("echo -n -e 'a\\tb\\101\\x42\\q'", "a\tbAB\\q"),
        ("echo -ne a", "-ne a\n"),
        ("echo -ne 'a\\0101\\cb' | cat", "aA"),
        ("printf 'a\\001\\t\\377\\n' | cat -v", "a^A\tM-^?\n"),
        (
            "echo x y > f && printf '<%%s>' a%{readfile:f}b",
            "<ax y\nb>",
        ),
        ("export A=1 && env -u HOME B=2 sh -c 'echo $A$B'", "12\n"),
        ("env -i B=2 A=1", "A=1\nB=2\n"),
        ("env -i A=1 -u", "A=1\n"),
        ("mkdir -p d/e && pushd d && cd e && popd && ls -d d", "d\n"),
        (
            "umask 077 && ulimit -n 55 && sh -c 'umask; ulimit -n'",
            "0077\n55\n",
        ),
    ]);
    check(
        "PASS",
        &[
            "printf a | count 0",
            "seq 3 | count 3",
            "mkdir . && rm -f missing",
            ": anything",
        ],
    );
    check(
        "FAIL",
        &[
            "seq 3 | count 2",
            "count 1x",
            "rm missing",
            "mkdir a/b",
            "cat missing",
            "cat -n %s",
        ],
    );
}

#[test]
fn diff_compares_and_prints_as_lit_s_does() {
    let files = "printf 'a\\nb\\nc\\n' > x && printf 'a\\nB\\nc\\nd\\n' > y";
    check_output(&[
        (
            &format!("{files} && not diff -U0 x y"),
            "--- x\n+++ y\n@@ -2 +2 @@\n-b\n+B\n@@ -3,0 +4 @@\n+d\n",
        ),
        (
            &format!("{files} && cat y | not diff x -"),
            "*** x\n--- -\n***************\n*** 1,3 ****\n  a\n! b\n  c\n--- 1,4 ----\n  a\n! B\n  c\n+ d\n",
        ),
        (
            "seq 5 > x && seq 4 > y && not diff x y",
            "*** x\n--- y\n***************\n*** 2,5 ****\n  2\n  3\n  4\n- 5\n--- 2,4 ----\n",
        ),
        (
            "echo a > x && echo b > y && not diff x y",
            "*** x\n--- y\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n",
        ),
        (&format!("{files} && diff -I '[bBd]' x y"), ""),
        (
            "mkdir -p p/d q && touch q/d q/e && not diff -r p q",
            "File p/d is a directory while file q/d is a regular file\nOnly in q: e\n",
        ),
    ]);
    let with =
        |text: &str, flag: &str| format!("echo a b > x && printf '{text}' | diff {flag} x -");
    check(
        "PASS",
        &[
            &with("a b\\r\\n", "--strip-trailing-cr"),
            &with("a  b ", "-b"),
            &with("ab\\n", "-w"),
        ],
    );
    check(
        "FAIL",
        &[
            &with("a b\\r\\n", ""),
            &with("a b", ""),
            &with("ab\\n", "-b"),
            &with("a b\\n", "-q"),
        ],
    );
}

#[test]
fn directory_and_variables_last_from_line_to_line() {
    Suite::of(
        "RUN: mkdir -p %t && cd %t\nRUN: export A=1\nRUN: sh -c 'test $A = 1' > f\nRUN: cat %t/f",
    )
    .run_all()
    .exits(0);
}

#[test]
fn large_output_passes_through_any_mix_of_programs_and_builtins() {
    let test = "RUN: seq 400000 | sed p | cat | sort -n | uniq | FileCheck %s\nCHECK: 399999\nCHECK-NEXT: 400000\n\
                RUN: sh -c 'seq 200000 >&2; seq 200000' | count 200000";
    Suite::of(test).run_all().exits(0);
}

#[test]
fn a_line_that_captures_filecheck_s_stderr_gets_its_diagnostics() {
    let test = "RUN: echo a | not FileCheck %s --check-prefix=IN 2>&1 | FileCheck %s\nIN: b\n\
                CHECK: a.t:2:5: error: {{IN}}: expected string not found in input\nCHECK: <<<<<<";
    Suite::of(test).run_all().exits(0);
}
