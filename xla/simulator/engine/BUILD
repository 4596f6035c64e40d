load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "engine",
    srcs = [
        "builder.cc",
        "checked_memory.cc",
        "checked_memory.h",
        "core.cc",
        "core.h",
        "core_memory.cc",
        "floating_point.cc",
        "global_memory.cc",
        "launch.cc",
        "linearize.cc",
        "matrix.cc",
        "operation.cc",
        "traffic.cc",
        "traffic.h",
    ],
    hdrs = [
        "access_history.h",
        "builder.h",
        "code_module.h",
        "floating_point.h",
        "global_memory.h",
        "launch.h",
        "linearize.h",
        "matrix.h",
        "operation.h",
        "program.h",
    ],
    linkopts = ["-pthread"],
    visibility = ["//xla/simulator:__subpackages__"],
    deps = [
        "//xla/base",
        "//xla/simulator:api",
    ],
)
