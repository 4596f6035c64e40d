"""Compiles test kernels with compilers other than Tegula."""

_CLANG = "$$(readlink -f $(location @sdk//:bin/clang)) -O2 -ffp-contract=off -w -I. "
_HEADERS = ["portable.h", "scalar_cases.h"]

def nvcc_ptx(name, src, target = "sm_80"):
    """Makes NAME.ptx with nvcc."""

    # conda's nvcc has a profile that does not match where its parts are, and
    # cannot read the environment's C++ library in a later dialect.
    native.genrule(
        name = name,
        srcs = [src, "@sdk//:libdevice.10.bc", "@sdk//:cuda/cuda.h"] + _HEADERS,
        outs = [name + ".ptx"],
        cmd = " ".join([
            "LIBDEVICE=$$(dirname $$(readlink -f $(location @sdk//:libdevice.10.bc)));",
            "CICC_PATH=$$LIBDEVICE/../bin $$(readlink -f $(location @sdk//:bin/nvcc))",
            "--dont-use-profile -ldir $$LIBDEVICE -allow-unsupported-compiler -std=c++14",
            "-ccbin $$(dirname $$(readlink -f $(location @sdk//:bin/clang)))/clang++",
            "-I. -I$$(dirname $$(readlink -f $(location @sdk//:cuda/cuda.h)))",
            "-w --fmad=false -arch=%s -ptx $(location %s) -o $@" % (target, src),
        ]),
        tools = ["@sdk//:bin/clang", "@sdk//:bin/nvcc"],
    )

def clang_ptx(name, src, target):
    """Makes NAME.ptx with LLVM's NVPTX back end, which Tegula also uses."""
    native.genrule(
        name = name,
        srcs = [src, "@sdk//:libdevice.10.bc"] + _HEADERS,
        outs = [name + ".ptx"],
        cmd = _CLANG + " ".join([
            "-x cuda --cuda-device-only -nogpuinc -nogpulib --cuda-feature=+ptx87",
            "-Xclang -mlink-builtin-bitcode -Xclang $(location @sdk//:libdevice.10.bc)",
            "--offload-arch=%s -S $(location %s) -o $@" % (target, src),
        ]),
        tools = ["@sdk//:bin/clang"],
    )

def hsaco(name, src, target):
    """Makes NAME.hsaco, with its bitcode inside.

    Args:
      name: the rule's name.
      src: HIP source in a .cu file, or LLVM IR.
      target: the chip.
    """
    back_end = _CLANG + "-nogpulib --target=amdgcn-amd-amdhsa -mcpu=%s -Xclang -disable-llvm-passes " % target
    front_end = back_end
    inputs = []
    if src.endswith(".cu"):
        inputs = ["@sdk//:ocml.bc"] + _HEADERS
        front_end = _CLANG + " ".join([
            "-x hip --cuda-device-only -nogpuinc -nogpulib --offload-arch=" + target,
            "-Xclang -mlink-builtin-bitcode -Xclang $(location @sdk//:ocml.bc) ",
        ])
    native.genrule(
        name = name,
        srcs = [src] + inputs,
        outs = [name + ".hsaco"],
        cmd = " && ".join([
            front_end + "-emit-llvm -c $(location %s) -o $@.bc" % src,
            back_end + "$@.bc -o $@",
            "$(location @sdk//:bin/llvm-objcopy) --add-section .llvmbc=$@.bc $@",
        ]),
        tools = ["@sdk//:bin/clang", "@sdk//:bin/llvm-objcopy"],
    )
