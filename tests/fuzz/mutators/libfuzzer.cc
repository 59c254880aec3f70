// libFuzzer's entry points. TAILRACE_FUZZ_TARGET names the target.
#include <cstdlib>
#include <cstring>

#include "fuzz/mutators/graphs.h"
#include "fuzz/mutators/messages.h"
#include "fuzz/targets/graphs.h"
#include "fuzz/targets/targets.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace tailrace::fuzz {
namespace {

constexpr int kMostTries = 4;

const Target& ChosenTarget() {
  const char* name = std::getenv("TAILRACE_FUZZ_TARGET");
  static const Target& target = GetTarget(name ? name : "");
  return target;
}

std::string_view AsText(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::string Mutate(Form form, std::string_view input, Random& random) {
  if (form == Form::kMessage) return MutateMessage(input, random);
  return (form == Form::kCalls ? MutateCalls : MutateGraph)(BinaryGraph(input), random);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Run(ChosenTarget(), AsText(data, size));
  return 0;
}

extern "C" [[gnu::visibility("default")]] size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                                                         size_t max_size,
                                                                         unsigned seed) {
  const Form form = ChosenTarget().form;
  Random random(seed);
  const bool keeps_form = form == Form::kCalls || (form != Form::kBytes && !random.OneIn(16));
  for (int i = 0; keeps_form && i < kMostTries; ++i) {
    std::string result;
    const bool is_made = Attempt([&] { result = Mutate(form, AsText(data, size), random); });
    if (is_made && !result.empty() && result.size() <= max_size) {
      std::memcpy(data, result.data(), result.size());
      return result.size();
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

}  // namespace tailrace::fuzz
