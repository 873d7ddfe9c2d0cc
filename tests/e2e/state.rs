//! Temporary files and the run state in `.litrun`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::support::Suite;

#[test]
fn temporary_files_are_fresh_in_each_run_and_stay_afterwards() {
    let suite = Suite::of(
        "RUN: not test -e %t.d\nRUN: mkdir -p %t.d/locked && echo kept > %t && chmod 0 %t.d/locked",
    );
    suite.run_all().exits(0);
    suite.run_all().exits(0);
    assert_eq!(suite.read(".litrun/tmp/a.t/a.t.tmp"), "kept\n");
    assert_eq!(suite.read(".litrun/.gitignore"), "*\n");
}

#[test]
fn two_runs_at_once_keep_their_own_temporary_files_and_both_are_remembered() {
    let suite = Suite::of("RUN: ./meet %t");
    suite.script(
        "meet",
        "echo $$ > $1; touch met.$$; until [ $(ls met.* | wc -l) = 2 ]; do sleep 0.01; done; [ $(cat $1) = $$ ]",
    );
    suite.file("b.t", "RUN: false").file("c.t", "RUN: false");
    let start = |other| {
        suite
            .command()
            .args(["--timeout", "60", "a.t", other])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in [start("b.t"), start("c.t")] {
        suite
            .collect(child.wait_with_output().unwrap())
            .says("PASS: s :: a.t");
    }
    suite.run(["--filter-failed"]).gives("b.t=FAIL c.t=FAIL");
}

#[test]
fn damaged_run_state_is_discarded_with_a_note() {
    let suite = Suite::of("RUN: true");
    for damage in [&b"{\"format\":1,\"tests\":{\"s :: a"[..], b"\0\xff", b""] {
        suite.file(".litrun/history.json", damage);
        suite
            .run_all()
            .exits(0)
            .says("note: discarding the run state");
        suite.run_all().never_says("discarding");
    }
}

#[test]
fn an_exec_root_leaves_a_read_only_source_tree_untouched() {
    let suite = Suite::new();
    suite.file("d/a.t", "RUN: cat %s > %t && echo > here");
    let set_mode = |mode| {
        ["d", "."].map(|name| {
            fs::set_permissions(suite.root.join(name), fs::Permissions::from_mode(mode)).unwrap()
        })
    };
    set_mode(0o555);
    let run = suite.collect(
        suite
            .command()
            .args(["--exec-root", "../build/test"])
            .output()
            .unwrap(),
    );
    set_mode(0o755);
    run.exits(0);
    assert_eq!(walkdir::WalkDir::new(&suite.root).into_iter().count(), 4);
    assert!(
        suite.root.join("../build/test/d/here").exists()
            && suite.root.join("../build/test/.litrun").exists()
    );
}

#[test]
fn a_state_directory_that_cannot_be_made_suggests_an_exec_root() {
    Suite::of("RUN: true")
        .file(".litrun", "")
        .run_all()
        .exits(2)
        .says("--exec-root");
}

#[test]
fn a_failure_is_remembered_whichever_suites_of_the_same_name_ran_with_it() {
    let suite = Suite::new();
    for (directory, test) in [("one", "RUN: true"), ("two", "RUN: false")] {
        suite.file(format!("{directory}/lit.toml"), "name = \"same\"");
        suite.file(format!("{directory}/a.ll"), test);
    }
    suite.run(["one", "two"]).says("FAIL: same-2 :: a.ll");
    suite.run(["two", "--filter-failed"]).gives("a.ll=FAIL");
    let run = suite.run(["two", "one", "--filter-failed"]);
    run.gives("a.ll=FAIL").says("FAIL: same :: a.ll");
}
