load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "softmax",
    srcs = [
        "element.cc",
        "element.h",
        "factoring.cc",
        "factoring.h",
        "gradient_rounding.cc",
        "gradient_rounding.h",
        "joined_scores.cc",
        "joined_scores.h",
        "neighbours.cc",
        "online_softmax.cc",
        "recognition.cc",
        "recognition.h",
        "row_parts.cc",
        "row_parts.h",
    ],
    hdrs = [
        "neighbours.h",
        "online_softmax.h",
    ],
    visibility = [
        "//xla/fusion:__pkg__",
        "//xla/gpu:__pkg__",
    ],
    deps = [
        "//xla/base",
        "//xla/hlo",
        "//xla/indexing",
        "//xla/options",
        "//xla/passes",
        "//xla/target",
        "//xla/tiling:layouts",
        "//xla/tiling:symbolic",
    ],
)
