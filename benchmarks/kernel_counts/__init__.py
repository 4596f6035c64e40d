"""Loads the simulator before JAX or NumPy can load an older C++ library."""

import ctypes
from pathlib import Path

BUILT = Path(__file__).parents[2] / "bazel-bin" / "xla"
SIMULATOR = BUILT / "simulator" / "libtegula_sim_cuda.so"
if SIMULATOR.exists():
    ctypes.CDLL(str(SIMULATOR))
