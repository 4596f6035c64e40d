"""Compiles the conformance suite's kernels."""

_CLANG = "$$(readlink -f $(location @sdk//:bin/clang)) -O2 -nogpulib -fvisibility=default "

def cuda_test_kernels(name, src):
    """Makes NAME.ptx, and NAME.cubin for sm_80."""
    native.genrule(
        name = name,
        srcs = [src],
        outs = [name + ".ptx", name + ".cubin"],
        cmd = " && ".join([
            _CLANG + "--target=nvptx64-nvidia-cuda -march=sm_80 --cuda-feature=+ptx70 -S $< -o $(location %s.ptx)" % name,
            "$(location @sdk//:bin/ptxas) -arch=sm_80 $(location {0}.ptx) -o $(location {0}.cubin)".format(name),
        ]),
        testonly = True,
        tools = ["@sdk//:bin/clang", "@sdk//:bin/ptxas"],
    )

def rocm_test_kernels(name, src, target):
    """Makes NAME.hsaco, with its bitcode inside for the simulator."""
    clang = _CLANG + "--target=amdgcn-amd-amdhsa -mcpu=" + target
    native.genrule(
        name = name,
        srcs = [src],
        outs = [name + ".hsaco"],
        cmd = " && ".join([
            clang + " -emit-llvm -c $< -o $@.bc",
            clang + " $@.bc -o $@",
            "$(location @sdk//:bin/llvm-objcopy) --add-section .llvmbc=$@.bc $@",
        ]),
        testonly = True,
        tools = ["@sdk//:bin/clang", "@sdk//:bin/llvm-objcopy"],
    )
