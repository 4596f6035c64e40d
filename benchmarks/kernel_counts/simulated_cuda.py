"""Runs PTX on the simulator, through the CUDA driver's interface."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .case import Array

_MAX_DYNAMIC_SHARED_BYTES = 8  # Of CUfunction_attribute.
_BFLOAT16, _SWIZZLE_128B = 9, 3  # Of CUtensorMapDataType and CUtensorMapSwizzle.


class SimulatorError(Exception):
    pass


class SimulatedCuda:
    def __init__(self, library: Path, target: str) -> None:
        self._driver = ctypes.CDLL(str(library))
        self._driver.tegulaSimLastError.restype = ctypes.c_char_p
        self._call("tegulaSimSetTarget", target.encode())
        self._call("cuInit", 0)
        context = ctypes.c_void_p()
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)

    def _call(self, name: str, *arguments: Any) -> None:
        if getattr(self._driver, name)(*arguments) != 0:
            raise SimulatorError(
                f"{name}: {self._driver.tegulaSimLastError().decode()}"
            )

    def allocate(self, size: int) -> ctypes.c_uint64:
        address = ctypes.c_uint64()
        self._call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
        return address

    def upload(self, array: Array) -> ctypes.c_uint64:
        address, size = self.allocate(array.nbytes), ctypes.c_size_t(array.nbytes)
        self._call("cuMemcpyHtoDAsync_v2", address, array.tobytes(), size, None)
        return address

    def download(self, address: ctypes.c_uint64, like: Array) -> Array:
        data, size = (
            ctypes.create_string_buffer(like.nbytes),
            ctypes.c_size_t(like.nbytes),
        )
        self._call("cuMemcpyDtoHAsync_v2", data, address, size, None)
        return np.frombuffer(data.raw, like.dtype).reshape(like.shape)

    def tensor_map(
        self, address: ctypes.c_uint64, shape: Sequence[int], box_rows: int
    ) -> Any:
        """Describes a bf16 matrix to TMA, in boxes that are 128 bytes wide."""
        storage = ctypes.create_string_buffer(256)
        aligned = (ctypes.c_char * 128).from_buffer(
            storage, -ctypes.addressof(storage) % 128
        )
        self._call(
            "cuTensorMapEncodeTiled",
            aligned,
            _BFLOAT16,
            2,
            address,
            (ctypes.c_uint64 * 2)(shape[1], shape[0]),
            (ctypes.c_uint64 * 1)(2 * shape[1]),
            (ctypes.c_uint32 * 2)(64, box_rows),
            (ctypes.c_uint32 * 2)(1, 1),
            0,
            _SWIZZLE_128B,
            0,
            0,
        )
        return aligned

    def count_instructions(
        self, kernel: Any, grid: tuple[int, int], arguments: Sequence[Any]
    ) -> int:
        """Runs a compiled Triton kernel, and gives its warp instructions."""
        module, function = ctypes.c_void_p(), ctypes.c_void_p()
        self._call("cuModuleLoadData", ctypes.byref(module), kernel.asm["ptx"].encode())
        self._call(
            "cuModuleGetFunction", ctypes.byref(function), module, kernel.name.encode()
        )
        shared, threads = kernel.metadata.shared, 32 * kernel.metadata.num_warps
        self._call("cuFuncSetAttribute", function, _MAX_DYNAMIC_SHARED_BYTES, shared)
        # Triton adds two pointers to scratch memory, which these kernels never use.
        values = [*arguments, ctypes.c_uint64(), ctypes.c_uint64()]
        pointers = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
        self._call(
            "cuLaunchKernel",
            function,
            *grid,
            1,
            threads,
            1,
            1,
            shared,
            None,
            pointers,
            None,
        )
        self._call("cuCtxSynchronize")
        counters = (ctypes.c_uint64 * 32)()  # More than TegulaSimCounters has.
        self._driver.tegulaSimReadCounters(counters)
        return int(counters[1])
