load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "base",
    hdrs = [
        "math.h",
        "status.h",
    ],
)
