// The flag that says whether a vendor's library may replace kernels.
#ifndef XLA_TOOLS_LIBRARY_FLAG_H_
#define XLA_TOOLS_LIBRARY_FLAG_H_

#include <optional>

#include "xla/runtime/executor.h"
#include "xla/tools/support/flags.h"

namespace xla {

class LibraryFlag {
 public:
  void AddTo(FlagParser& flags) {
    flags.Add("vendor_libraries", &value_,
              "Run every product that has a cuBLASLt alternative through it, "
              "or with =false none. By default a GPU runs those that prefer "
              "it, and the simulator none.");
  }

  VendorLibraries value() const {
    if (!value_) return VendorLibraries::kDefault;
    return *value_ ? VendorLibraries::kAlways : VendorLibraries::kNever;
  }

 private:
  std::optional<bool> value_;
};

}  // namespace xla

#endif  // XLA_TOOLS_LIBRARY_FLAG_H_
