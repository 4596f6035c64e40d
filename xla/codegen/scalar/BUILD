load("//tools/build:defs.bzl", "xla_library", "xla_test")

xla_library(
    name = "scalar",
    srcs = [
        "arith_builder.h",
        "elementwise.cc",
        "float_operations.cc",
        "integer_operations.cc",
        "narrow_types.cc",
        "narrow_types.h",
        "operations.h",
        "types.cc",
    ],
    hdrs = ["elementwise.h"],
    pch = "mlir",
    visibility = ["//xla/codegen:__subpackages__"],
    deps = [
        "//third_party/llvm:mlir",
        "//xla/base",
        "//xla/hlo",
    ],
)

xla_test(
    name = "elementwise_test",
    srcs = ["elementwise_test.cc"],
    data = ["//xla/simulator:libraries"],
    deps = [
        ":scalar",
        "//xla/codegen/backend",
        "//xla/hlo/text",
        "//xla/interpreter",
        "//xla/runtime",
    ],
)
