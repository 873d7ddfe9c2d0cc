"""Cuts a case down to the least that still shows a disagreement."""

import os
import re
import time

from .case import Delivery

TIME_LIMIT_SECONDS = 30

_LINES = re.compile(rb"[^\n]*\n|[^\n]+")
_BLOCKS = re.compile(rb"\{\{.*?\}\}+|\[\[.*?\]\]+|\w+|.", re.DOTALL)
_BYTES = re.compile(rb".", re.DOTALL)
_MOST_BYTES_TO_TRY_SINGLY = 600


def shrink(case, still_disagrees):
    """The smallest case found, within the time limit, for which `still_disagrees` holds."""
    shrinker = _Shrinker(case, still_disagrees)
    for unit in (_LINES, _BLOCKS, _BYTES):
        if unit is not _LINES and len(shrinker.best.check + shrinker.best.input) > _MOST_BYTES_TO_TRY_SINGLY * 10:
            break
        before = None
        while before != shrinker.best:
            before = shrinker.best
            shrinker.simplify_call()
            shrinker.drop_units("check", unit)
            shrinker.drop_units("input", unit)
            shrinker.drop_shared_words()
    return shrinker.best


class _Shrinker:
    def __init__(self, case, still_disagrees):
        self.best = case
        self._still_disagrees = still_disagrees
        self._deadline = time.monotonic() + TIME_LIMIT_SECONDS
        self._tried = {hash(case)}

    def simplify_call(self):
        self._attempt(delivery=Delivery.PLAIN)
        prefixes = b"|".join(re.escape(os.fsencode(name)) for name in sorted(self.best.prefixes, key=len, reverse=True))
        self._attempt(
            check=re.sub(rb"(?<![\w-])(?:%s)(?=[-_:{])" % prefixes, b"CHECK", self.best.check),
            options=tuple(option for option in self.best.options if "check-prefix" not in option[0]),
        )
        for option in self.best.options:
            at = self.best.options.index(option)
            self._attempt(options=self.best.options[:at] + self.best.options[at + 1 :])
        self._attempt(check=re.sub(rb"(?m)^.*?(CHECK)(?:-[A-Z0-9-]+)?:", rb"\1:", self.best.check))

    def drop_units(self, field, unit):
        """Drops runs of units from the check file or the input: long runs first, and from the end."""
        units = unit.findall(getattr(self.best, field))
        size = len(units)
        while size and time.monotonic() < self._deadline:
            # Short runs are tried at every offset, so that a pair such as `a*` can go together.
            step = size if size > 3 or unit is _LINES else 1
            start = len(units) - size
            while start > -size and time.monotonic() < self._deadline:
                rest = units[: max(0, start)] + units[start + size :]
                if self._attempt(**{field: b"".join(rest)}):
                    units = rest
                start -= step
            size = size // 2 if size > 5 else size - 1

    def drop_shared_words(self):
        """Drops text from the check file and the input at once, where dropping it from one would break a match."""
        if len(self.best.check + self.best.input) <= _MOST_BYTES_TO_TRY_SINGLY:
            for word in dict.fromkeys(_BLOCKS.findall(self.best.input)):
                if word != b"\n":
                    self._attempt(check=self.best.check.replace(word, b""), input=self.best.input.replace(word, b""))

    def _attempt(self, **changes):
        candidate = self.best._replace(**changes)
        if hash(candidate) in self._tried or time.monotonic() > self._deadline:
            return False
        self._tried.add(hash(candidate))
        if not self._still_disagrees(candidate):
            return False
        self.best = candidate
        return True
