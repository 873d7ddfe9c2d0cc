//! Configuration files, tools and features.

use std::fs;

use crate::support::{Suite, llvm_bin};

#[test]
fn the_example_config_runs_a_real_test() {
    let suite = Suite::new();
    suite.file("lit.toml", include_str!("../../lit.toml.example")).file(
        "a.ll",
        "; REQUIRES: my-feature\n; RUN: %llc-gfx9 < %s | FileCheck %s --check-prefixes=CHECK,UNUSED\n\
         ; RUN: env | grep MY_VARIABLE=1\n; CHECK: s_endpgm\ndefine amdgpu_kernel void @k() { ret void }\n",
    );
    suite.run_all().exits(0).says("PASS: gpu :: a.ll");
}

#[test]
fn without_a_config_the_directory_given_is_the_root() {
    let suite = Suite::new();
    fs::remove_file(suite.root.join("lit.toml")).unwrap();
    for name in ["gpu/a.ll", "gpu/b/c.mir", "gpu/Inputs/d.ll", "gpu/e.t"] {
        suite.file(name, "RUN: true");
    }
    suite
        .run(["gpu"])
        .gives("a.ll=PASS b/c.mir=PASS")
        .says("gpu :: b/c.mir");
}

#[test]
fn no_config_ignores_a_broken_config() {
    let suite = Suite::new();
    suite.file("lit.toml", "nonsense").file("a.ll", "RUN: true");
    suite.run(["--no-config"]).gives("a.ll=PASS");
}

#[test]
fn a_local_config_applies_downwards_only() {
    let suite = Suite::new();
    suite
        .config("[substitutions]\n\"%a\" = \"false\"\n\"%z\" = \"true\"")
        .file(
            "x/lit.local.toml",
            "suffixes = [\".u\"]\n[substitutions]\n\"%a\" = \"%z\"",
        )
        .file("y/lit.local.toml", "requires = \"absent\"");
    for name in ["a.t", "a.u", "x/b.t", "x/deep/b.u", "y/c.t"] {
        suite.file(name, "RUN: %a");
    }
    suite
        .run_all()
        .gives("a.t=FAIL x/deep/b.u=PASS y/c.t=UNSUPPORTED");
    suite.run(["x/deep/b.u"]).gives("x/deep/b.u=PASS");
}

#[test]
fn substitutions_apply_in_the_order_written() {
    let suite = Suite::of("RUN: echo %z %a | FileCheck %s\nCHECK: 1 1");
    suite.config("[substitutions]\n\"%z\" = \"%a\"\n\"%a\" = \"1\"");
    suite.run_all().exits(0);
}

#[test]
fn a_bad_config_is_refused_with_its_line() {
    for (text, cause) in [
        ("sufixes = []", "unknown field `sufixes`"),
        ("timeout = \"long\"", "for example: timeout = 600"),
        ("path = \"bin\"", "for example: path = [\""),
        ("allow = []", "goes under [lint]"),
        ("timeout = -1", "number of seconds"),
        ("requires = \"a b\"", "bad condition"),
        ("path = [\"missing\"]", "no such directory"),
        ("max_output = \"lots\"", "not a size"),
        ("features = [", ""),
    ] {
        let suite = Suite::of("RUN: true");
        suite
            .config(text)
            .run_all()
            .exits(2)
            .says("lit.toml:3: ")
            .says(cause);
    }
    let suite = Suite::of("RUN: true");
    suite
        .file("lit.local.toml", "name = \"x\"")
        .run_all()
        .exits(2)
        .says("lit.local.toml:1: ");
}

#[test]
fn a_tool_that_may_be_from_another_llvm_is_warned_of() {
    let suite = Suite::of("RUN: llvm-stray\nRUN: llc --version | FileCheck %s\nCHECK: LLVM");
    suite
        .script("bin/llvm-stray", "true")
        .script("bin/FileCheck", "true");
    (suite.run(["--path", "bin"]).exits(0))
        .says("no --path or `path` directory has llc")
        .says("llvm-stray is ")
        .never_says("FileCheck is ");
    (suite.run(["--path", "bin", "--external-filecheck"]))
        .exits(0)
        .says("FileCheck is ");
}

#[test]
fn a_missing_tool_directory_is_an_error() {
    Suite::of("RUN: true")
        .run(["--path", "nowhere"])
        .exits(2)
        .says("--path nowhere: no such directory");
}

#[test]
fn tools_are_found_through_the_flag_then_the_config_then_path() {
    let suite = Suite::of("RUN: llc");
    suite
        .config("path = [\"second\"]")
        .script("first/llc", "exit 0")
        .script("second/llc", "[ -n \"$1\" ]");
    suite
        .run(["--path", "first"])
        .gives("a.t=PASS")
        .says("first/llc");
    suite.run_all().gives("a.t=FAIL").says("second/llc");
}

#[test]
fn features_are_probed_from_the_real_llc() {
    let suite = Suite::of(
        "REQUIRES: amdgpu-registered-target, nvptx-registered-target, llvm-{{[0-9]+}}, target={{.+-.+}}, system-{{.+}}\nRUN: llc --version",
    );
    suite.file("b.t", "REQUIRES: z80-registered-target\nRUN: false");
    let llc = llvm_bin().join("llc");
    suite
        .run_all()
        .gives("a.t=PASS b.t=UNSUPPORTED")
        .says(&format!("Using {}, LLVM ", llc.display()));
}

#[test]
fn a_broken_llc_does_not_turn_tests_unsupported() {
    let suite = Suite::of("REQUIRES: amdgpu-registered-target\nRUN: true");
    suite.script("bin/llc", "echo libLLVM is missing; exit 127");
    suite
        .run(["--path", "bin"])
        .exits(1)
        .gives("a.t=UNRESOLVED")
        .says("libLLVM is missing");
}

#[test]
fn llc_is_asked_for_its_version_only_if_a_test_needs_it() {
    let suite = Suite::of("RUN: true");
    suite.script("bin/llc", "echo libLLVM is missing; exit 127");
    let run = || suite.run(["--path", "bin", "--order", "lexical"]);
    run().exits(0).never_says("libLLVM is missing");
    suite.file("z/b.t", "RUN: not llc 2>&1 | count 1");
    suite.file("z/lit.local.toml", "path = ['.']");
    run().exits(0).says("its features are unknown");
}

#[test]
fn a_tool_from_another_directory_than_llc_s_is_named() {
    let suite = Suite::of("RUN: opt --version");
    suite.script("bin/llc", "true");
    suite
        .run(["--path", "bin"])
        .exits(0)
        .says("warning: opt is ");
    suite.run_all().never_says("warning");
}

#[test]
fn an_llc_from_outside_the_directories_given_is_named() {
    let suite = Suite::of("RUN: llc --version");
    suite
        .file("bin/unbuilt", "")
        .run(["--path", "bin"])
        .says("warning: no --path or `path` directory has llc");
}

#[test]
fn no_filecheck_not_or_count_has_to_be_installed() {
    let suite = Suite::new();
    for trap in ["FileCheck", "not", "count"] {
        suite.script(&format!("bin/{trap}"), "exit 1");
    }
    suite.file(
        "a.t",
        "RUN: echo a | FileCheck %s\nRUN: not cat missing | count 0\nCHECK: a",
    );
    suite.run(["--path", "bin"]).exits(0);
}

#[test]
fn the_external_filecheck_still_gives_results_per_prefix() {
    let suite = Suite::of("RUN: echo a | FileCheck %s --check-prefixes=G,G-S\nG: a\nG-S-SAME: b");
    let run = suite
        .run(["--external-filecheck", "-v"])
        .exits(1)
        .says("<<<<<<");
    assert_eq!(run.json["prefixes"]["G-S"]["failed"], 1);
    assert_eq!(run.json["prefixes"]["G"]["blocked"], 1);
    assert_eq!(run.tests()[0]["reason"]["location"]["line"], 3);

    let run = Suite::of("RUN: echo a b | FileCheck %s --check-prefixes=G,S\nG: a\nS: [[NONE]]")
        .run(["--external-filecheck"])
        .exits(1);
    assert_eq!(run.json["prefixes"]["S"]["failed"], 1);

    suite
        .script("bin/FileCheck", "exit 0")
        .config("[filecheck]\nexternal = true");
    suite.run(["--path", "bin"]).exits(0);
}

#[test]
fn tests_get_lit_s_environment() {
    let suite = Suite::of(
        "RUN: env | FileCheck %s --implicit-check-not=SECRET\n\
         CHECK: HOME=/h\nCHECK: LIT_CURRENT_TESTCASE=s :: a.t\nCHECK: LLVM_DISABLE_CRASH_REPORT=1\nCHECK: TMPDIR={{.*}}lit-tmp-",
    );
    suite
        .run_command(suite.command().env("SECRET", "1").env("HOME", "/h"))
        .exits(0);
}
