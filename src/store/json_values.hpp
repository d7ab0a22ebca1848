#pragma once

// Values from the JSON in a saved file's metadata. Each throws Damaged, saying `what` it was.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "store/safetensors.hpp"

namespace ridgeback::store {

using Json = nlohmann::json;

/// The enumerator whose position among the names has this one.
template <class Enumeration>
Enumeration named(const auto& names, const std::string& name, const char* what) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw Damaged(what, " is of an unknown kind");
  return static_cast<Enumeration>(found - names.begin());
}

/// A whole number below `limit`. By default, counts stay exact in a double.
inline Index count_in(const Json& value, const char* what, Index limit = Index{1} << 53) {
  if (!value.is_number_unsigned() || std::cmp_greater_equal(value.get<std::uint64_t>(), limit))
    throw Damaged(what, " is not a whole number in range");
  return value;
}

}  // namespace ridgeback::store
