load("//tools/build:defs.bzl", "xla_library", "xla_test")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "flags",
    srcs = ["flags.cc"],
    hdrs = ["flags.h"],
    deps = ["//xla/base"],
)

xla_library(
    name = "npz",
    srcs = [
        "npz.cc",
        "zip.cc",
        "zip.h",
    ],
    hdrs = ["npz.h"],
    linkopts = ["-lz"],
    deps = [
        "//xla/base",
        "//xla/base:file",
        "//xla/hlo:literal",
        "//xla/runtime:relayout",
    ],
)

xla_library(
    name = "random_inputs",
    srcs = ["random_inputs.cc"],
    hdrs = ["random_inputs.h"],
    deps = ["//xla/hlo:literal"],
)

xla_test(
    name = "support_test",
    size = "small",
    srcs = ["support_test.cc"],
    deps = [
        ":flags",
        ":npz",
        ":random_inputs",
        "//xla/base:file",
    ],
)
