#pragma once

// What a reader of tables delivers. It finds the cells and reads plain numbers; what any other text
// means is decided above it, once for every format.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ridgeback::table {

using Index = std::ptrdiff_t;

/// Past these, a table is refused at once.
constexpr Index most_columns = 2'000'000;
constexpr Index longest_cell = Index{16} << 20;  ///< In bytes.
constexpr Index most_levels = 1'000'000;

// A cell is a double: a finite number, or a NaN whose bits say what else it is.
constexpr double missing_cell = std::numeric_limits<double>::quiet_NaN();
constexpr std::uint64_t text_tag = 0x7FFCULL << 48, date_tag = 0x7FFEULL << 48;
constexpr std::uint64_t payload_bits = (1ULL << 49) - 1;
constexpr std::int64_t date_bias = 1LL << 48;  ///< ±8,900 years in milliseconds.

constexpr double text_cell(Index number) { return std::bit_cast<double>(text_tag | number); }
/// `milliseconds` since 1970 in UTC, of a size below date_bias.
constexpr double date_cell(std::int64_t milliseconds) {
  return std::bit_cast<double>(date_tag | (milliseconds + date_bias));
}
constexpr bool is_text(double cell) {
  return (std::bit_cast<std::uint64_t>(cell) & ~payload_bits) == text_tag;
}
constexpr bool is_date(double cell) {
  return (std::bit_cast<std::uint64_t>(cell) & ~payload_bits) == date_tag;
}
constexpr Index text_number(double cell) {
  return static_cast<Index>(std::bit_cast<std::uint64_t>(cell) & payload_bits);
}
constexpr std::int64_t milliseconds_of(double cell) { return text_number(cell) - date_bias; }

/// Where a row is: its line in a text file or else its row, from 1, and which of several files.
struct Place {
  Index line = 0;
  Index file = 0;

  bool operator<(const Place& other) const { return as_cell() < other.as_cell(); }
  [[nodiscard]] double as_cell() const { return static_cast<double>(file << 36 | line); }
  static Place of_cell(double cell) {
    const auto bits = static_cast<Index>(cell);
    return {bits & ((Index{1} << 36) - 1), bits >> 36};
  }
};

struct Heading {
  /// What the format says of the column. Delimited text and spreadsheets say nothing.
  enum class Type { unknown, number, single_precision, text, category, date };
  std::string name;  ///< Distinct from the others, not empty, and UTF-8.
  Type type = Type::unknown;
  bool is_row_names = false;  ///< As R and pandas write them: first, under no name.
};

/// A column to read, by its position among the headings.
struct Wanted {
  Index column = 0;
  /// Deliver a number as the text that was written, where there is such text or it is an integer.
  bool as_text = false;
};

/// Borrowed rows of cells, each followed by its place.
struct Cells {
  double* data = nullptr;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] Index stride() const { return columns + 1; }
  [[nodiscard]] double* row(Index at) const { return data + at * stride(); }
  [[nodiscard]] Place place(Index at) const { return Place::of_cell(row(at)[columns]); }
};

/// A value in a sparse format, of the feature that has this index there.
struct Entry {
  std::int64_t index;
  double value;
};

/// Consecutive rows of the wanted columns, in the order asked for. Reusing it reuses its memory.
class Batch {
 public:
  /// Room for this many rows, each of which then has to be written and placed.
  void start(Index rows, Index columns) {
    rows_ = rows;
    columns_ = columns;
    if (std::ssize(cells_) < rows * stride()) cells_.resize(rows * stride());
    texts_.clear();
    copies_.clear();
  }
  void shorten(Index rows) { rows_ = rows; }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  /// Each row ends with its place.
  [[nodiscard]] Index stride() const { return columns_ + 1; }
  [[nodiscard]] double* row(Index row) { return cells_.data() + row * stride(); }
  [[nodiscard]] const double* row(Index row) const { return cells_.data() + row * stride(); }
  void set_place(Index at, Place place) { row(at)[columns_] = place.as_cell(); }
  [[nodiscard]] Place place(Index at) const { return Place::of_cell(row(at)[columns_]); }
  [[nodiscard]] Cells cells() { return {cells_.data(), rows_, columns_}; }
  [[nodiscard]] Index texts() const { return std::ssize(texts_); }

  /// The cell for UTF-8 text without its quotes, which stays where it is until the reader moves on.
  /// An empty cell or a null is missing_cell; an infinity is the text "inf" or "-inf".
  [[nodiscard]] double borrow(std::string_view text) {
    texts_.push_back(text);
    return text_cell(std::ssize(texts_) - 1);
  }
  [[nodiscard]] double keep(std::string text) {
    return borrow(copies_.emplace_back(std::move(text)));
  }
  [[nodiscard]] std::string_view text(double cell) const { return texts_[text_number(cell)]; }

  /// If the source has_entries(): all of a row's, whatever is wanted. They are borrowed like text.
  [[nodiscard]] std::span<const Entry> entries(Index row) const {
    return {entries_ + entry_starts_[row], entries_ + entry_starts_[row + 1]};
  }
  void set_entries(const Entry* entries, const Index* starts) {
    entries_ = entries;
    entry_starts_ = starts;
  }

 private:
  const Entry* entries_ = nullptr;
  const Index* entry_starts_ = nullptr;
  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<double> cells_;
  std::vector<std::string_view> texts_;
  std::deque<std::string> copies_;
};

/// One thread's access to a table, piece by piece. A piece's cells and text take about a megabyte,
/// and the pieces do not depend on the number of threads.
class Reader {
 public:
  virtual ~Reader() = default;
  /// Takes the next piece that no reader has had; false if none is left. The readers take turns at
  /// this, so it leaves all that it can to decode().
  virtual bool claim() = 0;
  /// Takes the piece that was claimed as number `piece`, from 0, once all have been claimed. The
  /// readers do this at the same time, each mostly moving forward. Only if the source can_reread().
  /// Throws FileError if the file has changed.
  virtual void seek(Index piece) = 0;
  /// The piece's rows; there may be none. A row whose cells are all empty is among them, and a
  /// blank line is not. Throws InvalidInput, by line and column, for the first that is malformed.
  virtual void decode(Batch& batch) = 0;
};

/// An open table whose headings are known.
class Source {
 public:
  virtual ~Source() = default;

  /// For messages, as in "houses.csv".
  [[nodiscard]] virtual std::string name() const = 0;
  /// As in "houses.csv, line 1207".
  [[nodiscard]] virtual std::string describe(Place place) const = 0;
  [[nodiscard]] virtual const std::vector<Heading>& headings() const = 0;
  /// If not, the names are "column1" and so on.
  [[nodiscard]] virtual bool has_names() const { return true; }
  /// Why a name may be absent, and what to do; empty if the format suggests no cause.
  [[nodiscard]] virtual std::string advice_on_names() const { return {}; }
  /// What the user should know of how it is read, a sentence each.
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
  /// '.' or ',' if the user or the file's start settles it. Text such as "1,234" then has one
  /// reading. Otherwise the reader takes a point, and leaves numbers with a comma as text.
  [[nodiscard]] virtual std::optional<char> decimal_mark() const { return {}; }

  /// All readers of a source want the same columns, each once. They do not outlive it.
  [[nodiscard]] virtual std::unique_ptr<Reader> reader(const std::vector<Wanted>& columns) = 0;
  [[nodiscard]] virtual bool can_reread() const = 0;
  /// The memory that it may hold beyond a few pieces for each reader.
  [[nodiscard]] virtual Index bytes_needed() const { return 0; }
  /// Whether it is a label and numbered features, which may be too many to have headings.
  [[nodiscard]] virtual bool has_entries() const { return false; }
  /// How much has been claimed, from 0 to 1; NaN if the length is unknown.
  [[nodiscard]] virtual double share_claimed() const { return missing_cell; }
};

}  // namespace ridgeback::table
