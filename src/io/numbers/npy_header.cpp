#include "io/numbers/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <optional>
#include <utility>

#include "io/text.hpp"
#include "ridgeback/error.hpp"
#include "table/headings.hpp"

namespace ridgeback::io {
namespace {

constexpr const char* damage_hint = "\nhint: it seems damaged or cut short; save it again";

/// Reads the Python dictionary that is the header.
class Literal {
 public:
  Literal(std::string_view text, const std::string& file) : rest_(text), file_(file) {}

  bool take(std::string_view word) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \n"), rest_.size()));
    const bool is_next = rest_.starts_with(word);
    if (is_next) rest_.remove_prefix(word.size());
    return is_next;
  }

  void expect(std::string_view word) {
    if (!take(word)) fail(quote(word));
  }

  /// Calls `item` for each of those up to the closing bracket.
  template <class Item>
  void items(std::string_view close, Item item) {
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  std::string string() {
    take("u");  // As Python 2 wrote.
    const std::string_view mark = take("\"") ? "\"" : "'";
    if (mark == "'") expect(mark);
    std::string text;
    while (!rest_.empty() && !rest_.starts_with(mark)) {
      const char c = take_byte();
      c == '\\' ? append_utf8(text, escaped_character()) : text.push_back(c);
    }
    expect(mark);
    return text;
  }

  /// A field's name, which a title may precede, as in ('Price in euros', 'price').
  std::string field_name() {
    if (!take("(")) return string();
    // The title may be any object. Only a comma outside its brackets ends it.
    for (int depth = 0; depth > 0 || !take(",");) {
      take("");
      if (rest_.starts_with('\'') || rest_.starts_with('"')) {
        string();
        continue;
      }
      const char c = take_byte();
      depth += std::ranges::count("([{", c) - std::ranges::count(")]}", c);
    }
    std::string name = string();
    expect(")");
    return name;
  }

  Index count() {
    take("");
    Index value = -1;
    const char* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value).ptr;
    if (value < 0) fail("a count");
    rest_.remove_prefix(end - rest_.data());
    take("L");
    return value;
  }

  [[noreturn]] void fail(const std::string& expected) const {
    throw InvalidInput(file_, ", in its header: expected ", expected, ", found ", quote(rest_),
                       damage_hint);
  }

 private:
  char take_byte() {
    if (rest_.empty()) fail("more");
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  /// What follows a backslash, as Python's repr() writes it.
  char32_t escaped_character() {
    const auto letter = static_cast<unsigned char>(take_byte());
    const std::size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    std::uint32_t code = letter == 'n'   ? '\n'
                         : letter == 'r' ? '\r'
                         : letter == 't' ? '\t'
                                         : letter;
    const std::string_view hex = rest_.substr(0, digits);
    rest_.remove_prefix(std::from_chars(hex.begin(), hex.end(), code, 16).ptr - hex.begin());
    return code;
  }

  std::string_view rest_;
  const std::string& file_;
};

std::optional<NpyType> time_type(NpyType type, std::string_view unit) {
  static const std::map<std::string_view, table::TimeUnit> units{
      {"[W]", {604'800'000}}, {"[D]", {86'400'000}},   {"[h]", {3'600'000}},
      {"[m]", {60'000}},      {"[s]", {1000}},         {"[ms]", {1}},
      {"[us]", {1, 1000}},    {"[ns]", {1, 1'000'000}}};
  if (units.contains(unit)) {
    type.unit = units.at(unit);
  } else if (type.kind == 'M' && (unit == "[Y]" || unit == "[M]")) {
    type.months = unit == "[Y]" ? 12 : 1;
  } else {
    return {};
  }
  return type;
}

/// From a text such as "<f8" or "<M8[ns]".
std::optional<NpyType> type_named(std::string_view text) {
  if (text.size() < 3 || text.find_first_of("<>|=") != 0) return {};
  const char foreign = std::endian::native == std::endian::little ? '>' : '<';
  NpyType type{.kind = text[1], .bytes = 0, .is_swapped = text[0] == foreign};
  const char* end = text.data() + text.size();
  const std::string_view unit(std::from_chars(text.data() + 2, end, type.bytes).ptr, end);
  if (type.bytes < 1 || type.bytes > table::longest_cell / 4) return {};
  if ((type.kind == 'M' || type.kind == 'm') && type.bytes == 8) return time_type(type, unit);
  if (type.kind == 'U') type.bytes *= 4;
  const bool is_word = type.bytes <= 8 && std::has_single_bit<std::size_t>(type.bytes);
  const bool is_known = type.kind == 'S' || type.kind == 'U' || type.kind == 'V' ||
                        (type.kind == 'b' && type.bytes == 1) ||
                        (type.kind == 'f' && is_word && type.bytes > 1) ||
                        ((type.kind == 'i' || type.kind == 'u') && is_word);
  return is_known && unit.empty() ? std::optional(type) : std::nullopt;
}

NpyType read_type(Literal& literal, const std::string& file) {
  const std::string name = literal.string();
  if (const std::optional<NpyType> type = type_named(name)) return *type;
  if (name.starts_with("|O")) {
    throw InvalidInput(file, " holds pickled Python objects, which are never loaded\nhint: save ",
                       "array.astype(float), or save the table as Parquet");
  }
  throw InvalidInput(file, " holds values of type ", quote(name),
                     "\nhint: save real numbers of up to 64 bits, booleans, text or dates");
}

/// The fields of a structured type, with their offsets in a row. Returns the size of a row.
Index read_fields(Literal& literal, const std::string& file, std::vector<NpyColumn>& columns) {
  Index offset = 0;
  literal.items("]", [&] {
    literal.expect("(");
    NpyColumn column{.name = literal.field_name(), .offset = offset};
    literal.expect(",");
    const bool is_nested = literal.take("[");
    if (!is_nested) column.type = read_type(literal, file);
    if (is_nested || literal.take(",")) {
      throw InvalidInput(file, ": the field ", quote(column.name), " has several values a row",
                         "\nhint: give each a field of its own");
    }
    literal.expect(")");
    offset += column.type.bytes;
    const bool is_padding = column.name.empty() && column.type.kind == 'V';
    if (!is_padding) columns.push_back(std::move(column));
  });
  return offset;
}

/// The header as UTF-8. Sets where the data starts.
std::string header_text(const File& file, Index& data_offset) {
  std::array<char, 12> start{};
  file.read(0, start.data(), start.size());
  const int version = static_cast<unsigned char>(start[6]);
  if (!std::string_view(start.data(), start.size()).starts_with(npy_start) || version < 1 ||
      version > 3) {
    throw InvalidInput(file.name(), " is not in NumPy's npy format, of version 1 to 3",
                       "\nhint: write it with numpy.save");
  }
  const Index first = version == 1 ? 10 : 12;
  Index size = 0;
  for (Index i = first - 1; i >= 8; --i) size = size << 8 | static_cast<unsigned char>(start[i]);
  data_offset = first + size;
  if (size > 64 << 20 || std::cmp_greater(data_offset, file.size())) {
    throw InvalidInput(file.name(), " says that its header has ", counted(size, "byte"),
                       damage_hint);
  }
  std::string text(size, '\0');
  file.read(first, text.data(), text.size());
  if (version < 3) {
    const std::string latin = std::exchange(text, {});
    for (const unsigned char c : latin) append_utf8(text, c);
  }
  if (!is_utf8(text)) throw InvalidInput(file.name(), "'s header is not UTF-8", damage_hint);
  return text;
}

}  // namespace

NpyHeader read_npy_header(const File& file) {
  NpyHeader header;
  const std::string& name = file.name();
  const std::string text = header_text(file, header.data_offset);
  Literal literal(text, name);
  std::optional<NpyType> type;
  std::optional<std::vector<Index>> shape;
  std::optional<bool> is_fortran;
  literal.expect("{");
  literal.items("}", [&] {
    const std::string key = literal.string();
    literal.expect(":");
    if (key == "shape") {
      literal.expect("(");
      shape.emplace();
      literal.items(")", [&] { shape->push_back(literal.count()); });
    } else if (key == "fortran_order") {
      is_fortran = literal.take("True");
      if (!*is_fortran) literal.expect("False");
    } else if (key != "descr" || type || header.has_names) {
      literal.fail("descr, fortran_order and shape");
    } else if (literal.take("[")) {
      header.has_names = true;
      header.row_bytes = read_fields(literal, name, header.columns);
    } else {
      type = read_type(literal, name);
    }
  });
  if (!shape || !is_fortran || (!type && !header.has_names)) {
    literal.fail("descr, fortran_order and shape");
  }
  const Index width = shape->size() == 2 ? shape->back() : 1;
  if (shape->empty() || shape->size() > 2 || (header.has_names && width != 1)) {
    throw InvalidInput(name, " holds an array of ", counted(std::ssize(*shape), "dimension"),
                       "\nhint: save a table, as in array.reshape(len(array), -1)");
  }
  table::require_few_columns(std::max(width, std::ssize(header.columns)), name);
  if (type) header.row_bytes = width * type->bytes;
  if (header.row_bytes == 0) throw InvalidInput(name, " has no columns");

  header.rows = shape->front();
  const Index bytes = static_cast<Index>(file.size()) - header.data_offset;
  if (bytes / header.row_bytes != header.rows || bytes % header.row_bytes != 0) {
    throw InvalidInput(name, " should have ", counted(header.rows, "row"), " of ",
                       counted(header.row_bytes, "byte"), ", but has ", counted(bytes, "byte"),
                       " in all", damage_hint, ", with one array in a file");
  }
  header.is_by_columns = type && *is_fortran;
  for (Index column = 0; type && column < width; ++column) {
    const Index before = column * (header.is_by_columns ? header.rows : 1);
    header.columns.push_back({.type = *type, .offset = before * type->bytes});
  }
  for (NpyColumn& column : header.columns) column.offset += header.data_offset;
  return header;
}

}  // namespace ridgeback::io
