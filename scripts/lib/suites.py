"""Where a suite's root is."""

from pathlib import Path

_CONFIGS = ("lit.toml", "lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg")


def root_of(path):
    """The nearest directory at or above `path` that has a suite's config, or else the directory given."""
    path = Path(path).resolve()
    start = path if path.is_dir() else path.parent
    for folder in (start, *start.parents):
        if any((folder / name).exists() for name in _CONFIGS):
            return folder
    return start
