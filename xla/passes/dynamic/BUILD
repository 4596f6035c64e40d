load("//tools/build:defs.bzl", "xla_library", "xla_test")

package(default_visibility = ["//xla:__subpackages__"])

xla_library(
    name = "dynamic",
    srcs = [
        "compute.cc",
        "dynamic_padder.cc",
        "movement.cc",
        "padded.cc",
        "padded.h",
    ],
    hdrs = ["dynamic_padder.h"],
    deps = [
        "//xla/base",
        "//xla/hlo",
        "//xla/passes",
    ],
)

xla_test(
    name = "dynamic_test",
    srcs = ["dynamic_test.cc"],
    deps = [
        ":dynamic",
        "//xla/hlo:verifier",
        "//xla/hlo/text",
        "//xla/interpreter",
    ],
)
