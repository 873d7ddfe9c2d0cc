"""Random FileCheck options, in every spelling that its command line takes."""

_SWITCHES = {
    "strict-whitespace": 0.1,
    "match-full-lines": 0.1,
    "ignore-case": 0.1,
    "enable-var-scope": 0.15,
    "allow-deprecated-dag-overlap": 0.1,
    "allow-empty": 0.05,
    "allow-unused-prefixes": 0.1,
    "v": 0.04,
    "vv": 0.04,
    "color": 0.02,
}
_DUMP_SETTINGS = {
    "dump-input": ("always", "always", "fail", "never", "never", "help"),
    "dump-input-filter": ("all", "annotation-full", "annotation", "error"),
    "dump-input-context": ("0", "1", "2", "9"),
}
_DOUBTFUL = (
    *("--no-such-flag", "--strict", "---v", "--ignore-case=yes", "--ignore-case=", "--dump-input=sometimes"),
    "extra.txt",
    *("--dump-input-context=-1", "--dump-input-context=0x2", "--dump-input-filter=", "-D", "--check-prefix", "--"),
    *("--check-prefix=", "--check-prefixes=A,", "--check-prefixes=A,A", "--check-prefix=A,B", "--check-prefix=a.b"),
    *("--check-prefix=RUN", "--check-prefix=COM", "--check-prefix=CHECK", "--check-prefix=UNUSED", "@missing.txt"),
    *("--comment-prefixes=", "--comment-prefixes=CHECK", "--comment-prefixes=N,N", "--comment-prefixes=#"),
    *("--implicit-check-not=", "--implicit-check-not={{", "--input-file=missing.txt", "--version", "-h"),
)


def switches(rng):
    """The names of some options that take no value."""
    return [name for name, chance in _SWITCHES.items() if rng.random() < chance]


def switch(rng, name):
    value = rng.choice(("=true", "=1", "=True", "=false", "=0")) if rng.random() < 0.1 else ""
    return (f"{_dashes(rng)}{name}{value}",)


def valued(rng, name, value):
    flag = _dashes(rng) + name
    return (flag, value) if rng.random() < 0.25 else (f"{flag}={value}",)


def for_prefixes(rng, prefixes):
    if prefixes == ["CHECK"] and rng.random() < 0.9:
        return []
    if rng.random() < 0.6:
        return [valued(rng, "check-prefixes", ",".join(prefixes))]
    return [valued(rng, rng.choice(("check-prefix", "check-prefixes")), prefix) for prefix in prefixes]


def for_dump(rng):
    names = rng.choices(list(_DUMP_SETTINGS), k=rng.randint(1, 3))
    return [valued(rng, name, rng.choice(_DUMP_SETTINGS[name])) for name in names]


def doubtful(rng):
    """An option that is wrong, or that is right only sometimes."""
    return (rng.choice(_DOUBTFUL),)


def _dashes(rng):
    return rng.choice(("-", "--", "--"))
