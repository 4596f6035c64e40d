load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "fusion",
    srcs = [
        "fusion.cc",
        "group.cc",
        "group.h",
        "kernel_preparation.cc",
        "kernel_preparation.h",
        "long_rows.h",
        "long_scan.cc",
        "long_sort.cc",
        "priority_fusion.cc",
        "priority_fusion.h",
    ],
    hdrs = ["fusion.h"],
    visibility = ["//xla/gpu:__subpackages__"],
    deps = [
        "//xla/base",
        "//xla/hlo",
        "//xla/indexing",
        "//xla/passes",
        "//xla/target",
        "//xla/tiling",
        "//xla/tiling:symbolic",
    ],
)
