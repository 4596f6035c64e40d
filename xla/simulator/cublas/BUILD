load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "cublas",
    srcs = [
        "entry_points.cc",
        "product.cc",
        "product.h",
    ],
    visibility = ["//xla/simulator:__pkg__"],
    deps = [
        "//third_party/cuda:headers",
        "//xla/simulator:device",
        "//xla/simulator/engine",
    ],
    alwayslink = True,
)
