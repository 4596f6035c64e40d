#!/usr/bin/env python3
"""Points Bazel at a conda environment: ./configure.py PREFIX."""

import pathlib
import sys

prefix = pathlib.Path(sys.argv[1]).resolve()
(pathlib.Path(__file__).parent / ".configure.bazelrc").write_text(
    f"startup --server_javabase={prefix}/lib/jvm\n"
    f"common --repo_env=TEGULA_PREFIX={prefix}\n"
    f"build --disk_cache={prefix.parent}/disk\n"
)
