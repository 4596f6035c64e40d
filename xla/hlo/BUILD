load("//tools/build:defs.bzl", "xla_library")

package(default_visibility = ["//visibility:public"])

xla_library(
    name = "shape",
    srcs = [
        "primitive_type.cc",
        "shape.cc",
    ],
    hdrs = [
        "primitive_type.h",
        "shape.h",
    ],
    deps = ["//xla/base"],
)

xla_library(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [":shape"],
)

xla_library(
    name = "hlo",
    srcs = [
        "attribute.cc",
        "builder.cc",
        "computation.cc",
        "dimension_numbers.cc",
        "instruction.cc",
        "module.cc",
        "opcode.cc",
        "source_location.cc",
        "structure.cc",
    ],
    hdrs = [
        "attribute.h",
        "builder.h",
        "computation.h",
        "dimension_numbers.h",
        "instruction.h",
        "module.h",
        "opcode.h",
        "source_location.h",
        "structure.h",
    ],
    deps = [
        ":literal",
        ":shape",
        "//xla/base",
    ],
)

xla_library(
    name = "verifier",
    hdrs = ["verifier.h"],
    deps = [":hlo"],
)
