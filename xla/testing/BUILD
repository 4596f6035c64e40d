load("//tools/build:defs.bzl", "xla_library")

xla_library(
    name = "differential",
    srcs = ["differential.cc"],
    hdrs = ["differential.h"],
    data = [
        "//xla/simulator:libtegula_sim_cuda.so",
        "//xla/simulator:libtegula_sim_hip.so",
    ],
    visibility = [
        "//tests:__subpackages__",
        "//xla:__subpackages__",
    ],
    deps = [
        "//xla/base",
        "//xla/executable",
        "//xla/gpu:pipeline",
        "//xla/hlo",
        "//xla/interpreter:literal_tools",
        "//xla/runtime",
        "//xla/simulator:api",
        "//xla/target",
        "//xla/tiling",
        "//xla/tiling:layouts",
    ],
)
