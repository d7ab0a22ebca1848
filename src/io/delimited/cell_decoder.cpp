#include "io/delimited/cell_decoder.hpp"

#include <cmath>

#include "io/delimited/decimal.hpp"
#include "io/delimited/number.hpp"

namespace ridgeback::io {
namespace {

using table::Index;

bool is_in_quotes(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

std::string_view inside(std::string_view cell) { return {cell.data() + 1, cell.size() - 2}; }

template <class Vectors>
bool has_quote(std::string_view text) {
  if (text.size() >= 64) return text.find('"') != std::string_view::npos;
  return Vectors::equal(text.begin(), '"') << (64 - text.size()) != 0;
}

// Rare work stays out of line, and so out of the way of the loop over cells.
[[gnu::noinline]] double read_any_number(std::string_view text, char mark) {
  double value = 0;
  return scan_number(text.begin(), text.end(), value, mark) == text.end() ? value
                                                                          : table::missing_cell;
}

[[gnu::noinline]] double keep_unquoted(std::string_view cell, const Dialect& dialect,
                                       table::Batch& batch) {
  return batch.keep(unquote(cell, dialect).text);
}

}  // namespace

void CellDecoder::decode(const ScannedText& text, Rows rows, table::Batch& batch) {
  with_vectors([&]<class Vectors>(Vectors) {
    Index row = 0;
    if constexpr (Vectors::reads_four) {
      for (; row + 4 <= batch.rows(); row += 4) decode_four_rows<Vectors>(text, rows, row, batch);
    }
    for (; row < batch.rows(); ++row) {
      double* value = batch.row(row);
      for (const auto& [column, as_text] : columns_) {
        *value++ = decode_cell<Vectors>(text.cell(*rows[row], column), as_text, batch);
      }
    }
  });
}

// The cells of one column are alike, so four of them can take the same steps at once.
template <class Vectors>
void CellDecoder::decode_four_rows(const ScannedText& text, Rows rows, Index first,
                                   table::Batch& batch) {
  const char* const start = text.text().data();
  const char mark = mark_;
  Four<const std::uint32_t*> ends;
  for (int i = 0; i < 4; ++i) ends[i] = text.cell_ends(*rows[first + i]);
  const Index stride = batch.stride();
  double* out = batch.row(first);
  Habit* habit = habits_.data();
  for (const auto& [column, as_text] : columns_) {
    const auto cell = [&](int i) -> std::string_view {
      const std::uint32_t begin = column == 0 ? rows[first + i]->begin : ends[i][column - 1] + 1;
      return {start + begin, ends[i][column] - begin};
    };
    const auto bare = [&](int i) {
      std::string_view whole = cell(i);
      return is_in_quotes(whole) ? inside(whole) : trimmed(whole);
    };
    Four<double> values;
    if (*habit == Habit::short_number
            ? Vectors::read_four({cell(0), cell(1), cell(2), cell(3)}, mark, values)
            : *habit == Habit::wrapped_short_number &&
                  Vectors::read_four({bare(0), bare(1), bare(2), bare(3)}, mark, values)) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) out[i * stride] = values[i];
    } else {
      for (int i = 0; i < 4; ++i) out[i * stride] = decode_cell<Vectors>(cell(i), as_text, batch);
      *habit = Habit::other;
      if (!table::is_text(out[3 * stride]) && !as_text && bare(3).size() <= 16) {
        *habit =
            bare(3).size() == cell(3).size() ? Habit::short_number : Habit::wrapped_short_number;
      }
    }
    ++out;
    ++habit;
  }
}

template <class Vectors>
double CellDecoder::decode_cell(std::string_view cell, bool as_text, table::Batch& batch) const {
  std::string_view bare = trimmed(cell);
  const bool is_quoted = is_in_quotes(bare);
  if (is_quoted) bare = trimmed(inside(bare));
  if (bare.empty()) return table::missing_cell;
  if (!as_text && bare[0] >= '+' && bare[0] <= '9') {
    double value = 0;
    if (read_decimal<Vectors>(bare, mark_, value)) return value;
    if (const double any = read_any_number(bare, mark_); !std::isnan(any)) return any;
  }
  if (is_quoted && has_quote<Vectors>(bare)) return keep_unquoted(cell, dialect_, batch);
  return batch.borrow(bare);
}

}  // namespace ridgeback::io
