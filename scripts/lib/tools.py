"""Finds the programs that the scripts drive, and turns their errors into exit codes."""

import argparse
import glob
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
LLVM_INSTALLS = ("/usr/lib/llvm-*/bin", "/opt/homebrew/opt/llvm*/bin", "/usr/local/opt/llvm*/bin")


class ScriptError(Exception):
    """A problem that the user can fix. It is printed without a traceback, and the script exits 2."""


def run_script(main):
    """Calls `main` and exits with what it returns."""
    try:
        sys.exit(main())
    except (ScriptError, OSError) as error:
        print(f"{Path(sys.argv[0]).name}: error: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


def positive(text):
    """An argparse type for a count of at least 1."""
    number = int(text)
    if number < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, not {number}")
    return number


def directory(text):
    """An argparse type for a directory that exists."""
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).absolute()


def existing(text):
    """An argparse type for a file or directory that exists."""
    if not os.path.exists(text):
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).absolute()


def parse_with_flags(parser):
    """Parses the command line up to `--`, and puts the words after it in `flags`."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return parser.parse_intermixed_args(words[:end], argparse.Namespace(flags=words[end + 1 :]))


def find_litrun(given):
    """The litrun given, or else the most recent build."""
    if given:
        return executable(given)
    builds = [path for profile in ("release", "debug") if (path := TARGET / profile / "litrun").exists()]
    if not builds:
        raise ScriptError("litrun is not built; run `cargo build --release` or pass --litrun")
    return max(builds, key=os.path.getmtime).absolute()


def find_lit(given):
    """The lit given, or else the one that scripts/test installs, or else the one on PATH."""
    if given:
        return executable(given)
    found = shutil.which(TARGET / "venv" / "bin" / "lit") or shutil.which("lit")
    if not found:
        raise ScriptError("no lit found; run scripts/test once, or `pip install lit psutil`, or pass --lit")
    return Path(found).absolute()


def find_filecheck(given):
    """The FileCheck given, or else the newest one installed."""
    if given:
        return executable(given)
    directories = os.get_exec_path() + [path for pattern in LLVM_INSTALLS for path in glob.glob(pattern)]
    found = [shutil.which("FileCheck", path=path) for path in directories]
    versions = {path: llvm_major(path) for path in found if path and Path(path).resolve().name != "litrun"}
    real = [path for path, major in versions.items() if major]
    if not real:
        raise ScriptError("no FileCheck found; run scripts/test once, or pass --filecheck")
    return Path(max(real, key=versions.get)).absolute()


def executable(name):
    """The absolute path of a program given by path or by name."""
    found = shutil.which(name)
    if not found:
        raise ScriptError(f"{name} is not an executable file")
    return Path(found).absolute()


def llvm_major(tool):
    """The major version that an LLVM tool reports, or None if it reports none."""
    output = subprocess.run([tool, "--version"], stdin=subprocess.DEVNULL, capture_output=True).stdout
    match = re.search(rb"LLVM version (\d+)", output)
    return int(match[1]) if match else None
