#include "table/arrow/arrow_column.hpp"

#include <algorithm>
#include <numeric>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/arrow/arrow_decimals.hpp"
#include "table/arrow/pandas_types.hpp"

namespace ridgeback::table {
namespace {

using Output = ArrowColumn::Output;
constexpr std::int64_t day = 86'400'000;

/// Writes cell(i) for each entry that is not null; i counts from the start of the array's buffers.
template <class Cell>
void fill(const ArrowArray& array, Index first, Index count, const Output& output, Cell cell) {
  const Index begin = array.offset + first;
  const Index stride = output.stride;
  double* to = output.cells;
  if (const void* validity = validity_of(array)) {
    for (Index i = begin; i < begin + count; ++i, to += stride) {
      *to = bit_at(validity, i) ? cell(i) : missing_cell;
    }
  } else {
    for (Index i = begin; i < begin + count; ++i, to += stride) *to = cell(i);
  }
}

/// The same for cell(value), in an array of integers.
template <class Cell>
void fill_integers(int bytes, bool is_signed, const ArrowArray& array, Index first, Index count,
                   const Output& output, Cell cell) {
  const void* values = array.buffers[1];
  const auto as = [&]<class T>(T) {
    fill(array, first, count, output, [=](Index i) { return cell(load<T>(values, i)); });
  };
  const auto of_size = [&]<class T>(T zero) {
    is_signed ? as(zero) : as(std::make_unsigned_t<T>{});
  };
  if (bytes == 1) of_size(std::int8_t{});
  if (bytes == 2) of_size(std::int16_t{});
  if (bytes == 4) of_size(std::int32_t{});
  if (bytes == 8) of_size(std::int64_t{});
}

/// Every digit of a duration in seconds, without zeros at the end of the fraction.
std::string seconds_text(std::int64_t count, TimeUnit unit) {
  const int scale = unit.milliseconds > 1 ? 0 : unit.parts == 1 ? 3 : unit.parts == 1000 ? 6 : 9;
  std::string text = decimal_text(&count, sizeof count, scale);
  if (scale > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

/// Of a cell that was wanted as text, and may be a number all the same.
std::string text_of(double cell, const Batch& batch) {
  return is_text(cell) ? std::string(batch.text(cell)) : level_of(cell);
}

/// The intervals that pandas.cut makes.
bool is_range(const ArrowSchema& schema) {
  const auto is_named = [&](int child, std::string_view name) {
    return schema.children[child]->name != nullptr && schema.children[child]->name == name;
  };
  return schema.format == std::string_view("+s") && schema.n_children == 2 && is_named(0, "left") &&
         is_named(1, "right");
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowSchema& schema, bool as_text)
    : format_(schema.format), frequency_(frequency_of(schema)), as_text_(as_text) {
  read_format(format_);
  if (schema.dictionary != nullptr && kind_ == Kind::integer) {
    kind_ = Kind::dictionary;
    parts_.emplace_back(*schema.dictionary, true);
  } else if (format_ == "l" && !frequency_.empty()) {
    kind_ = Kind::period;
  } else if (is_range(schema)) {
    kind_ = Kind::range;
    brackets_ = brackets_of(schema);
    for (const int end : {0, 1}) parts_.emplace_back(*schema.children[end], true);
  } else if (format_ == "+r") {
    kind_ = Kind::runs;
    parts_ = {ArrowColumn(*schema.children[0]), ArrowColumn(*schema.children[1], as_text)};
  } else if (format_ == "c" && metadata_of(schema, "ARROW:extension:name") == "arrow.bool8") {
    kind_ = Kind::boolean;
  } else if (format_ == "w:16" && parameter_of(schema, "arrow.opaque", "type_name") == "hugeint") {
    read_format("d:38,0");  // DuckDB's sums of integers.
  }
}

void ArrowColumn::read_format(std::string_view format) {
  const auto is = [&](Kind kind, int bytes) {
    kind_ = kind;
    bytes_ = bytes;
  };
  if (format == "n") is(Kind::null, 0);
  if (format == "b") is(Kind::boolean, 0);
  if (format == "e" || format == "f" || format == "g") is(Kind::real, 2 << (format[0] - 'e'));
  if (format == "u" || format == "U") is(Kind::string, format == "u" ? 4 : 8);
  if (format == "vu") is(Kind::string_view, 16);
  if (format == "_pli128") is(Kind::decimal, 16);  // Polars' Int128.
  if (format.starts_with('t') && format.size() >= 3) read_time_format(format);
  if (const auto at = std::string_view("cCsSiIlL").find(format); format.size() == 1 && at < 8) {
    is(Kind::integer, 1 << at / 2);
    is_signed_ = at % 2 == 0;
  }
  if (format.starts_with("d:")) {
    std::array numbers{0, 0, 128};  // Precision, scale and bits.
    const char* const end = format.data() + format.size();
    const char* at = format.data() + 1;
    for (int& number : numbers) at = at < end ? std::from_chars(at + 1, end, number).ptr : end;
    const int bits = numbers[2];
    scale_ = numbers[1];
    const bool is_known = bits == 32 || bits == 64 || bits == 128 || bits == 256;
    if (is_known && scale_ >= -200 && scale_ <= 200) is(Kind::decimal, bits / 8);
  }
}

void ArrowColumn::read_time_format(std::string_view format) {
  const char family = format[1];
  const char unit = format[2];
  if (unit == 'D') unit_.milliseconds = day;
  if (unit == 's') unit_.milliseconds = 1000;
  if (unit == 'u') unit_.parts = 1000;
  if (unit == 'n') unit_.parts = 1'000'000;
  if (family == 'd' || family == 's') kind_ = Kind::date;
  if (family == 't') kind_ = Kind::time_of_day;
  if (family == 'D') kind_ = Kind::duration;
  if (format == "tin") kind_ = Kind::calendar_span;
  bytes_ = format == "tdD" || format == "tts" || format == "ttm" ? 4 : 8;
}

Heading::Type ArrowColumn::type() const {
  using Type = Heading::Type;
  switch (kind_) {
    case Kind::unsupported:
    case Kind::null:
    case Kind::period:
      return Type::unknown;
    case Kind::boolean:
    case Kind::dictionary:
    case Kind::range:
      return Type::category;
    case Kind::string:
    case Kind::string_view:
      return Type::text;
    case Kind::date:
      return Type::date;
    case Kind::runs:
      return parts_[1].type();
    default:
      return kind_ == Kind::real && bytes_ < 8 ? Type::single_precision : Type::number;
  }
}

std::string ArrowColumn::unsupported() const {
  for (const ArrowColumn& part : parts_) {
    if (std::string what = part.unsupported(); !what.empty()) return what;
  }
  if (kind_ != Kind::unsupported) return {};
  const auto is_any = [&](auto... starts) { return (format_.starts_with(starts) || ...); };
  if (is_any("+l", "+L", "+w", "+v")) return "lists";
  if (is_any("+s", "+m")) return "nested fields";
  if (is_any("z", "Z", "vz", "w:")) return "binary data";
  return report::join("values of the Arrow type \"", report::printable(format_, 40), "\"");
}

void ArrowColumn::prepare(const ArrowArray& array, Index rows, Batch& batch) {
  levels_.clear();
  if (kind_ == Kind::boolean) levels_ = {batch.borrow("false"), batch.borrow("true")};
  if (kind_ == Kind::range || kind_ == Kind::runs) {
    for (const int at : {0, 1}) parts_[at].prepare(*array.children[at], rows, batch);
  }
  if (kind_ != Kind::dictionary) return;
  const ArrowArray& values = *array.dictionary;
  parts_[0].prepare(values, std::min(rows, values.length), batch);
  if (values.length == 0 || values.length > rows) return;
  levels_.resize(values.length);
  parts_[0].write(values, 0, values.length, {levels_.data(), 1, batch});
}

std::vector<std::string> ArrowColumn::dictionary(const ArrowArray& array) {
  constexpr Index most = 10'000;
  if (kind_ == Kind::runs) return parts_[1].dictionary(*array.children[1]);
  if (kind_ != Kind::dictionary) return {};
  Batch batch;
  prepare(array, most, batch);
  std::vector<std::string> texts;
  texts.reserve(levels_.size());
  for (const double level : levels_) texts.push_back(text_of(level, batch));
  return texts;
}

void ArrowColumn::write(const ArrowArray& array, Index first, Index count, const Output& output) {
  switch (kind_) {
    case Kind::null:
      for (Index i = 0; i < count; ++i) output.cells[i * output.stride] = missing_cell;
      return;
    case Kind::boolean:
      return fill(array, first, count, output, [&, values = array.buffers[1]](Index i) {
        const bool is_true = bytes_ == 0 ? bit_at(values, i) : load<std::int8_t>(values, i) != 0;
        return levels_[is_true ? 1 : 0];
      });
    case Kind::string:
    case Kind::string_view:
      return write_texts(array, first, count, output);
    case Kind::date:
    case Kind::period:
    case Kind::time_of_day:
    case Kind::duration:
    case Kind::calendar_span:
      return write_times(array, first, count, output);
    case Kind::dictionary:
      return write_levels(array, first, count, output);
    case Kind::range:
      return write_ranges(array, first, count, output);
    case Kind::runs:
      return write_runs(array, first, count, output);
    default:
      return write_numbers(array, first, count, output);
  }
}

void ArrowColumn::write_numbers(const ArrowArray& array, Index first, Index count,
                                const Output& output) const {
  Batch& batch = output.batch;
  const auto* values = static_cast<const char*>(array.buffers[1]);
  const auto each = [&](auto cell) { fill(array, first, count, output, cell); };
  if (kind_ == Kind::real && bytes_ == 8) {
    each([=, &batch](Index i) { return number_cell(load<double>(values, i), batch); });
  } else if (kind_ == Kind::real && bytes_ == 4 && as_text_) {
    each([&](Index i) { return float_text_cell(load<float>(values, i), batch); });
  } else if (kind_ == Kind::real && bytes_ == 4) {
    each([=, &batch](Index i) { return number_cell(load<float>(values, i), batch); });
  } else if (kind_ == Kind::real) {
    each([&](Index i) { return number_cell(from_half(load<std::uint16_t>(values, i)), batch); });
  } else if (kind_ == Kind::integer && as_text_) {
    fill_integers(bytes_, is_signed_, array, first, count, output,
                  [&](auto value) { return batch.keep(std::to_string(value)); });
  } else if (kind_ == Kind::integer) {
    fill_integers(bytes_, is_signed_, array, first, count, output,
                  [](auto value) { return static_cast<double>(value); });
  } else if (as_text_) {
    each([&](Index i) { return batch.keep(decimal_text(values + i * bytes_, bytes_, scale_)); });
  } else {
    const double power = scale_ >= 0 && scale_ <= 22 ? std::pow(10.0, scale_) : 0;
    each([&](Index i) { return decimal_value(values + i * bytes_, bytes_, scale_, power); });
  }
}

void ArrowColumn::write_times(const ArrowArray& array, Index first, Index count,
                              const Output& output) const {
  Batch& batch = output.batch;
  const void* values = array.buffers[1];
  const auto each = [&](auto cell) { fill(array, first, count, output, cell); };
  const auto whole = [=, bytes = bytes_](Index i) {
    return bytes == 4 ? load<std::int32_t>(values, i) : load<std::int64_t>(values, i);
  };
  if (kind_ == Kind::period) {
    each([&](Index i) { return period_cell(frequency_, whole(i), batch); });
  } else if (kind_ == Kind::date && as_text_) {
    const bool has_zone = format_.size() > 4;  // As in tsu:Europe/Paris. The values are in UTC.
    const auto write = [&](std::int64_t time, int more) {
      return has_zone ? time_text(time, more) + "+00:00" : date_text(time, more);
    };
    each([&](Index i) { return unit_.text(whole(i), batch, write); });
  } else if (kind_ == Kind::date) {
    each([&](Index i) { return unit_.date(whole(i), batch); });
  } else if (kind_ == Kind::time_of_day && as_text_) {
    const auto write = [](std::int64_t time, int more) { return time_text(time, more).substr(11); };
    each([&](Index i) { return unit_.text(whole(i), batch, write); });
  } else if (kind_ == Kind::duration && as_text_) {
    each([&](Index i) { return batch.keep(seconds_text(whole(i), unit_)); });
  } else if (kind_ != Kind::calendar_span) {
    each([&](Index i) { return unit_.seconds(static_cast<double>(whole(i))); });
  } else {
    // Months, days and nanoseconds. A month has 30 days, as in SQL's comparisons.
    each([&](Index i) {
      const double days =
          30.0 * load<std::int32_t>(values, 4 * i) + load<std::int32_t>(values, 4 * i + 1);
      return 86400 * days + static_cast<double>(load<std::int64_t>(values, 2 * i + 1)) / 1e9;
    });
  }
}

void ArrowColumn::write_texts(const ArrowArray& array, Index first, Index count,
                              const Output& output) const {
  const auto cell = [&batch = output.batch](const void* bytes, Index start, Index size) {
    if (size > longest_cell) {
      throw InvalidInput("a cell has more than ", longest_cell >> 20, " MiB, which is the limit");
    }
    return size <= 0
               ? missing_cell
               : batch.borrow(std::string_view(static_cast<const char*>(bytes) + start, size));
  };
  const void* entries = array.buffers[1];
  const auto between = [&]<class Offset>(Offset) {
    fill(array, first, count, output, [=, bytes = array.buffers[2]](Index i) {
      const Index start = load<Offset>(entries, i);
      return cell(bytes, start, load<Offset>(entries, i + 1) - start);
    });
  };
  if (kind_ == Kind::string) return bytes_ == 4 ? between(std::int32_t{}) : between(std::int64_t{});
  // A view is a length, then up to 12 bytes, or else a prefix, a buffer's number and an offset.
  fill(array, first, count, output, [=, buffers = array.buffers + 2](Index i) {
    const auto field = [=](int at) { return load<std::int32_t>(entries, 4 * i + at); };
    return field(0) <= 12 ? cell(entries, 16 * i + 4, field(0))
                          : cell(buffers[field(2)], field(3), field(0));
  });
}

void ArrowColumn::write_levels(const ArrowArray& array, Index first, Index count,
                               const Output& output) {
  const ArrowArray& values = *array.dictionary;
  const auto look_up = [&](Index index) {
    if (index < 0 || index >= values.length) {
      throw InvalidInput("entry ", index, " of a dictionary of ", values.length, " is asked for");
    }
    double cell = 0;
    parts_[0].write(values, index, 1, {&cell, 1, output.batch});
    return cell;
  };
  fill_integers(bytes_, is_signed_, array, first, count, output,
                [&look_up, levels = levels_.data(), size = levels_.size()](std::size_t index) {
                  return index < size ? levels[index] : look_up(static_cast<Index>(index));
                });
}

void ArrowColumn::write_ranges(const ArrowArray& array, Index first, Index count,
                               const Output& output) {
  Batch& batch = output.batch;
  fill(array, first, count, output, [&](Index i) {
    const auto end_text = [&](int end) {
      double cell = 0;
      parts_[end].write(*array.children[end], i, 1, {&cell, 1, batch});
      return text_of(cell, batch);
    };
    return batch.keep(brackets_[0] + end_text(0) + ", " + end_text(1) + brackets_[1]);
  });
}

// The array's offset counts entries and not runs, so the first run has to be searched for.
void ArrowColumn::write_runs(const ArrowArray& array, Index first, Index count,
                             const Output& output) {
  const auto cell_of = [&](int part, Index run) {
    double cell = 0;
    parts_[part].write(*array.children[part], run, 1, {&cell, 1, output.batch});
    return cell;
  };
  const Index begin = array.offset + first;
  const auto end_of = [&](Index run) { return static_cast<Index>(cell_of(0, run)) - begin; };
  Index run = 0;
  for (Index last = array.children[0]->length - 1; run < last;) {
    const Index middle = std::midpoint(run, last);
    end_of(middle) > 0 ? last = middle : run = middle + 1;
  }
  for (Index i = 0; i < count; ++run) {
    const double cell = cell_of(1, run);
    for (const Index end = std::min(count, end_of(run)); i < end; ++i)
      output.cells[i * output.stride] = cell;
  }
}

}  // namespace ridgeback::table
