load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "text",
    hdrs = [
        "parser.h",
        "printer.h",
    ],
    deps = ["//xla/hlo"],
)
