"""One call of FileCheck, and how it is written out for a person to repeat."""

import enum
import os
import re
import shlex
from typing import NamedTuple

CHECK_FILE = "check.txt"
INPUT_FILE = "input.txt"
FLAGS_FILE = "flags.txt"


class Delivery(enum.Enum):
    """How the files and flags reach the program."""

    PLAIN = enum.auto()
    INPUT_FILE = enum.auto()
    CHECK_ON_STDIN = enum.auto()
    RESPONSE_FILE = enum.auto()
    ENVIRONMENT = enum.auto()


class Invocation(NamedTuple):
    """Everything that a process needs, with file names relative to its directory."""

    args: list
    files: dict
    stdin: str
    env: dict


class Case(NamedTuple):
    """A check file, an input and options. An option is a tuple of words, so that it can be dropped whole."""

    check: bytes
    input: bytes
    options: tuple = ()
    delivery: Delivery = Delivery.PLAIN

    @property
    def words(self):
        return [word for option in self.options for word in option]

    @property
    def prefixes(self):
        """The check prefixes that the options name."""
        lists = re.findall(r"(?:^|\0)--?check-prefix(?:es)?[=\0]([^\0]*)", "\0".join(self.words))
        return [prefix for names in lists for prefix in names.split(",") if prefix] or ["CHECK"]

    def invocation(self):
        files = {CHECK_FILE: self.check, INPUT_FILE: self.input}
        args, stdin, env = [CHECK_FILE, *self.words], INPUT_FILE, {}
        if self.delivery is Delivery.INPUT_FILE:
            args += ["--input-file", INPUT_FILE]
        elif self.delivery is Delivery.CHECK_ON_STDIN:
            args, stdin = ["-", *self.words, f"-input-file={INPUT_FILE}"], CHECK_FILE
        elif self.delivery is Delivery.RESPONSE_FILE:
            files[FLAGS_FILE] = os.fsencode("\n".join(map(_llvm_quoted, self.words)))
            args = [f"@{FLAGS_FILE}", CHECK_FILE]
        elif self.delivery is Delivery.ENVIRONMENT:
            args, env = [CHECK_FILE], {"FILECHECK_OPTS": " ".join(map(_llvm_quoted, self.words))}
        return Invocation(args, files, stdin, env)

    def as_shell(self):
        """Commands that repeat the case in a POSIX shell."""
        call = self.invocation()
        writes = [f"printf {_printf_format(content)} >{name}" for name, content in call.files.items()]
        env = "".join(f"{name}={shlex.quote(value)} " for name, value in call.env.items())
        return [*writes, f"{env}litrun filecheck {shlex.join(call.args)} <{call.stdin}"]

    def as_rust(self):
        """The check file, input and flags as Rust literals, for a test."""
        words = ", ".join(f'"{_rust_escaped(os.fsencode(word))}"' for word in self.words)
        return f'b"{_rust_escaped(self.check)}", b"{_rust_escaped(self.input)}", &[{words}]'


_SHORT_ESCAPES = {ord("\n"): r"\n", ord("\r"): r"\r", ord("\t"): r"\t", ord("\\"): r"\\"}


def _escaped(data, special, numeric):
    named = {**_SHORT_ESCAPES, **{ord(char): text for char, text in special.items()}}
    return "".join(named.get(byte) or (chr(byte) if 32 <= byte < 127 else numeric.format(byte)) for byte in data)


def _rust_escaped(data):
    return _escaped(data, {'"': r"\""}, r"\x{:02x}")


def _printf_format(data):
    text = _escaped(data, {"'": r"\047", "%": "%%"}, r"\{:03o}")
    return "'" + re.sub("^-", r"\\055", text) + "'"


def _llvm_quoted(word):
    """Quotes a word for LLVM's splitting of response files and option variables."""
    return re.sub(r"""([\s"'\\])""", r"\\\1", word)
