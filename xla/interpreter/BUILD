load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "interpreter",
    hdrs = ["interpreter.h"],
    deps = ["//xla/hlo"],
)

xla_library(
    name = "literal_tools",
    hdrs = [
        "comparison.h",
        "random_literal.h",
    ],
    deps = ["//xla/hlo:literal"],
)
