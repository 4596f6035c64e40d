workspace(name = "tegula")

load("@bazel_tools//tools/build_defs/repo:local.bzl", "local_repository")
load("//third_party/sdk:sdk.bzl", "sdk")

local_repository(
    name = "rules_cc",
    path = "third_party/stubs/rules_cc",
)

local_repository(
    name = "remote_coverage_tools",
    path = "third_party/stubs/coverage",
)

sdk(name = "sdk")

register_toolchains("@sdk//:toolchain")
