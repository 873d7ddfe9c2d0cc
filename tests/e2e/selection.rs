//! Choosing tests and RUN lines, and the order in which they start.

use crate::support::Suite;

fn gpu_suite() -> Suite {
    let suite = Suite::new();
    suite.file(
        "a.ll",
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel < %s | FileCheck -check-prefixes=ALL,GFX9-32BANK %s\n\
         ; RUN: llc -mtriple=amdgcn -mcpu=fiji < %s \\\n\
         ; RUN:   | FileCheck -check-prefixes=ALL,VI %s\n\
         ; RUN: llc -march=amdgcn -mcpu=bonaire < %s > %t\n\
         ; RUN: FileCheck -check-prefix=ALL %s < %t\n\
         ; RUN: llc -march=nvptx64 < %s -o %t\n\
         ; RUN: FileCheck -check-prefix=ALL %s < %t\n\
         ; ALL: nothing\n; GFX9-32BANK: s_setpc\n; VI: s_setpc\n\
         define void @nothing() { ret void }\n",
    );
    suite.file("b.t", "RUN: true");
    suite
}

#[test]
fn selecting_a_line_selects_those_that_check_its_output() {
    for shell in ["internal", "bash"] {
        for (lines, expected) in [
            ("A > %t.1 ¦ B > %t.2 ¦ diff %t.1 %t.2", "1 2 3"),
            ("A | tee %t ¦ cat %t", "1 2"),
            ("A > %t.1 ¦ cp %t.1 %t.2 ¦ cat %t.2", "1 2 3"),
            ("A > %t ¦ B >> %t ¦ cat %t", "1 2 3"),
            ("A > %t.1 ¦ B > %t.2 ¦ cat %t.?", "1 2 3"),
            ("mkdir %t ¦ cd %t ¦ A > o.s ¦ cat %t/o.s", "1 2 3 4"),
            ("mkdir %t ¦ A > %t/o.s ¦ grep -r text %t", "1 2 3"),
            (
                "A -filetype=obj -o %t ¦ llvm-objdump -h --triple=amdgcn %t",
                "1 2",
            ),
            ("A | split -l 3 - %t ¦ cat %taa", "1 2"),
            ("cp %s %t ¦ A | tr a a < %t ¦ cat < %t", "1 2"),
            ("A -mattr=+a.1 | tr a a ¦ B -mattr=+a.1", "1"),
            ("A ¦ B | not grep v_mov.*v9", "1"),
            ("A | sort -o %t ¦ cat %t ¦ B | sort -o %t ¦ cat %t", "1 2"),
            ("A -o %t ¦ cat %t ¦ B -o %t ¦ cat %t ¦ B", "1 2"),
        ] {
            let run_line = |line: &str| format!("; RUN: {}\n", line.trim());
            let test = (lines.split('¦').map(run_line).collect::<String>())
                .replace(" A", " llc -mtriple=amdgcn -mcpu=gfx900 < %s")
                .replace(" B", " llc -mtriple=amdgcn -mcpu=fiji < %s");
            let suite = Suite::of(test);
            suite.config(&format!("shell = \"{shell}\""));
            for filter in ["--target=gfx900", "--run-filter=gfx900"] {
                let run = suite.run([filter]);
                let runs = run.tests()[0]["runs"].as_array().unwrap();
                let ran: Vec<_> = runs.iter().map(|run| run["line"].to_string()).collect();
                assert_eq!(ran.join(" "), expected, "{lines} {filter} {shell}");
            }
        }
    }
}

#[test]
fn targets_are_selected_by_any_of_their_names() {
    let suite = gpu_suite();
    for pattern in ["fiji", "gfx8*", "polaris10", "amdgcn/gfx803"] {
        suite
            .run(["--target", pattern])
            .gives("a.ll=PASS")
            .ran("2=PASS")
            .says("1 of 2 tests");
    }
    suite.run(["--target", "gfx900,fiji"]).ran("1=PASS 2=PASS");
    suite
        .run(["--target", "amdgpu"])
        .ran("1=PASS 2=PASS 4=PASS 5=PASS");
}

#[test]
fn a_line_that_reads_a_target_s_output_is_selected_with_it() {
    gpu_suite()
        .run(["--target", "bonaire"])
        .ran("4=PASS 5=PASS");
}

#[test]
fn a_dependent_line_brings_the_dependent_lines_before_it() {
    let suite = gpu_suite();
    suite
        .run(["--target", "nvptx"])
        .ran("4=PASS 5=PASS 6=PASS 7=PASS");
    suite.run(["a.ll:5"]).ran("4=PASS 5=PASS");
}

#[test]
fn repeats_are_alternatives_and_different_flags_must_all_hold() {
    let suite = gpu_suite();
    suite
        .run(["--prefix", "GFX9-*", "--prefix", "VI"])
        .ran("1=PASS 2=PASS");
    suite
        .run(["--prefix", "ALL", "--run-filter", "-global-isel"])
        .ran("1=PASS");
    suite
        .run(["--target", "gfx[89]*", "--run-filter-out", "global-isel"])
        .ran("2=PASS");
    suite
        .run(["--target", "fiji", "--prefix", "GFX9-32BANK"])
        .exits(2);
}

#[test]
fn prefixes_are_found_in_response_files_and_the_environment() {
    let suite = Suite::of(
        "RUN: echo b | FileCheck @flags %s\nRUN: echo b | env FILECHECK_OPTS=--check-prefix=B FileCheck %s\nB: b",
    );
    suite
        .file("flags", "--check-prefix=B")
        .run(["--prefix", "B"])
        .ran("1=PASS 2=PASS");
}

#[test]
fn a_line_number_may_be_any_line_of_a_continued_run() {
    let suite = gpu_suite();
    suite.run(["a.ll:3", "a.ll:1"]).ran("1=PASS 2=PASS");
    suite
        .run(["a.ll:9"])
        .exits(2)
        .says("start at 1, 2, 4, 5, 6, 7");
}

#[test]
fn a_pattern_that_matches_nothing_names_the_nearest_values() {
    let suite = gpu_suite();
    suite
        .run(["--target", "fiji,gfx90"])
        .exits(2)
        .says("the nearest are gfx900");
    suite
        .run(["--prefix", "vi"])
        .exits(2)
        .says("the nearest are VI");
    suite
        .run(["--run-filter", "fast-isel"])
        .exits(2)
        .says("matches no RUN line");
    suite.run(["--filter", "zzz"]).exits(2);
    suite
        .run(["--filter", "zzz", "--allow-empty-runs"])
        .exits(0);
}

#[test]
fn name_filters_ignore_case_and_listing_runs_nothing() {
    let suite = gpu_suite();
    assert_eq!(
        suite.run(["--show-tests", "--filter-out", "A\\.LL"]).stdout,
        "-- Available Tests --\n  s :: b.t\n"
    );
    assert!(!suite.root.join(".litrun").exists());
    suite
        .run(["--filter", "^s :: (?!a)"])
        .gives("b.t=PASS")
        .says("Excluded: 1");
}

#[test]
fn an_unreadable_test_is_reported_under_any_line_filter() {
    gpu_suite()
        .file("c.t", "RUN: echo '")
        .run(["--target", "fiji"])
        .gives("a.ll=PASS c.t=UNRESOLVED");
}

#[test]
fn a_partly_run_expected_failure_is_skipped_when_its_lines_pass() {
    let suite = Suite::of("RUN: echo\nRUN: not echo\nXFAIL: *");
    suite.run(["a.t:1"]).exits(0).gives("a.t=SKIPPED");
    suite.run(["a.t:2"]).gives("a.t=XFAIL");
}

#[test]
fn only_a_whole_pass_clears_a_test_from_the_failed_ones() {
    let suite = Suite::of("RUN: echo\nRUN: cat fixed");
    suite.file("b.t", "RUN: true").run_all().exits(1);
    suite.run(["a.t:1"]).gives("a.t=PASS");
    suite.run(["b.t"]).gives("b.t=PASS");
    suite
        .file("fixed", "")
        .run(["--filter-failed"])
        .gives("a.t=PASS");
    suite.run(["--filter-failed"]).exits(2);
}

#[test]
fn tests_that_a_run_never_reached_count_as_failed_ones() {
    let suite = Suite::of("RUN: true");
    suite.file("b.t", "RUN: false").file("c.t", "RUN: true");
    suite
        .run(["-j1", "--order", "lexical", "--max-failures", "1"])
        .exits(1)
        .gives("a.t=PASS b.t=FAIL c.t=SKIPPED");
    suite.run(["--filter-failed"]).gives("b.t=FAIL c.t=PASS");
}

#[test]
fn big_tests_start_first_until_there_are_failures_and_timings() {
    let suite = Suite::of("RUN: sleep 0.5");
    suite
        .file("b.t", format!("RUN: true\n{}", "padding\n".repeat(100_000)))
        .file("c.t", "RUN: false");
    suite.run(["-j1"]).says("b.t (1 of 3)");
    suite.run(["-j1"]).says("c.t (1 of 3)").says("a.t (2 of 3)");
}
