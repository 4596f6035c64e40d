#include "xla/runtime/driver_library.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/base/status.h"

namespace xla {
namespace {

// Where the simulator lies in a package, in bazel-bin, and in runfiles.
std::vector<std::filesystem::path> SimulatorFolders() {
  std::error_code error;
  const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
  const auto folder = program.parent_path();
  std::vector<std::filesystem::path> folders = {
      folder, folder.parent_path() / "lib", folder.parent_path() / "simulator"};
  constexpr std::string_view kInRunfiles = "tegula/xla/simulator";
  folders.emplace_back(
      absl::StrCat(program.native(), ".runfiles/", kInRunfiles));
  if (const char* runfiles = std::getenv("TEST_SRCDIR")) {
    folders.push_back(std::filesystem::path(runfiles) / kInRunfiles);
  }
  return folders;
}

}  // namespace

absl::StatusOr<DriverLibrary> DriverLibrary::Open(
    std::string_view description, absl::Span<const std::string> paths) {
  std::vector<std::string> reasons;
  for (const std::string& path : paths) {
    if (void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      return DriverLibrary(handle, path);
    }
    reasons.emplace_back(dlerror());
  }
  return absl::UnavailableError(absl::StrCat("cannot load ", description, ": ",
                                             absl::StrJoin(reasons, "; ")));
}

absl::StatusOr<DriverLibrary> DriverLibrary::OpenSimulator(
    std::string_view file, std::string_view target) {
  std::vector<std::string> paths;
  for (const auto& folder : SimulatorFolders()) paths.push_back(folder / file);
  XLA_ASSIGN_OR_RETURN(DriverLibrary library, Open("the simulator", paths));
  library.simulated_ = true;
  EntryPoint<int(const char*)> set_target;
  library.Bind(set_target, "tegulaSimSetTarget");
  XLA_RETURN_IF_ERROR(library.status());
  if (set_target(std::string(target).c_str()) != 0) {
    return Unimplemented("the simulator has no chip '", target, "'");
  }
  return library;
}

void* DriverLibrary::Find(const char* name) {
  void* address = dlsym(handle_, name);
  if (!address) {
    status_.Update(absl::UnavailableError(
        absl::StrCat(path_, " is too old: it lacks ", name)));
  }
  return address;
}

}  // namespace xla
