load("//tools/build:defs.bzl", "xla_binary")

package(default_visibility = ["//visibility:public"])

xla_binary(
    name = "xla_run",
    srcs = ["xla_run.cc"],
    deps = [
        "//xla/base",
        "//xla/executable",
        "//xla/hlo:literal",
        "//xla/runtime",
        "//xla/simulator:api",
        "//xla/tools/support:flags",
        "//xla/tools/support:npz",
        "//xla/tools/support:random_inputs",
    ],
)
