#pragma once

// Which options go together. Every refusal that needs no row is made here.

#include "ridgeback/spec.hpp"

namespace ridgeback::driver {

enum class DataKind { files, frame, summary };

/// An option that stands for something asked of a finished fit, and what to call that in a refusal.
struct LaterRequest {
  std::string_view flag, words;
};

/// Each throws InvalidInput for a value out of range, and for options that do not go together.
void check_fit(Spec spec, DataKind data, LaterRequest later = {});
void check_summarize(Spec spec, DataKind data);
void check_predict(Query query, DataKind data);
void check_score(Query query, DataKind data);

}  // namespace ridgeback::driver
