#include "io/delimited/pieces.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "io/delimited/vectors.hpp"

namespace ridgeback::io {
namespace {

/// Fletcher's sums over 64-bit words, which take a fiftieth of the time of parsing them.
std::uint64_t checksum_of(std::string_view text) {
  return with_vectors([&](auto /*vectors*/) {
    using Words [[gnu::vector_size(32)]] = std::uint64_t;
    Words words{}, sums{}, sums_of_sums{};
    for (; text.size() >= sizeof(Words); text.remove_prefix(sizeof(Words))) {
      std::memcpy(&words, text.data(), sizeof(Words));
      sums += words;
      sums_of_sums += sums;
    }
    std::uint64_t hash = std::hash<std::string_view>()(text);
    for (int lane = 0; lane < 4; ++lane) {
      hash = (hash * 1'000'003 + sums[lane]) * 1'000'003 + sums_of_sums[lane];
    }
    return hash;
  });
}

}  // namespace

std::size_t piece_bytes(const TextLayout& layout) {
  return std::clamp<std::size_t>(16 * layout.row_bytes, 256 << 10,
                                 std::max<std::size_t>(1 << 20, layout.row_bytes));
}

Extent Extent::of(const Piece& piece, std::size_t from, std::size_t offset) {
  const std::string_view text = piece.text.text().substr(from, piece.text.end() - from);
  return {{offset, piece.first_line}, text.size(), checksum_of(text), piece.is_last};
}

void Extent::restore(Piece& piece, const Dialect& dialect, const File& file) const {
  file.require_unchanged();
  ScannedText& text = piece.text;
  if (text.text().size() < size) text.end_last_line();
  if (text.text().size() != size || checksum_of(text.text()) != checksum) file.fail_changed();
  text.end_last_line();
  text.scan(0, size, dialect);
  piece.first_line = start.line;
  piece.is_last = is_last;
}

}  // namespace ridgeback::io
