#include "xla/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace xla {
namespace {

absl::Status FileError(std::string_view verb, const std::string& path,
                       int error) {
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", verb, " ", path));
}

// Returns an errno value, or zero.
int WriteAndClose(int fd, absl::Span<const std::string_view> pieces) {
  for (std::string_view rest : pieces) {
    while (!rest.empty()) {
      const ssize_t written = write(fd, rest.data(), rest.size());
      if (written >= 0) {
        rest.remove_prefix(written);
      } else if (const int error = errno; error != EINTR) {
        close(fd);
        return error;
      }
    }
  }
  return close(fd) == 0 ? 0 : errno;
}

// Where `path` leads, whether or not a file is there yet. Empty if it leads to
// an open descriptor, as /dev/stdout does: that file must not be replaced.
std::filesystem::path FollowLinks(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code error;
    const auto next = std::filesystem::read_symlink(path, error);
    if (error) return path;
    const auto folder = std::filesystem::canonical(path.parent_path(), error);
    if (folder.native().starts_with("/proc/")) break;
    path = path.parent_path() / next;
  }
  return {};
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return FileError("read", path, errno);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat info = {};
  if (fstat(fd, &info) != 0) return FileError("read", path, errno);

  constexpr size_t kSlack = 4096;  // Pipes report no size.
  std::string contents(info.st_size + kSlack, '\0');
  size_t size = 0;
  while (true) {
    if (size == contents.size()) contents.resize(2 * size);
    const ssize_t got = read(fd, &contents[size], contents.size() - size);
    if (got == 0) break;
    if (got > 0) {
      size += got;
    } else if (errno != EINTR) {
      return FileError("read", path, errno);
    }
  }
  contents.resize(size);
  return contents;
}

absl::Status WriteFile(const std::string& path, std::string_view contents) {
  return WriteFilePieces(path, {contents});
}

absl::Status WriteFilePieces(const std::string& path,
                             absl::Span<const std::string_view> pieces) {
  struct stat old = {};
  const bool exists = stat(path.c_str(), &old) == 0;
  const std::filesystem::path target = FollowLinks(path);
  if (target.empty() || (exists && !S_ISREG(old.st_mode))) {
    const int fd = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    const int error = fd < 0 ? errno : WriteAndClose(fd, pieces);
    return error ? FileError("write", path, error) : absl::OkStatus();
  }

  static std::atomic<int> serial = 0;
  std::string temporary;
  int fd = -1;
  do {
    temporary = target.parent_path() /
                absl::StrCat(".tegula-", getpid(), "-", serial++);
    fd = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  } while (fd < 0 && errno == EEXIST);
  if (fd < 0) return FileError("write", path, errno);
  if (exists) fchmod(fd, old.st_mode & ACCESSPERMS);
  int error = WriteAndClose(fd, pieces);
  if (!error && std::rename(temporary.c_str(), target.c_str()) != 0) {
    error = errno;
  }
  if (!error) return absl::OkStatus();
  unlink(temporary.c_str());
  return FileError("write", path, error);
}

}  // namespace xla
