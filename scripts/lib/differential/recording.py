"""Records the FileCheck calls that a suite makes, and reads them back as cases.

A recording has a directory for each call, with the files `args` (each ends in NUL), `cwd`, `input` and `status`.
"""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from ..tools import ScriptError, executable
from .case import Case

_SHIM = """#!/bin/sh
call=$(mktemp -d {into}/XXXXXXXX) || exit 2
printf '%s\\0' "$@" >"$call/args"
pwd >"$call/cwd"
cat >"$call/input"
{filecheck} "$@" <"$call/input"
status=$?
echo $status >"$call/status"
exit $status
"""
_TAKES_VALUE = (
    *("check-prefix", "check-prefixes", "comment-prefixes", "implicit-check-not", "input-file"),
    *("dump-input", "dump-input-filter", "dump-input-context"),
)


def record(suite, llvm_bin, into, lit, jobs):
    """Runs `suite` under lit with a FileCheck that saves its calls in `into`."""
    filecheck = executable(llvm_bin / "FileCheck")
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as shims:
        shim = Path(shims, "FileCheck")
        shim.write_text(_SHIM.format(into=shlex.quote(str(into.absolute())), filecheck=shlex.quote(str(filecheck))))
        shim.chmod(0o755)
        status = subprocess.run([lit, "-s", f"-j{jobs}", "--path", shims, "--path", llvm_bin, suite]).returncode
    if status not in (0, 1):
        raise ScriptError(f"lit could not run {suite} (exit {status})")


def calls(recording):
    """The directories of the calls that ran to their end."""
    found = sorted(status.parent for status in recording.glob("*/status"))
    if not found:
        raise ScriptError(f"{recording} holds no recorded calls; make some with `differential record`")
    return found


def load(call):
    """The call as a case, or None if its files are gone or it named no single check file."""
    cwd = Path(os.fsdecode((call / "cwd").read_bytes().removesuffix(b"\n")))
    words = iter(os.fsdecode((call / "args").read_bytes()).split("\0")[:-1])
    check_files, options, input_file = [], [], call / "input"
    for word in words:
        name, equals, value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            check_files.append(cwd / word)
        elif name == "input-file":
            input_file = cwd / (value if equals else next(words, ""))
        else:
            options.append((word, next(words, "")) if name in _TAKES_VALUE and not equals else (word,))
    if len(check_files) != 1 or not check_files[0].is_file() or not input_file.is_file():
        return None
    return Case(check_files[0].read_bytes(), input_file.read_bytes(), tuple(options))
