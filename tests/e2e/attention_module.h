// Attention in plain HLO, in many of its spellings.
#ifndef TESTS_E2E_ATTENTION_MODULE_H_
#define TESTS_E2E_ATTENTION_MODULE_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace xla {

struct Attention {
  enum class Mask : uint8_t {
    kNone,
    kCausal,
    kWindow,    // Causal, and at most 100 keys back.
    kLengths,   // Each head has a loaded number of keys, perhaps none.
    kSegments,  // Causal, within runs of 150 positions.
    kLoaded,
  };
  enum class Form : uint8_t {
    kDivideFirst,
    kDivideLast,
    kLogSumExp,     // Subtracts that, and returns it too.
    kGuarded,       // Gives masked weights the value zero outright.
    kGradient,      // Returns the gradients of q, k and v.
    kWideGradient,  // The same, with dP rounded and dS in f32.
  };

  std::string Text() const;

  int heads = 2;
  int queries = 160;
  int keys = 200;
  int depth = 32;
  int columns = 32;
  std::string_view type = "bf16";
  Mask mask = Mask::kCausal;
  std::string_view fill = "-1e30";
  // The position of the first query. Below zero, some rows have no key.
  int first_query = 0;
  Form form = Form::kDivideFirst;
  bool is_capped = false;  // A tanh on the scores, and a bias by distance.
  int page = 0;            // If set, keys and values come from 16 such pages.
};

}  // namespace xla

#endif  // TESTS_E2E_ATTENTION_MODULE_H_
