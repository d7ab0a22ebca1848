#pragma once

// A formula's terms and record in a model's file.

#include "store/safetensors.hpp"
#include "table/encoding.hpp"

namespace ridgeback::store {

void add_formula(const table::Encoding& encoding, Archive& archive);
/// Sets the terms and the record of an encoding that has its schema. Throws Damaged.
void read_formula(const Archive& archive, table::Encoding& encoding);

}  // namespace ridgeback::store
