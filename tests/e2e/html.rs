//! The HTML report, as headless Chromium shows it.

use std::process::Command;

use crate::digest::add_change;
use crate::support::Suite;

/// The elements of the page's body once its script has run, without the scripts.
fn open(suite: &Suite, view: &str) -> String {
    let chromium = std::env::var_os("LITRUN_TEST_CHROMIUM").unwrap_or("chromium".into());
    let profile = tempfile::tempdir().unwrap();
    let output = Command::new(chromium)
        .args([
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
        ])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--dump-dom",
        ])
        // Chromium refuses to start as root with its sandbox.
        .args(
            rustix::process::geteuid()
                .is_root()
                .then_some("--no-sandbox"),
        )
        .arg(format!("--user-data-dir={}", profile.path().display()))
        .arg(format!("file://{}/page.html#{view}", suite.root.display()))
        .output()
        .expect("Chromium is needed; scripts/test installs it");
    let page = String::from_utf8(output.stdout).unwrap();
    let body = page
        .split_once("<body")
        .and_then(|(_, body)| body.split_once("<script id=\"data\""));
    body.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)))
        .0
        .into()
}

fn listed(body: &str) -> Vec<&str> {
    let names = body
        .split("<summary>")
        .skip(1)
        .filter_map(|summary| summary.split_once("<span>s :: "));
    names
        .filter_map(|(_, rest)| Some(rest.split_once('<')?.0))
        .collect()
}

#[track_caller]
fn assert_has(body: &str, parts: &[&str]) {
    for part in parts {
        assert!(body.contains(part), "no `{part}` in:\n{body}");
    }
}

#[test]
fn the_page_has_the_tables_and_filters_its_failures() {
    let suite = Suite::new();
    add_change(&suite, "x/a", "add v0", "add v1");
    add_change(&suite, "y/b", "add v0", "add v0\ns_nop 0");
    let line = |flags: &str| format!("RUN: llc -mtriple=amdgcn -mcpu=fiji {flags} < /dev/null\n");
    suite.file("y/c.t", line("-gone") + &line(""));
    suite.run(["--html", "page.html"]).exits(1);

    let body = open(&suite, "");
    assert_eq!(listed(&body), ["y/c.t", "y/b.t", "x/a.t"]);
    assert_has(
        &body,
        &[
            "<th>amdgcn/gfx803</th>",
            ">1/2</a>",
            "#prefix=CHECK",
            "lines added: s_nop",
            "<mark>v0</mark>",
            "<mark>v1</mark>",
            "/x/a.t:1</pre>",
        ],
    );
    for (view, expected) in [
        ("search=S_NOP+add", "y/b.t"),
        ("directory=s+::+y&target=amdgcn/gfx803", "y/c.t"),
        ("group=2&prefix=CHECK", "x/a.t"),
    ] {
        assert_eq!(listed(&open(&suite, view)), [expected], "{view}");
    }
}

#[test]
fn markup_from_tests_stays_text() {
    let markup = "</script><!--<script><img src=x onerror=alert(1)>";
    let suite = Suite::new();
    add_change(&suite, "<i>\"d/<u>", "add v0", &format!("add v0\n{markup}"));
    suite
        .file("b.t", "RUN: %S/tool\n")
        .script("tool", &format!("echo '{markup}' >&2; exit 1"));
    suite.run(["--html", "page.html"]).exits(1);

    let body = open(&suite, "");
    assert_eq!(listed(&body), ["b.t", "&lt;i&gt;\"d/&lt;u&gt;.t"]);
    assert_has(
        &body,
        &[
            "| &lt;/script&gt;&lt;!--&lt;script&gt;&lt;img src=x onerror=alert(1)&gt;",
            "class=\"new\">&lt;/script&gt;",
        ],
    );
    for tag in ["<img", "<i>", "<u>", "<script", "<!--"] {
        assert!(!body.contains(tag), "`{tag}` in:\n{body}");
    }
}

#[test]
fn merge_writes_the_page_and_it_names_no_other_file() {
    let suite = Suite::new();
    add_change(&suite, "a", "add v0", "add v1");
    suite.run(["-o", "all.json"]).exits(1);
    suite
        .run_command(
            suite
                .command()
                .args(["merge", "all.json", "--html", "page.html"]),
        )
        .exits(1);
    assert_has(&open(&suite, ""), &["1 of 1", "<mark>v1</mark>"]);
    let page = suite.read("page.html");
    for reference in ["src=", "<link", "url(", "@import", "http:", "https:"] {
        assert!(!page.contains(reference), "{reference}");
    }
}
