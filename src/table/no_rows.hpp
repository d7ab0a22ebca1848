#pragma once

#include "ridgeback/array.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::table {

/// A table has no row that can be used. That ends a fit, but one part of many may well be so.
struct NoRows : InvalidInput {
  struct Dropped {
    Index without_target = 0;
    Index incomplete = 0;
  };

  template <class... Parts>
  explicit NoRows(Dropped dropped, const Parts&... parts)
      : InvalidInput(parts...), dropped(dropped) {}

  Dropped dropped;
};

}  // namespace ridgeback::table
