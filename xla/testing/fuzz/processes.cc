#include "xla/testing/fuzz/processes.h"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <map>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace xla::fuzz {
namespace {

// Processor time, so that a busy machine does not look like a hang.
constexpr int kHangSeconds = 60;
constexpr size_t kLongestMessage = 2000;

void RestartWatchdog() {
  const itimerval timer = {.it_interval = {}, .it_value = {kHangSeconds, 0}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

// The child exits with what `body` returns.
pid_t Spawn(absl::FunctionRef<int()> body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  PCHECK(child >= 0);
  if (child == 0) _exit(body());
  return child;
}

std::string ReadToEnd(int descriptor) {
  std::string text;
  char block[4096];
  for (ssize_t size = 0; (size = read(descriptor, block, sizeof block)) > 0;) {
    text.append(block, size);
  }
  return text;
}

}  // namespace

absl::Status RunIsolated(absl::FunctionRef<absl::Status()> task) {
  int ends[2];
  PCHECK(pipe(ends) == 0);
  const pid_t child = Spawn([&] {
    dup2(ends[1], STDERR_FILENO);
    RestartWatchdog();
    const absl::Status status = task();
    std::fputs(std::string(status.message()).c_str(), stderr);
    return status.raw_code();
  });
  close(ends[1]);
  const std::string message = ReadToEnd(ends[0]).substr(0, kLongestMessage);
  close(ends[0]);
  int ending = 0;
  PCHECK(waitpid(child, &ending, 0) == child);
  if (WIFEXITED(ending)) {
    return {static_cast<absl::StatusCode>(WEXITSTATUS(ending)), message};
  }
  if (WTERMSIG(ending) == SIGPROF) {
    return absl::DeadlineExceededError(
        absl::StrCat("no end after ", kHangSeconds, " s of processor time"));
  }
  return absl::AbortedError(
      absl::StrCat("crashed: ", strsignal(WTERMSIG(ending)), "\n", message));
}

uint64_t RunSeeds(const Campaign& campaign,
                  absl::FunctionRef<bool(uint64_t)> passes,
                  absl::FunctionRef<void(uint64_t)> report) {
  // The number of seeds taken, and then the seed that each job is at.
  using Counter = std::atomic<uint64_t>;
  const size_t bytes = sizeof(Counter) * (campaign.jobs + 1);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  PCHECK(memory != MAP_FAILED);
  Counter& taken = *static_cast<Counter*>(memory);
  Counter* seeds = static_cast<Counter*>(memory) + 1;

  // A job ends at its first failure, after which its state cannot be trusted.
  std::map<pid_t, int> jobs;
  const pid_t parent = getpid();
  const auto start = [&](int job) {
    jobs[Spawn([&] {
      while (absl::Now() < campaign.deadline && getppid() == parent) {
        const uint64_t index = taken++;
        if (index >= campaign.count) break;
        seeds[job] = campaign.first_seed + index;
        RestartWatchdog();
        if (!passes(seeds[job])) return 1;
      }
      return 0;
    })] = job;
  };
  for (int job = 0; job < campaign.jobs; ++job) start(job);
  while (!jobs.empty()) {
    int ending = 0;
    const auto ended = jobs.extract(wait(&ending));
    PCHECK(!ended.empty());
    if (ending == 0) continue;
    const uint64_t seed = seeds[ended.mapped()];
    start(ended.mapped());
    report(seed);
  }
  const uint64_t tried = std::min<uint64_t>(taken, campaign.count);
  munmap(memory, bytes);
  return tried;
}

}  // namespace xla::fuzz
