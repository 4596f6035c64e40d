load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "amdgpu",
    srcs = [
        "code_object.cc",
        "gpu_intrinsics.cc",
        "intrinsics.cc",
        "matrix_intrinsics.cc",
        "memory.cc",
        "operators.cc",
        "translator.cc",
        "translator.h",
    ],
    hdrs = ["code_object.h"],
    visibility = ["//xla/simulator:__subpackages__"],
    deps = [
        "//third_party/llvm",
        "//xla/base",
        "//xla/simulator/engine",
    ],
)
