"""Checks formatting, lint and types. Warnings are errors."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

import configure
from tools.build import conda_env
from tools.build.clang_tidy import ClangTidy

_ROOT = Path(__file__).resolve().parents[2]
_CHECKS = ["clang-format", "buildifier", "ruff", "mypy", "clang-tidy"]


def _all_files() -> list[Path]:
    names = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"],
        text=True,
    )
    return sorted({Path(name) for name in names.split("\0") if Path(name).is_file()})


def _select(names: list[Path]) -> list[Path]:
    """The project's files that are among `names`, which are absolute, or in them."""
    files = _all_files()
    selected: set[Path] = set()
    for name in names:
        found = [path for path in files if (_ROOT / path).is_relative_to(name)]
        if not found:
            raise conda_env.SetupError(f"{name} holds no file of the project")
        selected.update(found)
    return sorted(selected)


def _is_python(path: Path) -> bool:
    if path.suffix:
        return path.suffix == ".py"
    with path.open("rb") as file:
        return file.readline().startswith(b"#!/usr/bin/env python")


def _is_starlark(path: Path) -> bool:
    return path.name in ("BUILD", "WORKSPACE") or path.suffix in (".bzl", ".BUILD")


def _run(tool: Path, flags: list[str], files: list[Path]) -> str:
    """Returns the tool's output if it fails, or else ""."""
    if not files:
        return ""
    result = subprocess.run(
        [str(tool), *flags, *map(str, files)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return (result.stdout or f"{tool} failed\n") if result.returncode else ""


class _Linter:
    def __init__(self, files: list[Path], fix: bool) -> None:
        self._files = files
        self._fix = fix
        self._cache = conda_env.cache_dir()
        self._build_env = configure.configure(configure.saved_options())
        self._lint_env = self._cache / "lint"
        conda_env.ensure(self._lint_env, conda_env.read_specs("lint"))

    def _with_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self._files if path.suffix in suffixes]

    def clang_format(self) -> str:
        flags = ["-i"] if self._fix else ["--dry-run", "--Werror"]
        files = self._with_suffix(".c", ".cc", ".cu", ".h", ".proto")
        return _run(self._build_env / "bin/clang-format", flags, files)

    def buildifier(self) -> str:
        tool = self._build_env / "bin/buildifier"
        files = [path for path in self._files if _is_starlark(path)]
        # These warnings ask for rules_cc and rules_shell, which need a download.
        skipped = ["cc-binary", "cc-common", "cc-library", "cc-test", "cc-toolchain"]
        skipped += ["cc-info", "sh-binary", "sh-library", "sh-test"]
        warnings = "-warnings=" + ",".join(f"-native-{name}" for name in skipped)
        if self._fix:
            _run(tool, ["-lint=fix", warnings], files)
        return _run(tool, ["-mode=check", "-lint=warn", warnings], files)

    def ruff(self) -> str:
        tool = self._lint_env / "bin/ruff"
        files = [path for path in self._files if _is_python(path)]
        if self._fix:
            _run(tool, ["check", "--no-cache", "--fix"], files)
            _run(tool, ["format", "--no-cache"], files)
        style = _run(tool, ["format", "--no-cache", "--diff"], files)
        return style + _run(tool, ["check", "--no-cache"], files)

    def mypy(self) -> str:
        files = [
            path
            for path in self._files
            if _is_python(path) and not path.name.endswith(("_test.py", "lit.cfg.py"))
        ]
        flags = [f"--cache-dir={self._cache / 'mypy'}"]
        return _run(self._lint_env / "bin/mypy", flags, files)

    def clang_tidy(self) -> str:
        files = self._with_suffix(".cc", ".h")
        if not files:
            return ""
        try:
            tidy = ClangTidy(self._build_env, self._lint_env, self._cache / "tidy")
            return tidy.check(files)
        except (RuntimeError, subprocess.CalledProcessError) as error:
            return f"{error}\n"


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/lint", description=__doc__)
    parser.add_argument(
        "paths", nargs="*", type=Path, help="files or directories (default: all)"
    )
    parser.add_argument("--fix", action="store_true", help="reformat files in place")
    parser.add_argument(
        "--only", action="append", choices=_CHECKS, help="run just these checks"
    )
    options = parser.parse_args()
    names = [path.resolve() for path in options.paths] or [_ROOT]
    os.chdir(_ROOT)
    try:
        linter = _Linter(_select(names), options.fix)
    except (conda_env.SetupError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"tools/lint: {error}")
    failed = False
    for check in options.only or _CHECKS:
        complaints = getattr(linter, check.replace("-", "_"))()
        print(f"{complaints}{check}: {'FAILED' if complaints else 'ok'}", flush=True)
        failed = failed or bool(complaints)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
