#pragma once

// A table's encoding in a model file.

#include "store/safetensors.hpp"
#include "table/encoding.hpp"

namespace ridgeback::store {

void add_schema(const table::Schema& schema, Archive& archive);
void add_encoding(const table::Encoding& encoding, Archive& archive);

/// These two throw Damaged. The encoding is null if the archive has none.
[[nodiscard]] table::Schema schema_in(const Archive& archive);
[[nodiscard]] std::shared_ptr<const table::Encoding> encoding_in(const Archive& archive);

}  // namespace ridgeback::store
