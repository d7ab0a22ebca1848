#include "table/arrow/arrow_vectors.hpp"

namespace ridgeback::table {
namespace {

constexpr std::string_view fixed_format = "+w:";  // Followed by the length.

}  // namespace

bool ArrowVectors::suits(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  const bool is_fixed = format.starts_with(fixed_format);
  if (!is_fixed && format != "+l" && format != "+L" && !format.starts_with("+v")) return false;
  const ArrowSchema& numbers = *schema.children[0];
  const std::string_view kind = numbers.format, kinds = is_fixed ? "efgcCsSiIlL" : "efg";
  return kind.size() == 1 && kinds.find(kind) != std::string_view::npos &&
         ArrowColumn(numbers).type() != Heading::Type::category;
}

ArrowVectors::ArrowVectors(const ArrowSchema& schema) : numbers_(*schema.children[0]) {
  const std::string_view format = schema.format;
  if (format.starts_with(fixed_format)) {
    std::from_chars(format.data() + fixed_format.size(), format.data() + format.size(),
                    fixed_length_);
  } else {
    offset_bytes_ = format.ends_with('L') ? 8 : 4;
    is_view_ = format.starts_with("+v");
  }
}

Index ArrowVectors::entry(const ArrowArray& lists, int buffer, Index row) const {
  const Index at = lists.offset + row;
  return offset_bytes_ == 8 ? load<std::int64_t>(lists.buffers[buffer], at)
                            : load<std::int32_t>(lists.buffers[buffer], at);
}

Index ArrowVectors::start(const ArrowArray& lists, Index row) const {
  return offset_bytes_ == 0 ? (lists.offset + row) * fixed_length_ : entry(lists, 1, row);
}

Index ArrowVectors::length(const ArrowArray& lists, Index row) const {
  const void* validity = validity_of(lists);
  if (validity != nullptr && !bit_at(validity, lists.offset + row)) return 0;
  return is_view_ ? entry(lists, 2, row) : start(lists, row + 1) - start(lists, row);
}

void ArrowVectors::write(const ArrowArray& lists, Index row, double* cells, Batch& batch) {
  numbers_.write(*lists.children[0], start(lists, row), length(lists, row), {cells, 1, batch});
}

}  // namespace ridgeback::table
