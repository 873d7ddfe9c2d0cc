"""Changes one thing in a real case: a directive of an active prefix, or the output that it checks."""

import os
import re

from . import edits

_SUFFIXES = (b"", b"-NEXT", b"-SAME", b"-NOT", b"-DAG", b"-LABEL", b"-COUNT-2")
_VARIABLE = re.compile(rb"(?<=\[\[)\$?\w+")
_WORD = re.compile(rb"[A-Za-z_][\w.]{3,}")


def mutate(rng, case):
    """A changed copy of `case`, or None if it has no directive or the change came to nothing."""
    prefixes = b"|".join(re.escape(os.fsencode(prefix)) for prefix in case.prefixes)
    directive = re.compile(rb"(?<![\w-])(?:%s)((?:-[A-Z]+(?:-\d+)?)?)(?:\{LITERAL\})?:(.*)" % prefixes)
    directives = list(directive.finditer(case.check))
    if not directives:
        return None
    index = rng.randrange(len(directives))
    if rng.random() < 0.5:
        changed = case._replace(check=_change_directive(rng, case.check, directives, index))
    else:
        changed = case._replace(input=_change_output(rng, case.input, directives[index][2]))
    return changed if changed != case else None


def _change_directive(rng, check, directives, index):
    chosen = directives[index]
    nearby = directives[max(0, index - 4) : index + 5]
    variables = list(_VARIABLE.finditer(check, *chosen.span(2)))
    roll = rng.random()
    if roll < 0.25:
        return _splice(check, chosen.span(1), rng.choice(_SUFFIXES))
    if roll < 0.35:
        return _splice(check, chosen.span(), rng.choice((b"", chosen[0] + b"\n" + chosen[0])))
    if roll < 0.5:
        first, second = sorted((chosen, rng.choice(nearby)), key=re.Match.start)
        return _splice(_splice(check, second.span(), first[0]), first.span(), second[0])
    if roll < 0.7 and variables:
        names = [name for other in nearby for name in _VARIABLE.findall(other[2])]
        return _splice(check, rng.choice(variables).span(), rng.choice(names))
    return _splice(check, chosen.span(2), edits.within(rng, chosen[2]))


def _change_output(rng, output, pattern):
    """Most lines of output are never checked, so this prefers one that shares a word with `pattern`."""
    lines = output.split(b"\n")
    word = max(_WORD.findall(re.sub(rb"\{\{.*?\}\}|\[\[.*?\]\]", b" ", pattern)), key=len, default=b"")
    related = [number for number, line in enumerate(lines) if word in line]
    if not related or rng.random() < 0.1:
        return edits.anywhere(rng, output)
    index = rng.choice(related)
    if rng.random() < 0.5:
        lines[index] = edits.within(rng, lines[index])
    else:
        edits.rearrange(rng, lines, index)
    return b"\n".join(lines)


def _splice(text, span, new):
    return text[: span[0]] + new + text[span[1] :]
