#!/usr/bin/env python3
"""Chooses the back ends to build, and where their toolkits come from.

This step is optional: without it, ./bazelw builds both back ends from
conda-forge packages. The choice is kept in .configure.bazelrc.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from pathlib import Path

from tools.build import conda_env

BAZELRC = Path(__file__).resolve().parent / ".configure.bazelrc"
_SAVED_FLAGS = "# Written by configure.py with: "

# What third_party/sdk needs of each toolkit: the variable that passes it on, its
# name, and the directories that the vendor, conda and Debian put it in.
_CUDA_INCLUDE = ["include", "targets/*/include"]
_CUDA_FILES = [
    ("TEGULA_CUDA_H", "cuda.h", _CUDA_INCLUDE),
    ("TEGULA_PTX_COMPILER_H", "nvPTXCompiler.h", _CUDA_INCLUDE),
    (
        "TEGULA_PTX_COMPILER",
        "libnvptxcompiler_static.a",
        ["lib64", "lib", "targets/*/lib", "lib/*-linux-gnu"],
    ),
    (
        "TEGULA_LIBDEVICE",
        "libdevice.10.bc",
        ["nvvm/libdevice", "lib/nvidia-cuda-toolkit/libdevice"],
    ),
    ("TEGULA_NVCC", "nvcc", ["bin"]),
    ("TEGULA_NVDISASM", "nvdisasm", ["bin"]),
    ("TEGULA_PTXAS", "ptxas", ["bin"]),
]
_ROCM_FILES = [
    (
        "TEGULA_OCML",
        "ocml.bc",
        [
            "amdgcn/bitcode",
            "lib/amdgcn/bitcode",
            "lib/*/amdgcn/bitcode",
            "lib/llvm*/lib/clang/*/lib/amdgcn/bitcode",
        ],
    ),
]


def parse_flags(flags: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="configure.py", description=__doc__)
    parser.add_argument(
        "--backend",
        choices=["CUDA", "ROCM", "ALL"],
        type=str.upper,
        default="ALL",
        help="the back ends to build (default: ALL)",
    )
    parser.add_argument(
        "--local_cuda_path",
        type=_absolute,
        metavar="DIR",
        help="an installed CUDA toolkit, to use instead of conda-forge's",
    )
    parser.add_argument(
        "--rocm_path",
        type=_absolute,
        metavar="DIR",
        help="an installed ROCm, of which only the device libraries are used",
    )
    options = parser.parse_args(flags)
    if options.local_cuda_path and options.backend == "ROCM":
        parser.error("--local_cuda_path has no use with --backend=ROCM")
    if options.rocm_path and options.backend == "CUDA":
        parser.error("--rocm_path has no use with --backend=CUDA")
    return options


def saved_options() -> argparse.Namespace:
    """The options of the last run, or the defaults."""
    first_line = BAZELRC.read_text().partition("\n")[0] if BAZELRC.exists() else ""
    if not first_line.startswith(_SAVED_FLAGS):
        return parse_flags([])
    return parse_flags(json.loads(first_line[len(_SAVED_FLAGS) :]))


def configure(options: argparse.Namespace) -> Path:
    """Installs what is missing and writes BAZELRC. Returns the environment."""
    prefix = conda_env.cache_dir() / "env"
    toolkits = {}
    if options.backend != "ROCM":
        toolkits["cuda"] = (options.local_cuda_path, _CUDA_FILES)
    if options.backend != "CUDA":
        toolkits["rocm"] = (options.rocm_path, _ROCM_FILES)

    # A wrong path is reported before the long installation, not after it.
    for local, files in toolkits.values():
        if local:
            _locate(local, files)
    from_conda = [name for name, (local, _) in toolkits.items() if not local]
    conda_env.ensure(prefix, conda_env.read_specs("base", *from_conda))

    # Every variable is set, so that none leaks in from the shell.
    variables = {variable: "" for variable, _, _ in _CUDA_FILES + _ROCM_FILES}
    variables["TEGULA_PREFIX"] = str(prefix)
    for local, files in toolkits.values():
        variables.update(_locate(local or prefix, files))
    flags = [f"--{name}={value}" for name, value in vars(options).items() if value]
    lines = [
        _SAVED_FLAGS + json.dumps(flags),
        f"startup --server_javabase={prefix}/lib/jvm",
        f"build --disk_cache={prefix.parent}/disk",
        *(f"common --repo_env={k}={shlex.quote(v)}" for k, v in variables.items()),
    ]
    _replace_if_changed(BAZELRC, "\n".join(lines) + "\n")
    return prefix


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()


def _locate(root: Path, files: list[tuple[str, str, list[str]]]) -> dict[str, str]:
    if not root.is_dir():
        raise conda_env.SetupError(f"{root} is not a directory")
    found, missing = {}, []
    for variable, name, places in files:
        paths = [p for place in places for p in sorted(root.glob(f"{place}/{name}"))]
        if paths:
            found[variable] = str(paths[0])
        else:
            missing.append(f"\n  {name} (looked in {', '.join(places)})")
    if missing:
        raise conda_env.SetupError(f"{root} lacks:{''.join(missing)}")
    return found


def _replace_if_changed(path: Path, text: str) -> None:
    if path.exists() and path.read_text() == text:
        return
    temporary = path.with_name(f"{path.name}.{os.getpid()}")
    temporary.write_text(text)
    temporary.replace(path)


def main() -> None:
    options = parse_flags(sys.argv[1:])
    try:
        configure(options)
    except (conda_env.SetupError, OSError) as error:
        sys.exit(f"configure.py: {error}")
    print(f"Configured for --backend={options.backend}. Next: ./bazelw test //...")


if __name__ == "__main__":
    main()
