"""The floor: a suite's tool commands spawned bare, with no checks and their output thrown away.

It is a reference point, not a strict bound: it includes the cost of spawning from Python.
"""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

_TOKEN = re.compile(r"""(2>&1|&&|\|\||[;|]|2?>>?&?|&>|<)|((?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;|&<>"'\\])+)""")
_CHECKS = ("FileCheck", "count")


class _Stage(NamedTuple):
    argv: list
    redirections: list


class Floor:
    """The commands of the RUN lines in a report that `litrun -o` wrote."""

    def __init__(self, report, tool_directories):
        self.commands = 0
        self.left_out = 0
        self._path = os.pathsep.join([*map(str, tool_directories), *os.get_exec_path()])
        self._programs = {}
        jobs = []
        for test in json.loads(report.read_bytes())["tests"]:
            runs = [run for run in test.get("runs", ()) if run["code"] in ("PASS", "FAIL")]
            # Lines that use temporary files may depend on each other, so they stay together and in order.
            jobs.append([run for run in runs if ".tmp" in run["command"]])
            jobs += [[run] for run in runs if ".tmp" not in run["command"]]
        jobs.sort(key=lambda runs: -sum(run["elapsed"] for run in runs))
        self._jobs = [[pipeline for run in runs for pipeline in self._pipelines(run["command"])] for runs in jobs]

    def run(self, workers, directory):
        def run_job(pipelines):
            for pipeline in pipelines:
                _spawn(pipeline, directory, {"PATH": self._path, "LLVM_DISABLE_CRASH_REPORT": "1"})

        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(run_job, self._jobs))

    def _pipelines(self, command):
        for stages in _parse(command):
            stages = [stage for stage in stages if stage.argv and not _is_check(stage.argv)]
            if len(stages) == 1 and stages[0].argv[0] == "echo" and not stages[0].redirections:
                continue
            programs = [self._find(stage.argv[0]) for stage in stages]
            if None in programs:
                self.left_out += len(stages)
            elif stages:
                self.commands += len(stages)
                yield [stage._replace(argv=[program, *stage.argv[1:]]) for stage, program in zip(stages, programs)]

    def _find(self, name):
        if name not in self._programs:
            self._programs[name] = shutil.which(name, path=self._path)
        return self._programs[name]


def _parse(command):
    """A command line's pipelines, each a list of stages, without any `not` in front of a stage."""
    pipelines = [[_Stage([], [])]]
    redirection = None
    for operator, word in _TOKEN.findall(command):
        stage = pipelines[-1][-1]
        if operator in (";", "&&", "||"):
            pipelines.append([_Stage([], [])])
        elif operator == "|":
            pipelines[-1].append(_Stage([], []))
        elif operator == "2>&1":
            stage.redirections.append((operator, None))
        elif operator:
            redirection = operator
        elif redirection:
            stage.redirections.append((redirection, _unquoted(word)))
            redirection = None
        elif stage.argv or word not in ("not", "!", "--crash"):
            stage.argv.append(_unquoted(word))
    return pipelines


def _unquoted(word):
    return "".join(shlex.split(word))


def _is_check(argv):
    return any(os.path.basename(word) in _CHECKS for word in (argv if argv[0] == "env" else argv[:1]))


def _spawn(pipeline, directory, env):
    processes = []
    # A file that a redirection cannot open fails the RUN line too, so the pipeline just ends there.
    with contextlib.ExitStack() as files, contextlib.suppress(OSError):
        previous = subprocess.DEVNULL
        for stage in pipeline:
            stdout = subprocess.DEVNULL if stage is pipeline[-1] else subprocess.PIPE
            streams = {"stdin": previous, "stdout": stdout, "stderr": subprocess.DEVNULL}
            for operator, name in stage.redirections:
                if name is None:
                    streams["stderr"] = subprocess.STDOUT
                    continue
                mode = "rb" if operator == "<" else "ab" if ">>" in operator else "wb"
                stream = {"<": "stdin", "2": "stderr"}.get(operator[0], "stdout")
                streams[stream] = files.enter_context(open(os.path.join(directory, name), mode))
            processes.append(subprocess.Popen(stage.argv, cwd=directory, env=env, **streams))
            pipe = processes[-1].stdout
            previous = files.enter_context(pipe) if pipe else subprocess.DEVNULL
    for process in processes:
        process.wait()
