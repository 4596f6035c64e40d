load("//tools/build:defs.bzl", "xla_library", "xla_tblgen")

xla_tblgen(
    name = "generated",
    src = "tile.td",
    outs = {
        "attributes.cc.inc": "-gen-attrdef-defs -attrdefs-dialect=tile",
        "attributes.h.inc": "-gen-attrdef-decls -attrdefs-dialect=tile",
        "dialect.cc.inc": "-gen-dialect-defs -dialect=tile",
        "dialect.h.inc": "-gen-dialect-decls -dialect=tile",
        "ops.cc.inc": "-gen-op-defs",
        "ops.h.inc": "-gen-op-decls",
    },
)

xla_library(
    name = "tile",
    srcs = [
        "tile.cc",
        "verifiers.cc",
    ],
    hdrs = ["tile.h"],
    pch = "mlir",
    visibility = ["//xla/codegen:__subpackages__"],
    deps = [
        ":generated",
        "//third_party/llvm:mlir",
        "//xla/indexing",
        "//xla/tiling:layouts",
    ],
)
