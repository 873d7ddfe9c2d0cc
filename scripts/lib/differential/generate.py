"""Generates a case: a check file, an input laid out to satisfy it, and then perhaps a small fault.

Text is built as Latin-1 strings, one character to a byte.
"""

import os
import re
from typing import NamedTuple

from . import edits, options
from .case import Case, Delivery
from .patterns import WORDS, Mix, PatternMaker, Piece


def generate(rng, filecheck):
    """A random case. The real `filecheck` is asked what the variables capture, so that the case can pin it."""
    draft = _Draft(rng, rng.choice(_THEMES))
    case = draft.pin_captures(filecheck) if rng.random() < 0.7 else draft.case()
    roll = rng.random()
    if roll < 0.3:
        return case._replace(input=edits.anywhere(rng, case.input))
    if roll < 0.38:
        return case._replace(check=edits.anywhere(rng, case.check))
    return case


class _Theme(NamedTuple):
    """What a case is mostly about. Cases that mix everything would nearly all stop at an early error."""

    mix: Mix
    most_directives: int
    most_pieces: int
    odd_line_chance: float = 0.02


_ORDER = _Theme(Mix(word=10, everyday_regex=1, string_use=1), 9, 2)
_VARIABLES = _Theme(Mix(word=4, everyday_regex=4, string_use=4, number=1, doubtful=0.05), 6, 4)
_REGEXES = _Theme(Mix(word=1, everyday_regex=1, intricate_regex=8, string_use=1.5), 2, 4)
_NUMBERS = _Theme(Mix(word=2, everyday_regex=0.3, number=8, doubtful=0.05), 5, 3)
_MANY_GROUPS = _Theme(Mix(word=1, everyday_regex=6, string_use=2, number=1), 1, 14)
_PATTERN_SYNTAX = _Theme(Mix(word=2, everyday_regex=1, string_use=1, number=1, doubtful=5), 2, 2)
_DIRECTIVE_SYNTAX = _Theme(Mix(word=10, everyday_regex=1), 4, 2, odd_line_chance=0.5)
_THEMES = (_ORDER,) * 4 + (_VARIABLES, _REGEXES, _NUMBERS) * 3 + (_PATTERN_SYNTAX,) * 2
_THEMES += (_MANY_GROUPS, _DIRECTIVE_SYNTAX)

_PREFIX_SETS = (["CHECK"],) * 6
_PREFIX_SETS += (["A"], ["GCN", "SI"], ["A", "AB", "A-B"], ["CHECK", "CHECK-X"], ["9_x", "a"], ["A", "A-NEXT"])
_FIRST_SUFFIXES = ("",) * 5 + ("-DAG", "-DAG", "-NOT", "-LABEL", "-COUNT")
_SUFFIXES = (*_FIRST_SUFFIXES, "-NEXT", "-NEXT", "-NEXT", "-SAME", "-SAME", "-EMPTY", "-DAG", "-NOT", "-LABEL")
_LEADS = ("",) * 6 + ("; ", "; ", "// ", "#", "\t; ", "code ; ", ".")
_PADDINGS = ((" ", ""),) * 8 + (("", ""), ("  ", " "), ("\t", "\t"))
_ODD_LEADS = ("", "", "", *"x-_1\xe9\0\r", "COM: ", "RUN: ", "NOTE: ", "COM-NEXT: ", "xCOM: ", "COM ")
_ODD_SUFFIXES = (
    *("", "", "", " ", "-", "-FOO", "-next"),
    *("_NEXT", "_NOT", "_DAG", "_COUNT-2", "_LABEL", "_EMPTY", "_SAME", "-EMPTY"),
    *("-NEXT-NOT", "-NOT-NEXT", "-DAG-NOT", "-NOT-DAG", "-SAME-NOT", "-NOT-EMPTY", "-LABEL-NOT", "-NEXT-DAG", "-NEXT"),
    *("-COUNT", "-COUNT-", "-COUNT-0", "-COUNT-x", "-COUNT--1", "-COUNT-01", "-COUNT-1x", "-COUNT-4294967297"),
    *("{LITERAL}", "{ LITERAL , LITERAL }", "{}", "{LITERAL,}", "{literal}", "{LITERAL"),
    *("{LITERAL}-NOT", "-NOT{LITERAL}"),
)
_DELIVERIES = (Delivery.PLAIN,) * 30 + tuple(Delivery)
_VALUE_NOTE = re.compile(rb'note: with "(.*?)" equal to "(.*)"')


class _Draft:
    """A check file and its input, written side by side."""

    def __init__(self, rng, theme):
        self._rng = rng
        self._theme = theme
        self._patterns = PatternMaker(rng, theme.mix)
        self._prefixes = rng.choice(_PREFIX_SETS)
        self._used_prefixes = []
        self._switches = options.switches(rng)
        self._whole_lines = "match-full-lines" in self._switches
        self._lines = []
        self._input = ""
        self._line_is_closed = False
        self._dag_group = []
        self._has_anchor = False
        self._options = self._leading_options()
        suffix = None
        for _ in range(rng.randint(1, theme.most_directives)):
            suffix = self._next_suffix(suffix)
            self._add_directive(suffix)
        self._place_dag_group()
        self._input += self._noise() + rng.choice(("\n", "\n", "\n", "", "\nb a\n"))
        self._options += options.for_prefixes(rng, self._used_prefixes if rng.random() < 0.93 else self._prefixes)
        rng.shuffle(self._options)
        self._delivery = rng.choice(_DELIVERIES)

    def case(self, last_lines=(), last_input=b""):
        check = "".join(line + "\n" for line in (*self._lines, *last_lines)).encode("latin-1")
        words = tuple(tuple(os.fsdecode(word.encode("latin-1")) for word in option) for option in self._options)
        return Case(check, self._input.encode("latin-1") + last_input, words, self._delivery)

    def pin_captures(self, filecheck):
        """The case with one more directive, which passes only if every variable holds what it does in FileCheck."""
        strings, numbers = list(self._patterns.strings), list(self._patterns.numbers)
        if not strings and not numbers:
            return self.case()
        uses = [f"[[{name}]]" for name in strings] + [f"[[#{name}]]" for name in numbers]
        directive = [f"{self._used_prefixes[0]}:<{'~'.join(uses)}>"]
        # The directive fails for now, and FileCheck's notes on the failure give the values.
        probe = self.case(directive)
        values = dict(_VALUE_NOTE.findall(filecheck.run(probe).stderr))
        wanted = [values.get(name.encode()) for name in strings + numbers]
        if None in wanted:
            return probe
        line = b"~".join(wanted).decode("unicode_escape", errors="ignore").encode("latin-1", errors="ignore")
        return self.case(directive, b"\n<" + line + b">\n")

    def _leading_options(self):
        rng = self._rng
        chosen = [options.switch(rng, name) for name in self._switches]
        while rng.random() < 0.15:
            chosen.append(("-D" + self._patterns.definition(),))
        while rng.random() < 0.08:
            pattern = rng.choice((*WORDS, "z", " z", "b ", "{{z|x}}", "{{^b}}", "[[X]]", "[[#N+1]]", "[[@LINE]]"))
            chosen.append(options.valued(rng, "implicit-check-not", pattern))
        if rng.random() < 0.04:
            chosen.append(options.valued(rng, "comment-prefixes", rng.choice(("NOTE", "NOTE,COM"))))
        if rng.random() < 0.08:
            chosen += options.for_dump(rng)
        if rng.random() < 0.025:
            chosen.append(options.doubtful(rng))
        if chosen and rng.random() < 0.03:
            chosen.append(rng.choice(chosen))
        return chosen

    def _next_suffix(self, previous):
        if previous == "-DAG" and self._rng.random() < 0.6:
            return previous
        return self._rng.choice(_SUFFIXES if self._has_anchor or self._rng.random() < 0.03 else _FIRST_SUFFIXES)

    def _add_directive(self, suffix):
        rng = self._rng
        if rng.random() < self._theme.odd_line_chance:
            self._add_odd_line()
        pattern = self._pattern(suffix)
        count = rng.randint(1, 4) if suffix == "-COUNT" else 1
        name = self._prefix() + (f"-COUNT-{count}" if suffix == "-COUNT" else suffix)
        if rng.random() < 0.03:
            name, pattern = name + "{LITERAL}", Piece(pattern.text, pattern.text)
        blanks_count = self._whole_lines and "strict-whitespace" in self._switches and rng.random() < 0.8
        before, after = ("", "") if blanks_count else rng.choice(_PADDINGS)
        self._lines.append(f"{rng.choice(_LEADS)}{name}:{before}{pattern.text}{after}")
        self._has_anchor |= suffix not in ("-DAG", "-NOT")
        for _ in range(count):
            self._place(suffix, pattern.sample)

    def _add_odd_line(self):
        """A line that is a directive, a comment, an error or nothing, by a character or two."""
        rng = self._rng
        word = rng.choice((*WORDS, "z", "z", "z", ""))
        name = rng.choice((*self._prefixes, *self._prefixes, "OTHER")) + rng.choice(_ODD_SUFFIXES)
        self._lines.append(rng.choice((f"{rng.choice(_ODD_LEADS)}{name}: {word}",) * 5 + ("", name)))

    def _prefix(self):
        prefix = self._rng.choice(self._prefixes)
        if prefix not in self._used_prefixes:
            self._used_prefixes.append(prefix)
        return prefix

    def _pattern(self, suffix):
        rng = self._rng
        line = len(self._lines) + 1
        if suffix == "-EMPTY":
            return Piece("", "")
        if suffix == "-LABEL" and rng.random() < 0.9:
            if "enable-var-scope" in self._switches and rng.random() < 0.7:
                self._patterns.forget_locals()
            label = rng.choice((f"fn{line}:", f"fn{line}:", "fn", "a"))
            return Piece(rng.choice(("", "", "{{^}}", "{{f?}}")) + label, label)
        if suffix == "-NOT" and rng.random() < 0.3:
            return Piece("z", "z")
        return self._patterns.pattern(line, rng.randint(1, self._theme.most_pieces))

    def _place(self, suffix, sample):
        """Adds text to the input where a directive with this suffix looks for it."""
        rng = self._rng
        if "ignore-case" in self._switches and sample.isascii() and rng.random() < 0.5:
            sample = sample.swapcase()
        if suffix == "-DAG":
            self._dag_group.append(sample)
            return
        if suffix == "-NOT":
            # A NOT's text goes among the preceding DAGs, where it is harmless, or in the gap that it guards.
            if self._dag_group and rng.random() < 0.2:
                self._dag_group.append(sample)
            self._place_dag_group()
            if rng.random() < 0.15:
                self._place("", sample)
            return
        self._place_dag_group()
        if suffix in ("-NEXT", "-EMPTY"):
            gap = self._noise() + "\n"
        elif suffix == "-SAME":
            gap = rng.choice(("", " ", " "))
        elif not self._input:
            gap = rng.choice(("", "", "\n", "c b\n"))
        elif self._whole_lines or self._line_is_closed or suffix == "-LABEL":
            gap = rng.choice(("\n", "\n", "\n\n", "\nq\n"))
        else:
            gap = rng.choice(("\n", "\n", "\n", " ", "", "\n\n", f"\n{rng.choice(WORDS)}\n"))
        self._line_is_closed = suffix == "-EMPTY"
        self._input += gap + ("" if suffix in ("-EMPTY", "-LABEL") else self._noise()) + sample

    def _place_dag_group(self):
        group, self._dag_group = self._dag_group, []
        self._rng.shuffle(group)
        for sample in group:
            self._place("", sample)

    def _noise(self):
        if self._line_is_closed or self._rng.random() < 0.75:
            return ""
        return self._rng.choice((" ", "\t", "  ") if self._whole_lines else (" ", "\t", " q ", "a", "b", " 1 ", "ab "))
