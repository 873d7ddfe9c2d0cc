"""The cases on which an older FileCheck is known to differ from the version that litrun follows."""

import os
import re

REFERENCE_MAJOR = 22


def known_differences(major):
    """What FileCheck `major` does differently, as descriptions."""
    return [description for fixed_in, description, _ in _CHANGES if major < fixed_in]


def is_affected(case, major):
    """Whether `case` may touch one of those differences."""
    if major >= REFERENCE_MAJOR:
        return False
    text = os.fsencode("\n".join(case.words)) + b"\n" + case.check
    return any(major < fixed_in and touches(case, text) for fixed_in, _, touches in _CHANGES)


def _has(*patterns):
    compiled = [re.compile(pattern) for pattern in patterns]
    return lambda _case, text: all(pattern.search(text) for pattern in compiled)


def _repeats_an_option(case, _text):
    names = [option[0].lstrip("-").partition("=")[0] for option in case.options]
    return len(set(names)) < len(names)


# The first version known to behave as the reference does, what changed, and a test that errs toward yes.
_CHANGES = (
    (22, "numeric variables under --enable-var-scope", _has(rb"enable-var-scope", rb"(\[\[|-D)#")),
    (19, "numeric blocks", _has(rb"(\[\[|-D)#|@LINE")),
    (19, "an underscore before a directive's suffix", _has(rb"_(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT)")),
    (19, "back references", _has(rb"\\[1-9]|\[\[(\$?\w+):.*\[\[\1\]\]")),
    (19, "repeated options", _repeats_an_option),
)
