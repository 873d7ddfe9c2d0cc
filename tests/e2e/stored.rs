//! Files that users keep from one release to the next. Never edit a sample: add one.

use serde_json::Value;

use crate::support::Suite;

#[test]
fn results_of_format_1_lose_nothing_on_their_way_through_merge() {
    let stored = include_str!("stored/results-1.json");
    let suite = Suite::new();
    suite.file("old.json", stored);
    let merge = ["merge", "old.json", "-o", "results.json"];
    let run = suite.run_command(suite.command().args(merge)).exits(1);

    let mut old: Value = serde_json::from_str(stored).unwrap();
    // The whole run is no shard, and the wording of logs may change.
    old.as_object_mut().unwrap().remove("shard");
    for test in old["tests"].as_array_mut().unwrap() {
        test.as_object_mut().unwrap().remove("output");
    }
    assert_holds(&run.json, &old, "");
}

#[test]
fn a_config_with_the_first_keys_is_read() {
    let suite = Suite::new();
    suite.file("lit.toml", include_str!("stored/config-1.toml"));
    suite.file(
        "a.ll",
        "; REQUIRES: my-feature\n; RUN: %llc-gfx9 < %s && env | grep MY_VARIABLE=1",
    );
    suite.run_all().exits(0).says("PASS: gpu :: a.ll");
}

#[test]
fn run_state_of_format_1_is_read() {
    let suite = Suite::of("RUN: true");
    let history = r#"{"format":1,"tests":{"s :: a.t":{"elapsed":0.5,"last":"fine"},"s :: b.t":{"elapsed":null,"last":"failed"}}}"#;
    suite
        .file("b.t", "RUN: true")
        .file(".litrun/history.json", history);
    suite.run(["--filter-failed"]).gives("b.t=PASS");
}

/// Asserts that `new` has all that `old` has. It may have more fields.
fn assert_holds(new: &Value, old: &Value, place: &str) {
    match (new, old) {
        (Value::Object(_), Value::Object(fields)) => (fields.iter())
            .for_each(|(key, old)| assert_holds(&new[key], old, &format!("{place}.{key}"))),
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => (new.iter().zip(old))
            .for_each(|(new, old)| assert_holds(new, old, &format!("{place}[]"))),
        _ => assert_eq!(new, old, "{place}"),
    }
}
