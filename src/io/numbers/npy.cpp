#include "io/numbers/npy.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "io/numbers/npy_header.hpp"
#include "io/seekable.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/headings.hpp"
#include "table/names.hpp"

namespace ridgeback::io {
namespace {

using table::Batch;
using table::Heading;
using table::missing_cell;

Heading::Type heading_type(const NpyType& type) {
  using Type = Heading::Type;
  if (type.kind == 'b') return Type::category;
  if (type.kind == 'S' || type.kind == 'U') return Type::text;
  if (type.kind == 'M') return Type::date;
  return type.kind == 'f' && type.bytes < 8 ? Type::single_precision : Type::number;
}

template <class T>
T value_at(const char* bytes, bool is_swapped) {
  if (!is_swapped) return table::load<T>(bytes, 0);
  std::array<char, sizeof(T)> reversed{};
  std::reverse_copy(bytes, bytes + sizeof(T), reversed.begin());
  return std::bit_cast<T>(reversed);
}

double time_cell(std::int64_t count, const NpyType& type, bool as_text, Batch& batch) {
  using namespace std::chrono;
  if (count == std::numeric_limits<std::int64_t>::min()) return missing_cell;
  if (type.kind == 'm') return type.unit.seconds(static_cast<double>(count));
  if (type.months == 0 && as_text) return type.unit.text(count, batch, table::date_text);
  if (type.months == 0) return type.unit.date(count, batch);
  // Beyond these bounds a date is infinite anyway.
  const std::int64_t bound = 240'000 / type.months;
  const months since(std::clamp(count, -bound, bound) * type.months);
  const sys_days day = (1970y / January + since) / 1;
  return table::TimeUnit{86'400'000}.date(day.time_since_epoch().count(), batch);
}

/// Text is padded with zeros, and is bytes or UTF-32.
std::string text_at(const char* bytes, const NpyType& type) {
  std::string text;
  if (type.kind == 'S') text.assign(bytes, type.bytes);
  for (Index at = 0; type.kind == 'U' && at < type.bytes; at += 4) {
    append_utf8(text, value_at<char32_t>(bytes + at, type.is_swapped));
  }
  text.erase(text.find_last_not_of('\0') + 1);
  return text;
}

class NpySource final : public table::Source {
 public:
  explicit NpySource(Input& input) : file_(seekable(input)), header_(read_npy_header(*file_)) {
    for (const NpyColumn& column : header_.columns) {
      headings_.push_back({column.name, heading_type(column.type)});
    }
    table::make_names_distinct(headings_);
  }

  [[nodiscard]] std::string name() const override { return file_->name(); }
  [[nodiscard]] std::string describe(table::Place place) const override {
    return report::join(name(), ", row ", place.line);
  }
  [[nodiscard]] const std::vector<Heading>& headings() const override { return headings_; }
  [[nodiscard]] bool has_names() const override { return header_.has_names; }
  [[nodiscard]] std::string advice_on_names() const override {
    return has_names() ? ""
                       : "an array's columns have no names; give a position, from 1, or give "
                         "--target a file of targets";
  }
  [[nodiscard]] std::unique_ptr<table::Reader> reader(
      const std::vector<table::Wanted>& columns) override;
  [[nodiscard]] bool can_reread() const override { return true; }
  [[nodiscard]] double share_claimed() const override {
    return static_cast<double>(claimed_) / static_cast<double>(std::max<Index>(header_.rows, 1));
  }

 private:
  friend class NpyReader;

  std::shared_ptr<const File> file_;
  NpyHeader header_;
  std::vector<Heading> headings_;
  std::atomic<Index> claimed_ = 0;  // Rows.
};

class NpyReader final : public table::Reader {
 public:
  NpyReader(NpySource& source, std::vector<table::Wanted> wanted)
      : source_(source), header_(source.header_), wanted_(std::move(wanted)) {
    const Index width = std::ssize(wanted_);
    const Index bytes_a_row =
        header_.is_by_columns ? width * header_.columns[0].type.bytes : header_.row_bytes;
    piece_rows_ = table::rows_a_piece(std::max(width, bytes_a_row / 8));
    // Each column takes a read of its own, which should not be tiny.
    const Index pieces = header_.is_by_columns ? std::min<Index>(16, 1 + 512 / piece_rows_) : 1;
    band_rows_ = pieces * piece_rows_;
  }

  bool claim() override {
    first_ = source_.claimed_;
    source_.claimed_ = std::min(header_.rows, first_ + piece_rows_);
    return first_ < header_.rows;
  }

  void seek(Index piece) override {
    source_.file_->require_unchanged();
    first_ = piece * piece_rows_;
  }

  void decode(Batch& batch) override {
    constexpr Index tile = 64;
    const Index rows = std::min(piece_rows_, header_.rows - first_);
    batch.start(rows, std::ssize(wanted_));
    for (Index row = 0; row < rows; ++row) batch.set_place(row, {first_ + row + 1});
    load_band();
    for (Index row = 0; row < rows; row += tile) {
      for (Index at = 0; at < std::ssize(wanted_); ++at) {
        write(at, row, std::min(tile, rows - row), batch);
      }
    }
  }

 private:
  /// Reads the band of rows that has the piece, in the file's order.
  void load_band() {
    const Index first = first_ - first_ % band_rows_;
    if (first == band_first_) return;
    band_first_ = -1;
    band_height_ = std::min(band_rows_, header_.rows - first);
    const File& file = *source_.file_;
    const auto read = [&](Index part, Index offset, Index bytes_a_row) {
      const std::size_t size = band_height_ * bytes_a_row;
      if (band_.size() < (part + 1) * size) band_.resize((part + 1) * size);
      if (file.read(offset + first * bytes_a_row, band_.data() + part * size, size) < size) {
        file.fail_changed();
      }
    };
    if (!header_.is_by_columns) read(0, header_.data_offset, header_.row_bytes);
    for (Index at = 0; header_.is_by_columns && at < std::ssize(wanted_); ++at) {
      const NpyColumn& column = header_.columns[wanted_[at].column];
      read(at, column.offset, column.type.bytes);
    }
    band_first_ = first;
  }

  /// Fills `count` rows of the batch's column `at`.
  void write(Index at, Index row, Index count, Batch& batch) const {
    const NpyColumn& column = header_.columns[wanted_[at].column];
    const NpyType& type = column.type;
    const Index step = header_.is_by_columns ? type.bytes : header_.row_bytes;
    const Index start =
        header_.is_by_columns ? at * band_height_ * step : column.offset - header_.data_offset;
    const char* from = band_.data() + start + (first_ - band_first_ + row) * step;
    double* to = batch.row(row) + at;
    const Index stride = batch.stride();
    const auto each = [&]<class T>(T, auto cell) {
      const bool is_swapped = type.is_swapped;
      for (Index i = 0; i < count; ++i)
        to[i * stride] = cell(value_at<T>(from + i * step, is_swapped));
    };
    const auto real = [&](double value) { return table::number_cell(value, batch); };
    const bool as_text = wanted_[at].as_text;
    const auto whole = [&, as_text](auto value) {
      return as_text ? batch.keep(std::to_string(value)) : static_cast<double>(value);
    };
    const auto integers = [&]<class T>(T zero) {
      if (type.bytes != sizeof(T)) return;
      type.kind == 'i' ? each(zero, whole) : each(std::make_unsigned_t<T>{}, whole);
    };
    switch (type.kind) {
      case 'f':
        if (type.bytes == 8) return each(double{}, real);
        if (type.bytes == 4 && as_text)
          return each(float{}, [&](float value) { return table::float_text_cell(value, batch); });
        if (type.bytes == 4) return each(float{}, real);
        return each(std::uint16_t{}, [&](auto bits) { return real(table::from_half(bits)); });
      case 'i':
      case 'u':
        integers(std::int8_t{}), integers(std::int16_t{}), integers(std::int32_t{});
        return integers(std::int64_t{});
      case 'b':
        return each(char{}, [no = batch.borrow("false"), yes = batch.borrow("true")](char value) {
          return value != 0 ? yes : no;
        });
      case 'M':
      case 'm':
        return each(std::int64_t{},
                    [&](auto value) { return time_cell(value, type, as_text, batch); });
      default:
        for (Index i = 0; i < count; ++i) {
          std::string text = text_at(from + i * step, type);
          if (type.kind == 'V' || (type.kind == 'S' && !is_utf8(text))) refuse(at, row + i);
          to[i * stride] = text.empty() ? missing_cell : batch.keep(std::move(text));
        }
    }
  }

  [[noreturn]] void refuse(Index at, Index row) const {
    const std::string& name = source_.headings_[wanted_[at].column].name;
    throw InvalidInput(source_.describe({first_ + row + 1}), ", column ", quote(name),
                       ": found bytes that are not UTF-8 text\nhint: decode them before saving, ",
                       "or leave the column out with ",
                       table::option({.names_flags = true}, "ignore", name));
  }

  NpySource& source_;
  const NpyHeader& header_;
  std::vector<table::Wanted> wanted_;
  Index piece_rows_ = 0;
  Index first_ = 0;
  std::vector<char> band_;
  Index band_rows_ = 0;
  Index band_first_ = -1;
  Index band_height_ = 0;
};

std::unique_ptr<table::Reader> NpySource::reader(const std::vector<table::Wanted>& columns) {
  return std::make_unique<NpyReader>(*this, columns);
}

}  // namespace

std::unique_ptr<table::Source> open_npy(Input& input) { return std::make_unique<NpySource>(input); }

}  // namespace ridgeback::io
