#include "xla/simulator/amdgpu/code_object.h"

#include <cstring>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#include "xla/base/status.h"
#include "xla/simulator/amdgpu/translator.h"

namespace xla::sim {
namespace {

namespace elf = llvm::ELF;

constexpr std::pair<std::string_view, unsigned> kMachines[] = {
    {"gfx90a", elf::EF_AMDGPU_MACH_AMDGCN_GFX90A},
    {"gfx942", elf::EF_AMDGPU_MACH_AMDGCN_GFX942},
    {"gfx950", elf::EF_AMDGPU_MACH_AMDGCN_GFX950},
    {"gfx1100", elf::EF_AMDGPU_MACH_AMDGCN_GFX1100},
};

template <typename T>
T ReadAt(const char* image, uint64_t offset) {
  T value;
  std::memcpy(&value, image + offset, sizeof(T));
  return value;
}

// HIP is not told an image's size, so the image's own headers must be trusted.
absl::StatusOr<llvm::StringRef> FindBitcode(const char* image,
                                            std::string_view target) {
  if (std::strncmp(image, "\177ELF\2\1", 6) != 0 ||
      ReadAt<elf::Elf64_Ehdr>(image, 0).e_machine != elf::EM_AMDGPU) {
    return absl::DataLossError("the image is not an AMDGPU code object");
  }
  const auto header = ReadAt<elf::Elf64_Ehdr>(image, 0);
  std::string_view compiled_for = "another chip";
  for (auto [name, machine] : kMachines) {
    if ((header.e_flags & elf::EF_AMDGPU_MACH) == machine) compiled_for = name;
  }
  if (compiled_for != target) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a code object for ", compiled_for, " cannot run on ", target));
  }
  auto section = [&](uint64_t index) {
    return ReadAt<elf::Elf64_Shdr>(image,
                                   header.e_shoff + index * header.e_shentsize);
  };
  for (int i = 0; i < header.e_shnum; ++i) {
    const char* name =
        image + section(header.e_shstrndx).sh_offset + section(i).sh_name;
    if (std::strcmp(name, ".llvmbc") == 0) {
      return llvm::StringRef(image + section(i).sh_offset, section(i).sh_size);
    }
  }
  return absl::FailedPreconditionError(
      "the code object has no .llvmbc section, which the simulator runs");
}

// Writes a constant's bytes over zeros. Returns false if it holds an address.
bool Serialize(const llvm::Constant& constant, const llvm::DataLayout& layout,
               uint8_t* out) {
  llvm::Type* type = constant.getType();
  if (constant.isNullValue() || llvm::isa<llvm::UndefValue>(constant))
    return true;
  if (const auto* data =
          llvm::dyn_cast<llvm::ConstantDataSequential>(&constant)) {
    llvm::copy(data->getRawDataValues(), out);
    return true;
  }
  if (llvm::isa<llvm::ConstantAggregate>(constant)) {
    auto* fields = llvm::dyn_cast<llvm::StructType>(type);
    for (unsigned i = 0; i < constant.getNumOperands(); ++i) {
      const llvm::Constant& element = *constant.getAggregateElement(i);
      const uint64_t offset =
          fields ? layout.getStructLayout(fields)->getElementOffset(i)
                 : layout.getTypeAllocSize(element.getType()) * i;
      if (!Serialize(element, layout, out + offset)) return false;
    }
    return true;
  }
  if (!type->isIntegerTy() && !type->isFloatingPointTy()) return false;
  if (!llvm::isa<llvm::ConstantData>(constant)) return false;
  llvm::StoreIntToMemory(
      type->isIntegerTy()
          ? llvm::cast<llvm::ConstantInt>(constant).getValue()
          : llvm::cast<llvm::ConstantFP>(constant).getValue().bitcastToAPInt(),
      out, layout.getTypeStoreSize(type));
  return true;
}

class CodeObject final : public CodeModule {
 public:
  CodeObject(std::string_view target, int lanes, GlobalMemory& memory)
      : target_(target), lanes_(lanes), variables_(memory) {}

  absl::Status Read(llvm::StringRef bitcode) {
    auto module = llvm::getOwningLazyBitcodeModule(
        llvm::MemoryBuffer::getMemBufferCopy(bitcode), context_);
    if (!module) return absl::DataLossError(llvm::toString(module.takeError()));
    module_ = std::move(*module);
    return absl::OkStatus();
  }

  absl::StatusOr<Program> Translate(std::string_view name) override {
    llvm::Function* kernel = module_->getFunction(name);
    if (!kernel || kernel->isDeclaration() ||
        kernel->getCallingConv() != llvm::CallingConv::AMDGPU_KERNEL) {
      return absl::NotFoundError("the module has no such kernel");
    }
    const bool wave64 = kernel->getFnAttribute("target-features")
                            .getValueAsString()
                            .contains("+wavefrontsize64");
    auto place = [&](const llvm::GlobalVariable& global) {
      return Place(global);
    };
    return amdgpu::Translator(*kernel, target_, wave64 ? 64 : lanes_, place)
        .Translate();
  }

 private:
  absl::StatusOr<uint64_t> Place(const llvm::GlobalVariable& global) {
    if (addresses_.contains(&global)) return addresses_[&global];
    const llvm::DataLayout& layout = module_->getDataLayout();
    std::vector<uint8_t> bytes(layout.getTypeAllocSize(global.getValueType()));
    if (!global.hasInitializer() ||
        !Serialize(*global.getInitializer(), layout, bytes.data())) {
      return InvalidArgument("the simulator cannot initialize @",
                             global.getName().str());
    }
    XLA_ASSIGN_OR_RETURN(
        const uint64_t address,
        variables_.Add(bytes.size(), bytes, global.isConstant()));
    return addresses_[&global] = address;
  }

  const std::string target_;
  const int lanes_;
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  ModuleVariables variables_;
  absl::flat_hash_map<const llvm::GlobalVariable*, uint64_t> addresses_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<CodeModule>> LoadCodeObject(
    const char* image, std::string_view target, int lanes,
    GlobalMemory& memory) {
  XLA_ASSIGN_OR_RETURN(const llvm::StringRef bitcode,
                       FindBitcode(image, target));
  auto module = std::make_unique<CodeObject>(target, lanes, memory);
  XLA_RETURN_IF_ERROR(module->Read(bitcode));
  return module;
}

}  // namespace xla::sim
