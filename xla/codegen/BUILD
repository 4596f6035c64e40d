load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "kernel_compiler",
    hdrs = ["kernel_compiler.h"],
    visibility = ["//xla:__subpackages__"],
    deps = ["//xla/target"],
)
