"""Measures a run's wall time, the CPU time of everything it starts, and the runner's own peak memory."""

import contextlib
import ctypes
import glob
import os
import re
import resource
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple, Optional

from ..tools import ScriptError

_PR_SET_CHILD_SUBREAPER = 36
_SECONDS_FOR_ORPHANS = 5


class Cost(NamedTuple):
    """Seconds, seconds and megabytes. Memory is known only on Linux, for a run long enough to be sampled."""

    wall: float
    cpu: float
    memory: Optional[float] = None


def of_call(function):
    """The cost of the processes that `function` starts and waits for."""
    if sys.platform == "linux":
        # The CPU time of a process that outlives its parent, as a fork server may, would otherwise go to init.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    cpu, start = _children_cpu(), time.perf_counter()
    function()
    wall = time.perf_counter() - start
    _reap_orphans()
    return Cost(wall, _children_cpu() - cpu)


def of_runner(command, log):
    """The cost of a run of lit or litrun, whose output goes to the file `log`."""
    memory = _MemoryWatch()

    def run():
        with open(log, "wb") as file:
            runner = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
        memory.watch(runner.pid)
        if runner.wait() not in (0, 1):
            output = log.read_text(errors="replace")[-2000:]
            raise ScriptError(f"{command[0]} ended with status {runner.returncode}:\n{output}")

    return of_call(run)._replace(memory=memory.peak_kilobytes / 1024 or None)


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _reap_orphans():
    deadline = time.monotonic() + _SECONDS_FOR_ORPHANS
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.01)
        raise ScriptError("the run left a process behind, which would spoil the next measurement")


class _MemoryWatch:
    """Polls the summed high-water marks of a process and of its descendants that run the same program.

    That takes in lit's workers and leaves out the tools.
    """

    def __init__(self):
        self.peak_kilobytes = 0

    def watch(self, pid):
        threading.Thread(target=self._poll, args=(pid,), daemon=True).start()

    def _poll(self, pid):
        pause, seen_before = 0.002, {pid}
        while program := _program(pid):
            family = set(_family(pid, program))
            # Between fork and exec a tool looks like its parent, so a process counts from its second sighting.
            self.peak_kilobytes = max(self.peak_kilobytes, sum(map(_high_water_mark, family & seen_before)))
            seen_before = family
            time.sleep(pause)
            pause = min(pause * 1.1, 0.05)


def _program(pid):
    try:
        return os.readlink(f"/proc/{pid}/exe")
    except OSError:
        return None


def _family(pid, program):
    yield pid
    for listing in glob.glob(f"/proc/{pid}/task/*/children"):
        for child in map(int, _read(listing).split()):
            if _program(child) == program:
                yield from _family(child, program)


def _high_water_mark(pid):
    match = re.search(rb"VmHWM:\s*(\d+)", _read(f"/proc/{pid}/status"))
    return int(match[1]) if match else 0


def _read(path):
    """A file under /proc, or nothing if its process has gone."""
    try:
        return Path(path).read_bytes()
    except OSError:
        return b""
