#include "xla/fusion/loop_to_scan.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "xla/base/math.h"
#include "xla/fusion/group.h"
#include "xla/fusion/loop_windows.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/fusion/scan_chunks.h"
#include "xla/hlo/module.h"
#include "xla/tiling/fusion_view.h"

namespace xla {
namespace {

using Sizes = std::vector<int64_t>;

Sizes DimensionsOf(const HloInstruction* hlo) {
  return {hlo->shape().dimensions().begin(), hlo->shape().dimensions().end()};
}

// Moves dimension `from` to `to`.
HloInstruction* MoveDimension(HloInstruction* array, int64_t from, int64_t to) {
  if (from == to) return array;
  Sizes order(array->shape().rank());
  absl::c_iota(order, 0);
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return MakeTranspose(array, order);
}

class ScanWriter {
 public:
  ScanWriter(HloInstruction& loop, int64_t trips)
      : loop_(loop),
        outer_(loop.parent()),
        body_(*loop.while_body()),
        function_(outer_->parent()->AddComputation("step")),
        trips_(trips),
        windows_(loop, trips) {}

  std::optional<LoopAsScan> Write() && {
    const int64_t count = loop_.shape().tuple_size();
    std::vector<std::optional<Output>> outputs(count);
    for (int64_t i = 0; i < count; ++i) outputs[i] = OutputAt(i);
    const auto first = absl::c_find_if(
        outputs, [](const auto& output) { return output.has_value(); });
    is_reverse_ = first != outputs.end() && (*first)->window.step < 0;

    // The scan needs an input, whatever the body reads.
    position_ =
        AddInput(MakeIota(outer_, Shape(PrimitiveType::kS32, {trips_}), 0));
    Arrays returned, results(count);
    Sizes numbers(count, -1);
    for (int64_t i = 0; i < count; ++i) {
      if (!IsUsed(loop_, i)) continue;
      if (const auto counter = windows_.CounterAt(i)) {
        results[i] = Integer(outer_, InitialValue(i), counter->At(trips_));
      } else if (IsUnchanged(loop_, i)) {
        results[i] = InitialValue(i);
      } else if (outputs[i]) {
        numbers[i] = std::ssize(returned);
        Arrays parts;
        for (const auto& [window, update] : outputs[i]->writes) {
          parts.push_back(MakeReshape(Inside(update), window.sizes));
        }
        returned.push_back(
            parts.size() == 1
                ? parts[0]
                : MakeConcatenate(parts, outputs[i]->window.dimension));
      } else {
        CarryOf(i);
      }
    }
    std::vector<Shape> shapes;
    for (const HloInstruction* slice : returned) {
      Sizes sizes = DimensionsOf(slice);
      sizes.insert(sizes.begin(), trips_);
      shapes.emplace_back(slice->shape().element_type(), sizes);
    }
    // The list grows as the next values read more of the state.
    for (size_t i = 0; i < carries_.size(); ++i) {
      const Carry carry = carries_[i];
      if (carry.element >= 0) numbers[carry.element] = std::ssize(returned);
      returned.push_back(carry.element < 0
                             ? carry.parameter
                             : Inside(body_.root()->operand(carry.element)));
      shapes.push_back(carry.parameter->shape());
    }
    HloInstruction* scan =
        InChunksIfNeeded(AddScan(returned, Shape::Tuple(shapes)));
    for (int64_t i = 0; i < count; ++i) {
      if (numbers[i] < 0 || !IsUsed(loop_, i)) continue;
      results[i] = MakeGetTupleElement(scan, numbers[i]);
      if (!outputs[i]) continue;
      results[i] =
          Place(MakeReshape(results[i], shapes[numbers[i]].dimensions()),
                outputs[i]->window, i);
    }
    if (scan->users().empty()) return std::nullopt;
    return LoopAsScan{scan, std::move(feeders_), std::move(results)};
  }

 private:
  // Updates that lie end to end, and together are as wide as their step.
  struct Output {
    MovingWindow window;
    std::vector<std::pair<MovingWindow, HloInstruction*>> writes;
  };

  struct Carry {
    HloInstruction* parameter;
    HloInstruction* initial;
    int64_t element;  // Of the loop's state, or -1 if it never changes.
  };

  static HloInstruction* Integer(HloComputation* computation,
                                 const HloInstruction* like, int64_t value) {
    return MakeConstant(computation, Literal::IntegerScalar(
                                         like->shape().element_type(), value));
  }

  HloInstruction* InitialValue(int64_t element) const {
    return loop_.operand(0)->operand(element);
  }

  // Set if the body only writes to this element, one window after another.
  std::optional<Output> OutputAt(int64_t element) const {
    std::vector<std::pair<MovingWindow, HloInstruction*>> writes;
    const HloInstruction* user = body_.root();
    const HloInstruction* array = user->operand(element);
    for (;; user = array, array = array->operand(0)) {
      if (array->user_count() != 1 ||
          absl::c_count(user->operands(), array) != 1) {
        return std::nullopt;
      }
      if (!UpdatesInPlace(*array)) break;
      const std::optional<MovingWindow> window = windows_.WindowOf(*array);
      if (!window) return std::nullopt;
      writes.emplace_back(
          *window,
          array->operand(array->opcode() == HloOpcode::kScatter ? 2 : 1));
    }
    auto reads_it = [&](const HloInstruction* hlo) {
      return StateElementOf(*hlo) == element;
    };
    if (writes.empty() || !reads_it(array) ||
        absl::c_count_if(body_.parameter(0)->users(), reads_it) > 1) {
      return std::nullopt;
    }
    absl::c_stable_sort(writes, [](const auto& a, const auto& b) {
      return a.first.starts < b.first.starts;
    });
    Output output = {.window = writes[0].first, .writes = writes};
    const int64_t along = output.window.dimension;
    Sizes next = output.window.starts;
    for (const auto& [window, update] : writes) {
      Sizes sizes = output.window.sizes;
      sizes[along] = window.sizes[along];
      if (window.dimension != along || window.step != output.window.step ||
          window.starts != next || window.sizes != sizes) {
        return std::nullopt;
      }
      next[along] += sizes[along];
    }
    if (next[along] - output.window.starts[along] !=
        std::abs(output.window.step)) {
      return std::nullopt;
    }
    return output;
  }

  // Turns an array with one slice for each step to the window's direction.
  HloInstruction* Orient(HloInstruction* steps,
                         const MovingWindow& window) const {
    return (window.step < 0) == is_reverse_ ? steps : MakeReverse(steps, {0});
  }

  // Puts a stacked output where the loop would have written it.
  HloInstruction* Place(HloInstruction* steps, const MovingWindow& window,
                        int64_t element) const {
    Sizes sizes = DimensionsOf(steps);
    sizes.erase(sizes.begin());
    sizes[window.dimension] *= trips_;
    HloInstruction* written = MakeReshape(
        MoveDimension(Orient(steps, window), 0, window.dimension), sizes);
    if (sizes == DimensionsOf(InitialValue(element))) return written;
    Arrays starts;
    for (int64_t start : window.starts) {
      starts.push_back(MakeConstant(
          outer_, Literal::IntegerScalar(PrimitiveType::kS64, start)));
    }
    return MakeDynamicUpdateSlice(InitialValue(element), written, starts);
  }

  HloInstruction* AddInput(HloInstruction* steps) {
    const Shape& shape = steps->shape();
    inputs_.push_back(steps);
    return slices_.emplace_back(function_->AddParameter(
        Shape(shape.element_type(), shape.dimensions().subspan(1))));
  }

  // Null unless `hlo` reads an unchanging array one window after another.
  HloInstruction* AsInput(const HloInstruction& hlo) {
    if (hlo.opcode() != HloOpcode::kDynamicSlice ||
        !windows_.IsInvariant(*hlo.operand(0))) {
      return nullptr;
    }
    const std::optional<MovingWindow> window = windows_.WindowOf(hlo);
    if (!window) return nullptr;
    const int64_t along = window->dimension, step = std::abs(window->step);
    Sizes sizes = DimensionsOf(&hlo), limits, strides(sizes.size(), 1);
    if (sizes[along] != step && sizes[along] != 1) return nullptr;
    for (size_t i = 0; i < sizes.size(); ++i) {
      limits.push_back(window->starts[i] + sizes[i]);
    }
    limits[along] += (trips_ - 1) * step;
    strides[along] = step / sizes[along];
    sizes.insert(sizes.begin() + along, trips_);

    HloInstruction* array = Outside(hlo.operand(0));
    HloInstruction* steps = array;
    if (Product(sizes) != array->shape().element_count()) {
      steps = MakeSlice(array, window->starts, limits, strides);
    }
    steps = Orient(MoveDimension(MakeReshape(steps, sizes), along, 0), *window);
    for (HloInstruction* made = steps; made != array; made = made->operand(0)) {
      feeders_.push_back(made);
    }
    return AddInput(steps);
  }

  HloInstruction* AddCarry(HloInstruction* initial, int64_t element) {
    carries_.push_back(
        {function_->AddParameter(initial->shape()), initial, element});
    return carries_.back().parameter;
  }

  HloInstruction* CarryOf(int64_t element) {
    for (const Carry& carry : carries_) {
      if (carry.element == element) return carry.parameter;
    }
    return AddCarry(InitialValue(element), element);
  }

  // A counter, from the place of the step in the scan's arrays.
  HloInstruction* Counter(Progression values, PrimitiveType type) {
    if (is_reverse_) values = {values.At(trips_ - 1), -values.step};
    HloInstruction* scaled =
        MakeBinary(HloOpcode::kMultiply, position_,
                   Integer(function_, position_, values.step));
    return MakeConvert(MakeBinary(HloOpcode::kAdd, scaled,
                                  Integer(function_, position_, values.first)),
                       type);
  }

  // An invariant value of the body, computed once before the loop.
  HloInstruction* Outside(const HloInstruction* hlo) {
    if (StateElementOf(*hlo) >= 0) return InitialValue(hlo->tuple_index());
    if (!outside_.contains(hlo)) {
      const Arrays operands =
          Each(hlo->operands(), [&](auto* x) { return Outside(x); });
      outside_[hlo] = outer_->AddClone(*hlo, operands);
    }
    return outside_[hlo];
  }

  // A value of the body, in the scan's function.
  HloInstruction* Inside(const HloInstruction* hlo) {
    if (!inside_.contains(hlo)) {
      HloInstruction* made = Translate(*hlo);
      inside_[hlo] = made;
    }
    return inside_[hlo];
  }

  HloInstruction* Translate(const HloInstruction& hlo) {
    if (windows_.IsInvariant(hlo) && !IsAlwaysFused(hlo)) {
      return AddCarry(Outside(&hlo), -1);
    }
    if (const int64_t element = StateElementOf(hlo); element >= 0) {
      const std::optional<Progression> counter = windows_.CounterAt(element);
      return counter ? Counter(*counter, hlo.shape().element_type())
                     : CarryOf(element);
    }
    if (HloInstruction* slice = AsInput(hlo)) return slice;
    return function_->AddClone(
        hlo, Each(hlo.operands(), [&](auto* x) { return Inside(x); }));
  }

  HloInstruction* AddScan(const Arrays& returned, const Shape& shape) {
    Arrays operands = inputs_, parameters = slices_;
    for (const Carry& carry : carries_) {
      operands.push_back(carry.initial);
      parameters.push_back(carry.parameter);
    }
    function_->set_parameters(parameters);
    function_->set_root(MakeTuple(function_, returned));
    HloInstruction* scan =
        outer_->AddInstruction(HloOpcode::kScan, shape, operands);
    scan->CopyOriginFrom(loop_);
    scan->set_dimensions({0});
    scan->Set(Attribute::kNumCarries, std::ssize(carries_));
    scan->SetComputation(Attribute::kToApply, function_);
    if (is_reverse_) scan->Set(Attribute::kIsReverse, true);
    return scan;
  }

  HloInstruction& loop_;
  HloComputation* const outer_;
  const HloComputation& body_;
  HloComputation* const function_;
  const int64_t trips_;
  const LoopWindows windows_;
  bool is_reverse_ = false;
  HloInstruction* position_ = nullptr;
  Arrays inputs_, slices_, feeders_;
  std::vector<Carry> carries_;
  absl::flat_hash_map<const HloInstruction*, HloInstruction*> outside_, inside_;
};

}  // namespace

std::optional<LoopAsScan> AddScanFor(HloInstruction& loop, int64_t trips) {
  if (trips < 2 || trips > MaxInteger(PrimitiveType::kS32)) return std::nullopt;
  return ScanWriter(loop, trips).Write();
}

}  // namespace xla
