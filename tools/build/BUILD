load(":pch.bzl", "pch")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["*_pch.h"]))

[
    pch(
        name = flavor + "_pch",
        src = flavor + "_pch.h",
        hdrs = ["base_pch.h"],
        copts = copts,
    )
    for flavor, copts in {
        "base": [],
        "mlir": [],
        "test": ["-O1"],
    }.items()
]
