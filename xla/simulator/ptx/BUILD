load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "ptx",
    srcs = [
        "arithmetic.cc",
        "asynchronous.cc",
        "bit_operations.cc",
        "context.cc",
        "context.h",
        "memory_accesses.cc",
        "ptx_module.cc",
        "syntax.cc",
        "syntax.h",
        "warp_operations.cc",
    ],
    hdrs = ["ptx_module.h"],
    visibility = ["//xla/simulator:__subpackages__"],
    deps = [
        "//xla/base",
        "//xla/simulator/engine",
    ],
)
