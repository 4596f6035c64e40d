#include "xla/tuning/lone_fusion.h"

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/text/printer.h"
#include "xla/tiling/fusion_view.h"

namespace xla {
namespace {

using Copies = absl::flat_hash_map<const HloComputation*, HloComputation*>;

// Prints a copy in which everything is named by its position.
std::string PlainText(const HloComputation& original, HloModule& scratch,
                      Copies& copies) {
  HloComputation* copy =
      scratch.AddNamedComputation(absl::StrCat("c", copies.size()));
  copies[&original] = copy;
  absl::flat_hash_map<const HloInstruction*, HloInstruction*> copy_of;
  const auto all_copies = [&](absl::Span<HloInstruction* const> instructions) {
    std::vector<HloInstruction*> found;
    for (const HloInstruction* hlo : instructions)
      found.push_back(copy_of[hlo]);
    return found;
  };
  std::string text;
  for (const HloInstruction* hlo : original.PostOrder()) {
    HloInstruction* plain = copy->AddNamedInstruction(
        absl::StrCat("x", copy_of.size()), hlo->opcode(),
        hlo->shape().WithoutLayout(), all_copies(hlo->operands()));
    for (const auto& [attribute, value] : hlo->attributes()) {
      if (!IsAnnotation(attribute)) plain->Set(attribute, value);
    }
    const std::vector<HloComputation*> callees = hlo->called_computations();
    for (int64_t i = 0; i < std::ssize(callees); ++i) {
      plain->set_called_computation(i, copies.at(callees[i]));
    }
    copy_of[hlo] = plain;
    absl::StrAppend(&text, hlo->is_root() ? "ROOT " : "",
                    PrintHloInstruction(*plain), "\n");
  }
  return text;
}

}  // namespace

std::string FusionDigest(const HloInstruction& fusion) {
  HloModule scratch("scratch");
  Copies copies;
  llvm::SHA256 hash;
  for (const HloComputation* computation :
       CalleesFirst({fusion.fused_computation()})) {
    hash.update(PlainText(*computation, scratch, copies) + "\n");
  }
  return llvm::toHex(hash.final(), /*LowerCase=*/true).substr(0, kDigestDigits);
}

std::unique_ptr<HloModule> ExtractFusion(const HloInstruction& fusion) {
  auto module = std::make_unique<HloModule>(fusion.name());
  HloComputation* body = module->CloneComputation(*fusion.fused_computation());
  HloComputation* entry = module->AddComputation("main");
  module->set_entry(entry);
  std::vector<HloInstruction*> operands;
  for (const HloInstruction* parameter : body->parameters()) {
    operands.push_back(entry->AddParameter(parameter->shape()));
  }
  HloInstruction* root = MakeFusion(entry, operands, body, FusionKind::kCustom);
  root->Rename(fusion.name());
  root->CopyOriginFrom(fusion);
  root->set_backend_config(fusion.backend_config());
  entry->set_root(root);

  const std::vector<const HloInstruction*> results =
      FusionView::Of(*body).roots;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    if (!UpdatesInPlace(*results[i])) continue;
    OutputAlias& alias =
        module->mutable_header().input_output_alias.emplace_back();
    if (results[i] != body->root()) alias.output_index = {i};
    alias.operand_number = results[i]->operand(0)->parameter_number();
  }
  return module;
}

}  // namespace xla
