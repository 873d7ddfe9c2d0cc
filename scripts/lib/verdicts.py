"""Reads tests' verdicts from lit's JSON, litrun's JSON or a table, and compares two sets of them."""

import csv
import json
import re
from typing import NamedTuple, Optional

from .tools import ScriptError

# Lines that start with "# |" are a tool's own output.
_RUN_MARK = re.compile(r"^(?!# \|).*# RUN: at line (\d+)$", re.MULTILINE)
_FAILS_AT_A_LINE = ("FAIL", "XFAIL")


class Verdict(NamedTuple):
    """A result code and, where one failed and it is known, the first failing RUN line."""

    code: str
    line: Optional[int] = None

    def __str__(self):
        return f"{self.code} at line {self.line}" if self.line else self.code


class Results(NamedTuple):
    """Verdicts by test name, from the source that `label` names."""

    label: str
    verdicts: dict
    seconds: Optional[float] = None


def from_lit(path):
    # lit stops at the first failure, so the last RUN line in its log is the one that failed.
    return _from_json("lit", path, lambda test: [int(line) for line in _RUN_MARK.findall(test["output"])][-1:])


def from_litrun(path):
    return _from_json("litrun", path, lambda test: [run["line"] for run in test["runs"] if run["code"] == "FAIL"])


def from_table(path, column):
    """Reads tab-separated columns: `test`, a path in the suite; `column`; and perhaps COLUMN_first_failing_run_line."""
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
        for name in ("test", column):
            if name not in (rows.fieldnames or ()):
                raise ScriptError(f"{path} has no column {name}; it has {', '.join(rows.fieldnames or ['none'])}")
        verdicts = {}
        for row in rows:
            line = row.get(f"{column}_first_failing_run_line", "")
            verdicts[row["test"]] = _verdict(row[column], [int(line)] if line.isdigit() else [])
    return Results("expected", verdicts)


def path_in_suite(name):
    return name.partition(" :: ")[2] or name


def disagreements(reference, litrun):
    """A line for each test on which the two Results differ."""
    for name in sorted(reference.verdicts.keys() | litrun.verdicts.keys()):
        expected, actual = reference.verdicts.get(name), litrun.verdicts.get(name)
        if not (expected and actual and expected.code == actual.code and expected.line in (None, actual.line)):
            yield f"{name}: {reference.label} {expected or 'has no such test'}, litrun {actual or 'has no such test'}"


def _verdict(code, failing_lines):
    return Verdict(code, min(failing_lines, default=None) if code in _FAILS_AT_A_LINE else None)


def _from_json(label, path, failing_lines):
    try:
        with open(path, "rb") as file:
            report = json.load(file)
        verdicts = {}
        for test in report["tests"]:
            if test["name"] in verdicts:
                raise ScriptError(f"{label} ran two tests named {test['name']}; compare one suite at a time")
            lines = failing_lines(test) if test["code"] in _FAILS_AT_A_LINE else []
            verdicts[test["name"]] = _verdict(test["code"], lines)
        return Results(label, verdicts, report["elapsed"])
    except (ValueError, KeyError, TypeError) as error:
        raise ScriptError(f"{path} is not what `{label} -o` writes: {error!r}") from error
