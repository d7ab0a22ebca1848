#pragma once

#include "ridgeback/summary.hpp"
#include "store/safetensors.hpp"

namespace ridgeback::store {

constexpr Format summary_format{"ridgeback-summary", 2};

/// The archive owns its tensors, which are vectors of doubles.
[[nodiscard]] Archive archive_of(const Summary& summary, const Execution& execution = {});
/// Throws Damaged for anything that archive_of would not have given.
[[nodiscard]] Summary summary_in(const Archive& archive);

[[noreturn]] void refuse_summary(const std::filesystem::path& file, const Damaged& fault);

}  // namespace ridgeback::store
