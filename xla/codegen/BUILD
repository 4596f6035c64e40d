load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "kernel_compiler",
    srcs = ["kernel_compiler.cc"],
    hdrs = ["kernel_compiler.h"],
    pch = "mlir",
    visibility = ["//xla:__subpackages__"],
    deps = [
        "//third_party/llvm:mlir",
        "//xla/base",
        "//xla/codegen/backend",
        "//xla/codegen/emitter",
        "//xla/codegen/scalar",
        "//xla/hlo",
        "//xla/target",
    ],
)
