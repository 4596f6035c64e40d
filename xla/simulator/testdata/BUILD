load("@sdk//:backends.bzl", "WITH_CUDA", "WITH_ROCM")
load(":kernels.bzl", "clang_ptx", "hsaco", "nvcc_ptx")

package(
    default_testonly = True,
    default_visibility = [
        "//benchmarks:__pkg__",
        "//xla/simulator:__pkg__",
    ],
)

cc_library(
    name = "scalar_cases",
    hdrs = ["scalar_cases.h"],
)

nvcc_ptx(
    name = "nvcc_sm_80",
    src = "kernels.cu",
)

nvcc_ptx(
    name = "half_atomics",
    src = "half_atomics.cu",
    target = "sm_90",
)

clang_ptx(
    name = "clang_sm_90a",
    src = "kernels.cu",
    target = "sm_90a",
)

[hsaco(
    name = "clang_" + target,
    src = "kernels.cu",
    target = target,
) for target in [
    "gfx942",
    "gfx1100",
]]

TRITON_IR = glob(["triton/*.ll"])

# A name may end with its chip.
[hsaco(
    name = src.removesuffix(".ll"),
    src = src,
    target = "gfx" + (src.removesuffix(".ll").partition("_gfx")[2] or "942"),
) for src in TRITON_IR]

filegroup(
    name = "kernels",
    srcs = ([
        "clang_sm_90a",
        "half_atomics",
        "nvcc_sm_80",
    ] + glob(["triton/*.ptx"]) if WITH_CUDA else []) + ([
        "clang_gfx1100",
        "clang_gfx942",
    ] + TRITON_IR + [src.removesuffix(".ll") for src in TRITON_IR] if WITH_ROCM else []),
)
