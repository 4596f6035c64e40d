cc_library(
    name = "api",
    hdrs = ["simulator.h"],
    visibility = ["//visibility:public"],
)
