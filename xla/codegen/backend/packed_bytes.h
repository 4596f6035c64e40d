// Arithmetic on four bytes at once.
#ifndef XLA_CODEGEN_BACKEND_PACKED_BYTES_H_
#define XLA_CODEGEN_BACKEND_PACKED_BYTES_H_

namespace llvm {
class Function;
}

namespace xla {

// GPUs have no registers for bytes, so to unpack quantized weights one by one
// takes about six instructions each. Where bytes come from a vector and meet
// only constants, this works on the words that hold them, and puts the results
// together by permuting words. It leaves dead code, and says whether it did
// anything.
bool KeepBytesPacked(llvm::Function& function);

// Avoids two faults of LLVM 21's NVPTX back end. It drops the signs when it
// compares two bytes of packed words, and it may lose the other bytes of a word
// that it packs between constants. This must follow instcombine.
void AvoidNvptxByteFaults(llvm::Function& function);

}  // namespace xla

#endif  // XLA_CODEGEN_BACKEND_PACKED_BYTES_H_
