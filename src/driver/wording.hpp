#pragma once

// The library words its messages with the command's flags. Other callers get them with keywords.

#include "ridgeback/error.hpp"
#include "ridgeback/spec.hpp"

namespace ridgeback::driver {

[[nodiscard]] inline std::vector<std::string> worded(const Caller& caller,
                                                     std::vector<std::string> messages) {
  for (std::string& message : messages) {
    if (!caller.names_flags) message = with_keywords(message);
  }
  return messages;
}

/// Does the work, and words for the caller the InvalidInput that it may throw.
template <class Work>
auto on_behalf_of(const Caller& caller, const Work& work) try {
  return work();
} catch (const InvalidInput& fault) {
  if (caller.names_flags) throw;
  throw InvalidInput(with_keywords(fault.what()));
}

}  // namespace ridgeback::driver
