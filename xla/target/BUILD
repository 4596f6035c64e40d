load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "target",
    srcs = ["device_description.cc"],
    hdrs = ["device_description.h"],
    deps = ["//xla/base"],
)
