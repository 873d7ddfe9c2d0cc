//! `litrun filecheck`: its command line, exit codes and diagnostics.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::support::{LITRUN, Run, Suite};

const LOADS: &str = "CHECK: load [[R:r[0-9]]]\nCHECK-NEXT: store [[R]]\n";

/// A directory with the files `checks` and `input`.
fn files(checks: &str, input: &str) -> Suite {
    let suite = Suite::new();
    suite.file("checks", checks).file("input", input);
    suite
}

/// `program` in the suite's directory, reading `input` from stdin.
fn command(suite: &Suite, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(&suite.root)
        .env_clear()
        .stdin(File::open(suite.root.join("input")).unwrap());
    command
}

fn filecheck(suite: &Suite, args: &str) -> Run {
    suite.run_command(
        command(suite, LITRUN)
            .arg("filecheck")
            .args(args.split_whitespace()),
    )
}

/// The dump's rows, without trailing blanks.
fn dump(run: &Run) -> String {
    let rows = run
        .stderr
        .lines()
        .skip_while(|row| *row != "<<<<<<")
        .skip(1);
    rows.take_while(|row| *row != ">>>>>>")
        .map(|row| format!("\n{}", row.trim_end()))
        .collect()
}

#[test]
fn a_pass_is_silent() {
    let run = filecheck(&files(LOADS, "load r1\nstore r1\n"), "checks").exits(0);
    assert_eq!(run.text(), "");
}

#[test]
fn a_link_named_filecheck_is_the_command() {
    let suite = files(LOADS, "load r1\nret\n");
    let link = suite.root.join("FileCheck");
    std::os::unix::fs::symlink(LITRUN, &link).unwrap();
    suite
        .run_command(command(&suite, link).arg("checks"))
        .exits(1)
        .says("checks:2:13: error: CHECK-NEXT:");
}

#[test]
fn a_mismatch_shows_the_directive_its_values_the_likely_place_and_the_input() {
    let run = filecheck(&files(LOADS, "load r1\nstore r2\n"), "checks").exits(1);
    let messages = r#"checks:2:13: error: CHECK-NEXT: expected string not found in input
CHECK-NEXT: store [[R]]
            ^
<stdin>:1:8: note: scanning from here
load r1
       ^
<stdin>:1:8: note: with "R" equal to "r1"
load r1
       ^
<stdin>:2:1: note: possible intended match here
store r2
^

Input file: <stdin>
Check file: checks
"#;
    assert!(run.stderr.starts_with(messages), "{}", run.stderr);
    let rows = r#"
          1: load r1
next:2'0            X error: no match found
next:2'1              with "R" equal to "r1"
          2: store r2
next:2'0     ~~~~~~~~~
next:2'2     ?         possible intended match"#;
    assert_eq!(dump(&run), rows);
}

#[test]
fn the_dump_elides_lines_far_from_an_error() {
    let suite = files(
        "CHECK-NOT: spill\n",
        &format!("{0}spill\n{0}", "nop\n".repeat(6)),
    );
    let rows = "
       .
       .
       .
       6: nop
       7: spill
not:1     !~~~~  error: no match expected
       8: nop
       .
       .
       .";
    assert_eq!(
        dump(&filecheck(&suite, "checks -dump-input-context 0x1").exits(1)),
        rows
    );
    filecheck(
        &suite,
        "checks -dump-input-context=1 -dump-input-filter=all",
    )
    .says("13: nop");
    filecheck(&suite, "checks -dump-input=never").never_says("<<<<<<");
}

#[test]
fn verbose_reports_go_into_the_dump_unless_there_is_none() {
    let suite = files("CHECK-DAG: nop\nCHECK-DAG: nop\n", "nop nop\n");
    filecheck(&suite, "checks -v -dump-input=never")
        .exits(0)
        .says("remark: CHECK-DAG: expected string found")
        .never_says("discarded");
    filecheck(&suite, "checks -vv -dump-input=never")
        .says("match discarded, overlaps earlier DAG match here");
    let rows = "
         1: nop nop
dag:1       ^~~
dag:2'0     !~~      discard: overlaps earlier match
dag:2'1         ^~~
         2:
eof:2       ^";
    assert_eq!(
        dump(&filecheck(&suite, "checks -vv -dump-input=always").never_says("remark")),
        rows
    );
}

#[test]
fn colour_appears_only_when_asked_for() {
    let suite = files(LOADS, "ret\n");
    filecheck(&suite, "checks").never_says("\x1b");
    filecheck(&suite, "checks --color").says("\x1b[0;1;31merror: ");
}

#[test]
fn options_take_one_dash_or_two_and_their_values_either_way() {
    let suite = files("A: [[X]]\nB: [[#N]]\n", "MOV 7");
    let rest = "-DX=mov -D#N=3+4 -input-file input checks";
    filecheck(&suite, &format!("-check-prefixes=A,B --ignore-case {rest}")).exits(0);
    filecheck(
        &suite,
        &format!("--check-prefix A -check-prefix=B -ignore-case=1 {rest}"),
    )
    .exits(0);
    filecheck(
        &suite,
        &format!("-check-prefixes A,B --ignore-case=false {rest}"),
    )
    .exits(1);
}

#[test]
fn the_command_line_overrides_the_environment_and_reads_response_files() {
    let suite = files("CHECK: [[X]]\n", "A #B");
    suite
        .file("outer", "\u{feff}@inner\r\nchecks\r\n")
        .file("inner", "'-DX=a #b'");
    let with_options = |args: &[&str]| {
        suite.run_command(
            command(&suite, LITRUN)
                .env("FILECHECK_OPTS", "-ignore-case")
                .arg("filecheck")
                .args(args),
        )
    };
    with_options(&["@outer"]).exits(0);
    with_options(&["@outer", "-ignore-case=0"]).exits(1);
    suite.file("inner", "@outer");
    with_options(&["@outer"])
        .exits(2)
        .says("recursive expansion");
}

#[test]
fn a_command_line_that_cannot_be_parsed_exits_with_1() {
    let suite = files(LOADS, "load r1\nstore r1\n");
    filecheck(&suite, "checks --check-prefx=A")
        .exits(1)
        .says("Did you mean '--check-prefix=A'?");
    filecheck(&suite, "checks --dump-input=often")
        .exits(1)
        .says("Cannot find option named 'often'");
    filecheck(&suite, "checks --input-file")
        .exits(1)
        .says("requires a value");
    filecheck(&suite, "checks input")
        .exits(1)
        .says("Too many positional arguments");
}

#[test]
fn nothing_usable_to_check_exits_with_2() {
    let suite = files("CHECK-NOT: x\nBAD: {{(}}\n", "");
    filecheck(&suite, "")
        .exits(2)
        .says("<check-file> not specified");
    filecheck(&suite, "absent")
        .exits(2)
        .says("Could not open check file 'absent': No such file or directory\n");
    filecheck(&suite, "checks --input-file=.")
        .exits(2)
        .says("Could not open input file '.'");
    filecheck(&suite, "checks --check-prefix=BAD")
        .exits(2)
        .says("checks:2:8: error: invalid regex");
    filecheck(&suite, "checks -DX")
        .exits(2)
        .says("Missing equal sign");
    filecheck(&suite, "checks -D#N=U")
        .exits(2)
        .says("undefined variable: U");
    filecheck(&suite, "checks")
        .exits(2)
        .says("'<stdin>' is empty");
    filecheck(&suite, "checks --allow-empty").exits(0);
}

#[test]
fn a_faulty_pattern_is_blamed_at_the_column_that_filecheck_gives() {
    for (pattern, column, cause) in [
        ("a [[X", 10, "no ]] found"),
        ("a [[X:a]b]]", 15, "missing closing"),
        ("a {{b", 10, "no end"),
        ("a {{(}}", 12, "invalid regex"),
        ("a [[1X]]", 12, "invalid variable name"),
        ("a [[X Y]]", 13, "unexpected whitespace"),
        ("a [[X]]", 12, "undefined variable"),
        ("a [[#%q,N:]]", 14, "invalid format specifier"),
        ("a [[#%.x,N:]]", 15, "invalid precision"),
        ("a [[#%#d,N:]]", 14, "alternate form"),
        ("a [[#%xy,N:]]", 15, "invalid matching format"),
        ("a [[#N M:]]", 15, "unexpected characters"),
        ("a [[#@LINE:]]", 13, "definition of pseudo"),
        ("a [[#@FOO]]", 13, "invalid pseudo"),
        ("a [[#1*2]]", 14, "unsupported operation"),
        ("a [[#1+]]", 15, "missing operand"),
        ("a [[#(1]]", 15, "missing ')'"),
        ("a [[#foo(1)]]", 13, "undefined function"),
        ("a [[#add(1)]]", 13, "takes 2 arguments"),
        ("a [[#N:]] [[#N]]", 21, "defined earlier"),
        ("a [[#==]]", 15, "should not have a constraint"),
    ] {
        filecheck(&files(&format!("CHECK: {pattern}\n"), "a 1"), "checks")
            .says(&format!("checks:1:{column}: error: "))
            .says(cause);
    }
}

#[test]
fn a_file_beyond_the_size_limit_is_refused_unread() {
    let suite = files(LOADS, "");
    File::create(suite.root.join("sparse"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    filecheck(&suite, "checks --input-file=sparse")
        .exits(3)
        .says("larger than the limit");
}

#[test]
fn a_call_without_a_verdict_never_becomes_a_pass() {
    let deep = format!("CHECK: {{{{{}a{}}}}}", "(".repeat(300), ")".repeat(300));
    for (options, checks) in [("--stats", "CHECK: a"), ("", &deep)] {
        for shell in ["internal", "bash"] {
            for line in [
                "echo a | not CALL",
                "! CALL < %s",
                "sh -c 'not CALL < %s'",
                "not sh -c 'CALL < %s'",
                "sh -c 'CALL < %s || true'\nRUN: true",
                "echo a | CALL\nXFAIL: *",
            ] {
                let line = line.replace("CALL", &format!("FileCheck %s {options}"));
                Suite::of(format!("RUN: {line}\n{checks}"))
                    .config(&format!("shell = \"{shell}\""))
                    .run_all()
                    .gives("a.t=UNRESOLVED");
            }
        }
    }
    // As under lit, with links to litrun.
    let suite = files(LOADS, "x");
    for name in ["not", "FileCheck"] {
        std::os::unix::fs::symlink(LITRUN, suite.root.join(name)).unwrap();
    }
    let mut not = command(&suite, suite.root.join("not"));
    (suite.run_command(not.args(["./not", "./not", "./FileCheck", "checks", "--stats"]))).exits(3);
    filecheck(&files(LOADS, "x"), "checks --stats")
        .exits(3)
        .says("generic option '--stats'");
}

#[test]
fn a_malformed_implicit_not_is_reported_but_does_not_fail() {
    let suite = files(LOADS, "load r1\nstore r1\n");
    filecheck(&suite, "checks --implicit-check-not={{")
        .exits(0)
        .says("command line:1:22: error:");
    suite.file("input", "");
    filecheck(&suite, "checks --implicit-check-not={{")
        .exits(2)
        .says("command line:1:22: error:");
}

#[test]
fn the_check_file_can_come_from_stdin() {
    let suite = files("ret\n", "CHECK: nop\n");
    filecheck(&suite, "- --input-file checks")
        .exits(1)
        .says("<stdin>:1:8: error:")
        .says("Check file: -\n");
}

#[test]
fn help_and_version_go_to_stdout() {
    let suite = files("", "");
    for (args, phrase) in [
        ("-h", "--match-full-lines"),
        ("--version", "FileCheck 22"),
        ("-dump-input=help", "^~~"),
    ] {
        let run = filecheck(&suite, args).exits(0).says(phrase);
        assert_eq!(run.stderr, "");
    }
}

#[test]
fn a_closed_pipe_leaves_the_exit_code_alone() {
    let suite = files(LOADS, "ret\n");
    for (args, code) in [("checks", 1), ("--help", 0)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = command(&suite, LITRUN);
        command
            .args(["filecheck", args])
            .stdout(Stdio::from(writer.try_clone().unwrap()))
            .stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(code));
    }
}
