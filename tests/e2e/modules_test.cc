// Runs every module in modules/ on both vendors, under the schedule that the
// cost model picks and under others, and compares it with the interpreter.
//
// A file holds modules separated by `// -----` lines, after a first part that
// each of them gets appended. A module's comments may say `tolerance: T`, and
// `launches: N` and `copies: N` to pin how it fuses and shares buffers. With
// `full size: 5=4096;9=128` it runs under the schedules that it would get with
// those numbers replaced, and it is those kernels that must not spill.
#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

struct Case {
  // The word after `key`, or empty.
  std::string_view Field(std::string_view key) const {
    const size_t at = text.find(key);
    if (at == std::string::npos) return "";
    const std::string_view rest =
        std::string_view(text).substr(at + key.size());
    return rest.substr(0, rest.find_first_of(" ,\n"));
  }
  bool is_scaled_down() const { return !Field("full size: ").empty(); }
  friend void PrintTo(const Case& c, std::ostream* os) { *os << c.name; }

  std::string name;
  std::string text;
};

std::vector<Case> ReadCases() {
  const std::set<std::filesystem::path> paths(
      std::filesystem::directory_iterator("tests/e2e/modules"), {});
  std::vector<Case> cases;
  for (const std::filesystem::path& path : paths) {
    const std::vector<std::string> parts =
        absl::StrSplit(ReadFile(path.string()).value(), "// -----\n");
    for (size_t i = 1; i < parts.size(); ++i) {
      Case& c = cases.emplace_back("", parts[i]);
      c.name = absl::StrCat(path.stem().string(), "_", c.Field("ENTRY "));
      c.text = absl::StrCat("HloModule m\n", parts[0], parts[i]);
      if (parts[i].find("HloModule") != std::string::npos) c.text = parts[i];
    }
  }
  return cases;
}

class ModuleTest : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    auto parsed = ParseHloModule(GetParam().text, GetParam().name);
    ASSERT_EQ(parsed.status(), absl::OkStatus());
    module_ = *std::move(parsed);
    ASSERT_EQ(VerifyHloModule(*module_), absl::OkStatus());
    const Shape parameters =
        Shape::Tuple(module_->entry_computation_layout().parameters);
    arguments_ = RandomInputs(parameters.Leaves());
    const auto expected = Evaluate(
        *module_, Literal::FromLeaves(parameters, arguments_).tuple_elements());
    std::erase_if(arguments_,
                  [](const Literal& x) { return x.shape().is_token(); });
    ASSERT_EQ(expected.status(), absl::OkStatus());
    expected_ = *expected;
  }

  absl::StatusOr<Executable> CompileAsFullSize(std::string_view target) {
    const std::map<std::string, std::string> sizes =
        absl::StrSplit(GetParam().Field("full size: "), absl::ByAnyChar(";="));
    std::string text;
    std::string_view rest = GetParam().text;
    while (!rest.empty()) {
      const std::string word(rest.substr(
          0, std::max<size_t>(rest.find_first_of("[]{}(),:= \n"), 1)));
      text += sizes.contains(word) ? sizes.at(word) : word;
      rest.remove_prefix(word.size());
    }
    XLA_ASSIGN_OR_RETURN(const auto model, ParseHloModule(text));
    XLA_RETURN_IF_ERROR(VerifyHloModule(*model));
    XLA_ASSIGN_OR_RETURN(const Executable whole,
                         CompileForTest(*model, target));
    EXPECT_EQ(absl::StrCat(whole.thunks.size()),
              GetParam().Field("launches: "));
    for (const auto& kernel : whole.kernels) EXPECT_EQ(kernel.spill_bytes, 0);
    return CompileWithSchedulesOf(*model, *module_, target);
  }

  // Returns the number of launches.
  uint64_t Check(std::string_view target, std::optional<uint32_t> seed) {
    SCOPED_TRACE(absl::StrCat(target, ", schedule seed ", seed.value_or(0)));
    const auto executable = GetParam().is_scaled_down()
                                ? CompileAsFullSize(target)
                                : CompileForTest(*module_, target, seed);
    const auto run = executable.ok() ? Simulate(*executable, arguments_)
                                     : executable.status();
    EXPECT_EQ(run.status(), absl::OkStatus());
    if (!run.ok()) return 0;
    if (const auto wanted = GetParam().Field("copies: ");
        !seed && !wanted.empty()) {
      const auto copies =
          absl::c_count_if(executable->thunks, [](const Thunk& thunk) {
            return std::holds_alternative<CopyThunk>(thunk.op);
          });
      EXPECT_EQ(absl::StrCat(copies), wanted);
    }
    double tolerance = 0;
    if (!absl::SimpleAtod(GetParam().Field("tolerance: "), &tolerance)) {
      tolerance = 1e-5;
    }
    EXPECT_EQ(CheckResults(run->results, expected_, tolerance),
              absl::OkStatus());
    return run->counters.launches;
  }

 private:
  std::unique_ptr<HloModule> module_;
  std::vector<Literal> arguments_;
  Literal expected_;
};

TEST_P(ModuleTest, AgreesWithTheInterpreter) {
  if (GetParam().is_scaled_down()) {
    for (std::string_view target : {"sm_90a", "gfx942"})
      Check(target, std::nullopt);
    return;
  }
  uint32_t seed = 0;
  for (std::string_view target : {"sm_90a", "gfx942"}) {
    const uint64_t launches = Check(target, std::nullopt);
    if (const auto wanted = GetParam().Field("launches: "); !wanted.empty()) {
      EXPECT_EQ(absl::StrCat(launches), wanted) << target;
    }
    Check(target, ++seed);
  }
  // The other targets take turns.
  constexpr std::string_view kOthers[] = {
      "sm_80", "sm_89", "sm_100", "sm_120", "gfx90a", "gfx950", "gfx1100"};
  Check(kOthers[GetParam().text.size() % std::size(kOthers)], ++seed);
}

INSTANTIATE_TEST_SUITE_P(All, ModuleTest, testing::ValuesIn(ReadCases()),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace xla
