//! Which files are tests, whatever they are called and however they were saved.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::support::Suite;

#[test]
fn hidden_excluded_and_output_files_are_not_tests() {
    let suite = Suite::new();
    for name in [
        "a.t",
        ".b.t",
        ".dot/c.t",
        "Inputs/d.t",
        "Output/e.t",
        ".git/f.t",
        ".litrun/g.t",
        "h.txt",
    ] {
        suite.file(name, "RUN: true");
    }
    suite.run_all().gives(".dot/c.t=PASS a.t=PASS");
    suite
        .run(["Inputs/d.t", "a.t", "./a.t", "Inputs/../a.t"])
        .gives("Inputs/d.t=PASS a.t=PASS");
}

#[test]
fn a_path_without_tests_is_never_a_pass() {
    let suite = Suite::of("RUN: true");
    suite.file("notes.txt", "RUN: true");
    suite
        .run(["notes.txt"])
        .exits(2)
        .says("notes.txt has no tests");
    suite
        .run(["a.t", "missing.t"])
        .exits(2)
        .says("cannot open missing.t");
}

#[test]
fn a_nested_config_begins_a_suite_and_equal_names_are_told_apart() {
    let suite = Suite::of("RUN: true");
    suite
        .file("in/lit.toml", "name = \"s\"")
        .file("in/a.ll", "RUN: true");
    suite
        .run_all()
        .says("PASS: s :: a.t")
        .says("PASS: s-2 :: a.ll");
}

#[test]
fn symbolic_links_are_followed_and_their_loops_end() {
    let suite = Suite::new();
    suite.file("real/a.t", "RUN: true");
    symlink("real", suite.root.join("alias")).unwrap();
    symlink("..", suite.root.join("real/up")).unwrap();
    symlink("self", suite.root.join("self")).unwrap();
    symlink("gone", suite.root.join("dangling.t")).unwrap();
    suite
        .run_all()
        .gives("alias/a.t=PASS dangling.t=UNRESOLVED real/a.t=PASS")
        .says("loops");
    suite.run(["real"]).gives("real/a.t=PASS");
}

#[test]
fn a_link_that_two_other_links_lead_to_is_followed_from_both() {
    let suite = Suite::new();
    suite
        .file("Inputs/common/t.t", "RUN: :")
        .file("Inputs/real/notes", "");
    for (target, link) in [
        ("Inputs/real", "a"),
        ("Inputs/real", "b"),
        ("../common", "Inputs/real/c"),
    ] {
        symlink(target, suite.root.join(link)).unwrap();
    }
    suite.run_all().gives("a/c/t.t=PASS b/c/t.t=PASS");
}

#[test]
fn directories_that_all_link_to_each_other_are_walked_in_bounded_work() {
    let suite = Suite::new();
    for from in 0..12 {
        suite.file(format!("d{from}/a.t"), "RUN: :");
        for to in 0..12 {
            symlink(
                format!("../d{to}"),
                suite.root.join(format!("d{from}/l{to}")),
            )
            .unwrap();
        }
    }
    assert!(suite.run(["-q"]).exits(0).tests().len() <= 12 + 17 * 12 * 12);
}

#[test]
fn a_suite_s_path_stays_one_argument_whatever_it_holds() {
    let test = "RUN: cat %s > %t && cat < \"%t\" '%s' | FileCheck %s\nRUN: mkdir %T/d && cd %S && diff %s %t\n\
                RUN: cat %S/*.t | FileCheck %{s:real}\nCHECK: mkdir";
    let names: [&[u8]; 7] = [
        b"two words",
        b"it's",
        b"a\"b\\c",
        b"100%s %t%%",
        "caf\u{e9} \u{4e16}".as_bytes(),
        b"\xff$x;|&>",
        b"a*[b]{c}",
    ];
    for name in names {
        let suite = Suite::in_directory(OsStr::from_bytes(name));
        suite.file(OsStr::from_bytes(&[name, b".t"].concat()), test);
        assert_eq!(suite.run_all().exits(0).tests()[0]["code"], "PASS");
    }
}

/// The ways in which editors save a file that should not change its meaning.
fn variants(clean: &str, comment: &str) -> [Vec<u8>; 4] {
    [
        clean.replace('\n', "\r\n").into(),
        format!("\u{feff}{clean}").into(),
        [clean.as_bytes(), comment.as_bytes(), b" caf\xe9\n"].concat(),
        clean.trim_end().into(),
    ]
}

#[test]
fn a_test_gives_the_same_result_however_it_was_saved() {
    for (word, expected) in [("b", "a.t=PASS"), ("z", "a.t=FAIL")] {
        let clean = format!(
            "RUN: echo a \\\nRUN: b | FileCheck %s\nREQUIRES: true\nCHECK: a\nCHECK-SAME: {word}{{{{$}}}}\n"
        );
        for variant in variants(&clean, ";") {
            Suite::of(variant).run_all().gives(expected);
        }
    }
}

#[test]
fn a_config_gives_the_same_result_however_it_was_saved() {
    for variant in variants(
        "suffixes = [\".t\"]\n[substitutions]\n\"%ok\" = \"true\"\n",
        "#",
    ) {
        Suite::of("RUN: %ok")
            .file("lit.toml", variant)
            .run_all()
            .gives("a.t=PASS");
    }
    let suite = Suite::of("RUN: true");
    suite
        .file("lit.toml", b"name = \"caf\xe9\"")
        .run_all()
        .exits(2)
        .says("save the file as UTF-8");
}

#[test]
fn utf_16_is_named() {
    let wide = |text: &str, order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<_>>()
    };
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        Suite::of(wide("RUN: true\n", order))
            .run_all()
            .gives("a.t=UNRESOLVED")
            .says("UTF-16");
        Suite::of("RUN: true")
            .file("lit.toml", wide("name = \"s\"\n", order))
            .run_all()
            .exits(2)
            .says("UTF-16");
    }
}

#[test]
fn llc_gets_a_byte_order_mark_unchanged_and_the_user_is_told() {
    let suite = Suite::new();
    suite.file("a.ll", "\u{feff}; RUN: llc -mtriple=amdgcn < %s\n");
    suite.run_all().gives("a.ll=FAIL").says("byte-order mark");
}
