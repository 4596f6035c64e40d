load("//tools/build:defs.bzl", "xla_library", "xla_test")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "tensor_map",
    hdrs = ["tensor_map.h"],
)

xla_library(
    name = "executable",
    srcs = [
        "executable.cc",
        "printer.cc",
        "tgx.cc",
        "tgx_schema.h",
        "validate.cc",
        "wire.cc",
        "wire.h",
    ],
    hdrs = [
        "executable.h",
        "tgx.h",
    ],
    deps = [
        ":tensor_map",
        "//xla/base",
        "//xla/base:file",
        "//xla/hlo:shape",
    ],
)

xla_test(
    name = "executable_test",
    size = "small",
    srcs = ["executable_test.cc"],
    deps = [
        ":executable",
        "//xla/base:file",
    ],
)
