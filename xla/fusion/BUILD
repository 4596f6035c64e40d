load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "fusion",
    srcs = [
        "convolution_phases.cc",
        "dense_scatter.cc",
        "fusion.cc",
        "group.cc",
        "group.h",
        "initial_values.cc",
        "kernel_preparation.cc",
        "kernel_preparation.h",
        "long_reduction.cc",
        "long_scan.cc",
        "long_sort.cc",
        "preparation_rules.h",
        "priority_fusion.cc",
        "priority_fusion.h",
    ],
    hdrs = ["fusion.h"],
    visibility = ["//xla/gpu:__subpackages__"],
    deps = [
        "//xla/base",
        "//xla/hlo",
        "//xla/indexing",
        "//xla/interpreter",
        "//xla/options",
        "//xla/passes",
        "//xla/target",
        "//xla/tiling",
        "//xla/tiling:symbolic",
    ],
)
