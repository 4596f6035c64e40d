load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "emitter",
    hdrs = ["emitter.h"],
    pch = "mlir",
    visibility = ["//xla/codegen:__subpackages__"],
    deps = [
        "//third_party/llvm:mlir",
        "//xla/target",
    ],
)
