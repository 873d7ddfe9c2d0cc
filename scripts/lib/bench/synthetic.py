"""Suites made to stress the runner and not the compiler."""

_TESTS_PER_DIRECTORY = 1000
_LIT_CONFIG = """import lit.formats
config.name = "synthetic"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()
"""
# tail and not cat, which lit replaces with a slower one written in Python.
_LARGE_OUTPUT_TEST = """; RUN: tail -n +1 %S/output.txt | FileCheck %s
; CHECK: {{^}}start:
; CHECK-NOT: s_trap
; CHECK: v_mov_b32_e32 [[LAST:v[0-9]+]], 0
; CHECK-NEXT: s_endpgm
"""


def trivial(root, count):
    """Writes `count` tests that each check what one echo prints."""
    _configure(root)
    for number in range(count):
        folder = root / f"group{number // _TESTS_PER_DIRECTORY}"
        folder.mkdir(exist_ok=True)
        (folder / f"test{number}.ll").write_text("; RUN: echo v1 | FileCheck %s\n; CHECK: v1\n")
    return root


def large_output(root, megabytes):
    """Writes one test that pipes `megabytes` of assembly into FileCheck, and has to read all of it."""
    _configure(root)
    lines = "".join(f"\tv_add_f32_e32 v{n % 256}, v{n % 251}, v{n % 241}\n" for n in range(50_000)).encode()
    megabyte = lines[: 2**20 - 1] + b"\n"
    with open(root / "output.txt", "wb") as file:
        file.writelines([b"start:\n", *[megabyte] * megabytes, b"\tv_mov_b32_e32 v0, 0\n\ts_endpgm\n"])
    (root / "large.ll").write_text(_LARGE_OUTPUT_TEST)
    return root


def _configure(root):
    root.mkdir()
    (root / "lit.toml").write_text('name = "synthetic"\n')
    (root / "lit.cfg.py").write_text(_LIT_CONFIG)
