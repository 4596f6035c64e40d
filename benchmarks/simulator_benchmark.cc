// Measures the simulator's own speed, with every check on, in warp instructions
// a second of CPU time. `cores` is CPU time over wall time.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_format.h"
#include "xla/simulator/test_gpu.h"

namespace xla::sim {
namespace {

struct Measurement {
  double instructions = 0, cpu_seconds = 0, wall_seconds = 0;
};

struct Workload {
  std::string name, file, kernel;
  TestLaunch launch;
  std::vector<uint64_t> arguments;
};

template <typename T>
uint64_t Waves(TestGpu& gpu, size_t count) {
  constexpr size_t kPeriod = 1009;
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i) {
    values[i] = i < kPeriod ? T(3 * std::sin(i)) : values[i - kPeriod];
  }
  return gpu.Upload(values);
}

std::vector<Workload> MakeWorkloads(TestGpu& gpu) {
  const bool cuda = gpu.is_cuda();
  const std::string compiled = cuda ? "clang_sm_90a.ptx" : "clang_gfx942.hsaco";
  const std::string matmul =
      cuda ? "triton/matmul_f16" : "triton/matmul_f16_16";
  const std::string binary = cuda ? ".ptx" : ".hsaco",
                    text = cuda ? ".ptx" : ".ll";
  const unsigned two_warps = cuda ? 64 : 128;
  constexpr unsigned kRows = 4096, kDepth = 1024, kColumns = 512;
  constexpr unsigned kElements = 1 << 19;
  return {
      {"matrix product",
       matmul + binary,
       "matmul",
       {{kRows / 32, 1}, {two_warps, 1}, TritonSharedBytes(matmul + text)},
       {Waves<_Float16>(gpu, kRows * kDepth), Waves<_Float16>(gpu, kDepth * 32),
        gpu.Allocate(4 * kRows * 32), kDepth}},
      {"softmax",
       "triton/softmax" + binary,
       "softmax",
       {{kRows, 1}, {two_warps, 1}, TritonSharedBytes("triton/softmax" + text)},
       {Waves<float>(gpu, kRows * kColumns), gpu.Allocate(4 * kRows * kColumns),
        kColumns}},
      {"elementwise erf",
       compiled,
       "case_erf_f32",
       {{kElements / 256, 1}, {256, 1}},
       {Waves<float>(gpu, 6 * kElements), gpu.Allocate(8 * kElements)}},
      {"divergent loop",
       compiled,
       "collatz",
       {{64, 1}, {256, 1}},
       {gpu.Allocate(4 * 64 * 256)}},
  };
}

// The fastest of several runs.
Measurement Measure(TestGpu& gpu, const Workload& workload) {
  CHECK_EQ(gpu.Load(ReadTestData(workload.file)), "");
  Measurement best = {.cpu_seconds = HUGE_VAL};
  for (int run = 0; run < 5; ++run) {
    const auto wall_start = std::chrono::steady_clock::now();
    const std::clock_t cpu_start = std::clock();
    CHECK_EQ(gpu.Run(workload.kernel, workload.launch, workload.arguments), "");
    const Measurement measured = {
        static_cast<double>(gpu.ReadCounters().warp_instructions),
        static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC,
        std::chrono::duration<double>(std::chrono::steady_clock::now() -
                                      wall_start)
            .count()};
    if (measured.cpu_seconds < best.cpu_seconds) best = measured;
  }
  return best;
}

void Print(const std::string& target, const std::string& name,
           const Measurement& m) {
  absl::PrintF("%-7s %-16s %13.0f %12.1f %6.1f\n", target, name, m.instructions,
               m.instructions / m.cpu_seconds / 1e6,
               m.cpu_seconds / m.wall_seconds);
}

void Benchmark(const std::string& target) {
  if (!TestGpu::IsConfigured(target)) return;
  TestGpu gpu(target);
  Measurement total;
  for (const Workload& workload : MakeWorkloads(gpu)) {
    const Measurement measured = Measure(gpu, workload);
    Print(target, workload.name, measured);
    total.instructions += measured.instructions;
    total.cpu_seconds += measured.cpu_seconds;
    total.wall_seconds += measured.wall_seconds;
  }
  Print(target, "all four", total);
}

}  // namespace
}  // namespace xla::sim

int main() {
  absl::PrintF("%-7s %-16s %13s %12s %6s\n", "target", "workload",
               "instructions", "million/s", "cores");
  xla::sim::Benchmark("sm_90a");
  xla::sim::Benchmark("gfx942");
}
