load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "shape",
    srcs = [
        "primitive_type.cc",
        "shape.cc",
    ],
    hdrs = [
        "primitive_type.h",
        "shape.h",
    ],
    deps = ["//xla/base"],
)

xla_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [":shape"],
)
