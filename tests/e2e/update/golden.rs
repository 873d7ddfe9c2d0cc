//! Expected output that a test compares by `diff`, in a file or in a `split-file` slice.

use std::process::Command;

use super::dry_run::apply_patch;
use super::*;

fn with_golden(test: &str) -> Suite {
    let suite = Suite::new();
    suite.file("a.ll", test).file("Inputs/deep/out", "old\n");
    suite
}

const SLICES: &str = "; RUN: split-file %s %t\n; RUN: sort %t/in > %t/out\n; RUN: diff %t/sorted %t/out\n\
    ; RUN: sort -r %t/in > %t/out\n; RUN: diff -u %t/out %t/d/reversed\n\
    ;--- sorted\nold\nolder\noldest\n//--- in\nb\na\n#--- d/reversed\nold\n";

#[test]
fn files_and_slices_become_what_lit_makes_of_them() {
    let files = [
        (
            "file.ll",
            "; RUN: echo new > %t\n; RUN: diff %t %S/Inputs/a.expected\n",
        ),
        ("Inputs/a.expected", "old\n"),
        (
            "missing.ll",
            "; RUN: echo new > %t\n; RUN: diff %s.expected %t\n",
        ),
        ("slices.ll", SLICES),
    ];
    let [ours, dry, lits] = [(); 3].map(|()| Suite::new());
    for suite in [&ours, &dry, &lits] {
        files
            .iter()
            .for_each(|(name, text)| _ = suite.file(name, text));
    }
    lits.file("lit.cfg.py", "import lit.formats\nconfig.suffixes = ['.ll']\nconfig.test_format = lit.formats.ShTest()\n");
    // lit updates one `diff` of a test in each run.
    for _ in 0..2 {
        let mut lit = Command::new(python().with_file_name("lit"));
        lit.args(["--update-tests", "-j1", "--path"])
            .arg(llvm_bin());
        lit.arg(&lits.root).output().unwrap();
    }
    (update(&ours).exits(0)).gives("file.ll=FIXED missing.ll=FIXED slices.ll=FIXED");
    let names = [
        "file.ll",
        "Inputs/a.expected",
        "missing.ll.expected",
        "slices.ll",
    ];
    apply_patch(&dry, &["--update-tests"], &names).exits(1);
    for suite in [ours, dry] {
        assert_eq!(
            names.map(|it| suite.read(it)),
            names.map(|it| lits.read(it))
        );
    }
}

#[test]
fn pipes_relative_paths_and_several_diffs_are_followed() {
    for lines in [
        "echo new | diff - %S/Inputs/deep/out",
        "echo 'n|w' | tr '|' e | diff -U 1 Inputs/deep/out -",
        "echo new > %t && diff - %S/Inputs/deep/out < %t",
        "rm %t; sh -c 'true; echo new' > %t; diff %t %S/Inputs/deep/out",
        "not sh -c 'echo new; exit 3' > %t; diff %t %S/Inputs/deep/out",
        "echo new > %t\n; RUN: cd %S/Inputs\n; RUN: diff deep/out %t",
        "echo new > %t && diff %t %t && diff %t %S/Inputs/same && diff %t %S/Inputs/deep/out",
    ] {
        let suite = with_golden(&format!("; RUN: {lines}\n"));
        suite.file("Inputs/same", "new\n");
        update(&suite).gives("a.ll=FIXED");
        assert_eq!(suite.read("Inputs/deep/out"), "new\n");
    }
}

#[test]
fn a_semicolon_in_a_suite_for_bash_does_not_stop_an_update() {
    for lines in ["for i in 1; do echo new; done", "rm %t; echo new"] {
        let suite = with_golden(&format!(
            "; RUN: {lines} > %t; diff %t %S/Inputs/deep/out\n"
        ));
        suite.file("lit.toml", "shell = 'bash'\nsuffixes = ['.ll']\n");
        update(&suite).gives("a.ll=FIXED");
        assert_eq!(suite.read("Inputs/deep/out"), "new\n");
    }
}

#[test]
fn line_endings_that_diff_overlooks_are_kept() {
    let suite = with_golden("; RUN: echo new | diff --strip-trailing-cr - %S/Inputs/deep/out\n");
    suite.file("Inputs/deep/out", "old\r\n");
    update(&suite).gives("a.ll=FIXED");
    assert_eq!(suite.read("Inputs/deep/out"), "new\r\n");
}

#[test]
fn an_update_that_would_lose_text_or_not_pass_is_refused() {
    let split = "split-file %s %t\n; RUN:";
    for (lines, reason) in [
        ("echo new | diff - %s", "uses a.ll as an input"),
        ("sed s/o/n/ GOLD | diff - GOLD", "uses out as an input"),
        (
            "cat %S/Inputs/deep/* | tr a-z A-Z | diff - GOLD",
            "depends on what out holds",
        ),
        (
            "cp -r %S/Inputs/deep/. %t && tr a-z A-Z < %t/out > %t/new && diff %t/new GOLD",
            "depends on what out holds",
        ),
        (
            &format!("{split} cat %t/* | tr a-z A-Z | diff - %t/a\n;--- a\nold"),
            "depends on what the slice a holds",
        ),
        (
            "echo new | diff - %S/Inputs/link",
            "Inputs/link is outside the suite",
        ),
        (
            "echo new | diff - %S/Inputs/test",
            "holds checks or lit's directives",
        ),
        (
            "echo new | diff - %S/Absent/out",
            "directory of out does not exist",
        ),
        ("diff %s GOLD", "cannot tell which file"),
        ("touch %t && diff %t GOLD", "there is no output"),
        (
            "sh -c 'echo new; exit 3' | diff - GOLD",
            "there is no output",
        ),
        (
            "sh -c 'echo new; exit 3' > %t; diff %t GOLD",
            "a command fails before the `diff`",
        ),
        (
            "sh -c 'echo new; kill -SEGV $$' | cat > %t; true; cat %t | diff - GOLD",
            "a command fails before the `diff`",
        ),
        (
            "sh -c 'echo new; exit 3' > %t && rm -f %t.x; diff %t GOLD",
            "a command fails before the `diff`",
        ),
        (
            "cat %S/Inputs/test %S/Absent > %t; diff %t GOLD",
            "a command fails before the `diff`",
        ),
        ("echo new | diff -I '#' - GOLD", "ignores some lines"),
        ("mkdir %t && diff -r %t %S/Inputs", "compares directories"),
        ("echo new | diff - %S/../outside", "outside the suite"),
        ("echo new | not diff GOLD GOLD", "hand-written"),
        ("echo new | diff - GOLD && false", "there is no output"),
        ("echo new > %t && diff %t GOLD && false", "still fails"),
        (
            "echo 1 | diff - GOLD\n; RUN: echo 2 | diff - GOLD",
            "still fails",
        ),
        (
            &format!("{split} printf x | diff - %t/a\n;--- a\nold\n;--- b"),
            "final newline",
        ),
        (
            &format!("{split} echo '#--- c' | diff - %t/a\n;--- a\nold"),
            "separator",
        ),
        (
            &format!("{split} echo x | diff - %t/a\n;--- a\n; REQUIRES: true"),
            "holds checks",
        ),
    ] {
        let test = format!("; RUN: {lines}\n").replace("GOLD", "%S/Inputs/deep/out");
        let suite = with_golden(&test);
        suite
            .file("../outside", "old\n")
            .file("Inputs/test", "; RUN: true\n");
        std::os::unix::fs::symlink("../../outside", suite.root.join("Inputs/link")).unwrap();
        let run = update(&suite).exits(1).gives("a.ll=FAIL");
        let message = text(&run.tests()[0]["update"]["message"]);
        assert!(message.contains(reason), "{lines}: {message}");
        let texts = ["a.ll", "Inputs/deep/out", "../outside"].map(|it| suite.read(it));
        assert_eq!(texts, [&test, "old\n", "old\n"]);
    }
}

#[test]
fn a_shared_file_changes_only_if_its_readers_agree() {
    let test = |word| format!("; RUN: echo {word} | diff - %S/Inputs/deep/out\n");
    let shared = |word| {
        let suite = with_golden(&test("new"));
        suite.file("b.ll", test(word));
        suite
    };
    update(&shared("new")).gives("a.ll=FIXED b.ll=FIXED");
    apply_patch(&shared("new"), &["--update-tests"], &["Inputs/deep/out"]);
    let suite = shared("old");
    (update(&suite).gives("a.ll=FAIL b.ll=PASS")).says("is also read by s :: b.ll");
    assert_eq!(suite.read("Inputs/deep/out"), "old\n");
    let suite = shared("other");
    update(&suite).exits(1).says("Tests Not Updated (1)");
}
