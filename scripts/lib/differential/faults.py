"""Recognises the patterns on which FileCheck's regex engine breaks its own rules, and litrun does not follow it."""

import os
import re

_ANCHOR = rb"(?:(?<!\[)\^|\$|\[\[:[<>]:\]\])"
_BLOCK_START = rb"(?:\{\{|\[\[\$?\w+:)"
_IN_BLOCK = rb"(?:(?!\}\}|\]\](?![\]*+?{|)])).)*"
_OPTIONAL = rb"(?:[*?]|\{0|\(\))"

# Each has a row in docs/compatibility.md.
_FAULTS = {
    "an anchor in a group that is referred back to": (
        rb"\[\[(\$?\w+):.*" + _ANCHOR + rb".*\[\[\1\]\]|\(.*" + _ANCHOR + rb".*\).*\\[1-9]"
        # A regex block with alternatives is a group too.
        + rb"|\{\{(?=" + _IN_BLOCK + rb"\|).*" + _ANCHOR + rb".*\}\}.*\\[1-9]"
    ),
    "a repeated anchor": rb"\([^()]*" + _ANCHOR + rb"[^()]*\)\{\d|\$\{\d|(\[\[:[<>]:\]\]).*\1",
    "alternatives that can match nothing, at the start of a pattern": (
        rb"(?:[:=] ?|\}\}|\]\])" + _BLOCK_START + _IN_BLOCK + _OPTIONAL + _IN_BLOCK + rb"\|"
    ),
    "a regex that ends in `{`, before a digit": rb"\{(?:\}\}|\]\])(?:\{\{|\[\[|\d)",
}


def shown_by(case):
    """The name of a fault that `case` may touch, or None."""
    text = os.fsencode("\n".join(case.words)) + b"\n" + case.check
    return next((name for name, pattern in _FAULTS.items() if re.search(pattern, text)), None)
