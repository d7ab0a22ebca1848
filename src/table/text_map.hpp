#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string>
#include <string_view>

namespace ridgeback::table {

struct TextHash : boost::hash<std::string_view> {
  using is_transparent = void;            // NOLINT(readability-identifier-naming)
  using is_avalanching = std::true_type;  // NOLINT(readability-identifier-naming)
};

/// From text to its cell. It can be searched with a view.
using TextMap = boost::unordered_flat_map<std::string, double, TextHash, std::equal_to<>>;

}  // namespace ridgeback::table
