// Office Open XML workbooks (ECMA-376, part 1, section 18).

#include <boost/nowide/utf/utf.hpp>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <map>

#include "io/text.hpp"
#include "io/workbook/workbook.hpp"
#include "io/workbook/xml.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::io {
namespace {

/// Dates and times are numbers of days, which only their format tells apart.
enum class Shown { number, date, time };

Shown shown_by(Index format) {
  const auto within = [&](Index first, Index last) { return format >= first && format <= last; };
  if (within(18, 21) || within(32, 33) || within(45, 47)) return Shown::time;
  return within(14, 22) || within(27, 36) || within(50, 58) ? Shown::date : Shown::number;
}

/// From a code such as "dd/mm/yyyy", "[h]:mm" or "0.0 \"days\";[Red]-0.0".
Shown shown_by(const std::string& written) {
  const std::string code = lower_case(written);
  if (code == "standard") return Shown::number;
  std::string letters;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '[' ? ']' : c, at + 1), code.size());
      if (c == '[' && end > at + 1 && code.find_first_not_of("hms", at + 1) == end)
        return Shown::time;
      at = end;
    } else if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else {
      letters += c;
    }
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  if (has("#?") || (has("0") && !has("s"))) return Shown::number;
  if (has("yd")) return Shown::date;
  return has("hs") ? Shown::time : has("m") ? Shown::date : Shown::number;
}

/// The UTF-16 unit that the text starts with, if it is written as in _x000D_.
std::optional<char16_t> escaped_unit(std::string_view text) {
  std::uint16_t unit = 0;
  if (text.size() < 7 || !text.starts_with("_x") || text[6] != '_') return {};
  if (std::from_chars(&text[2], &text[6], unit, 16).ptr != &text[6]) return {};
  return unit;
}

/// With the characters that are escaped, in one unit or two. Half of one stays as it is written.
std::string unescaped(std::string_view text) {
  namespace utf = boost::nowide::utf;
  std::string plain;
  for (std::size_t at = text.find("_x"); at != text.npos; at = text.find("_x")) {
    plain += text.substr(0, at);
    text.remove_prefix(at);
    std::u16string units;
    while (const auto unit =
               units.size() < 2 ? escaped_unit(text.substr(7 * units.size())) : std::nullopt)
      units += *unit;
    auto end = units.begin();
    const utf::code_point code = utf::utf_traits<char16_t>::decode(end, units.end());
    const bool is_character = utf::is_valid_codepoint(code);
    is_character ? append_utf8(plain, code) : plain.push_back('_');
    text.remove_prefix(is_character ? 7 * (end - units.begin()) : 1);
  }
  return plain.append(text);
}

/// The runs of text in the element, without their phonetic guides.
std::string rich_text(Xml& xml) {
  std::string text;
  for (const int depth = xml.depth(); xml.next_within(depth);) {
    if (xml.opens("rPh")) xml.skip();
    if (xml.opens("t")) text += xml.content();
    if (std::ssize(text) > table::longest_cell) xml.fail("a text is over the limit of 16 MiB");
  }
  return unescaped(text);
}

/// From 0, for a reference such as "AB12".
Index column_of(std::string_view reference) {
  Index column = 0;
  for (const char c : reference.substr(0, 4)) {
    if (c < 'A' || c > 'Z') break;
    column = 26 * column + (c - 'A' + 1);
  }
  return column - 1;
}

Index row_of(std::string_view reference) {
  reference.remove_prefix(std::min(reference.find_first_of("123456789"), reference.size()));
  std::int32_t row = 0;
  std::from_chars(reference.data(), reference.data() + reference.size(), row);
  return row - 1;
}

bool is_set(const Xml& xml, std::string_view flag) {
  const std::string value = xml.attribute(flag);
  return value == "1" || value == "true";
}

/// The two corners of a range such as "A1:B7", or of one cell.
std::pair<std::string, std::string> corners_in(const Xml& xml) {
  const std::string range = xml.attribute("ref");
  return {range, range.substr(range.find(':') + 1)};
}

class XlsxReader {
 public:
  XlsxReader(Zip& zip, Workbook& workbook) : zip_(zip), workbook_(workbook) {}

  bool read() {
    const std::string book = path_of(links_of(""), "/officeDocument");
    if (book.empty() || book.ends_with(".bin")) return false;
    const Links links = links_of(book);
    if (const std::string path = path_of(links, "/styles"); !path.empty()) read_styles(open(path));
    if (const std::string path = path_of(links, "/sharedStrings"); !path.empty()) {
      for (Xml xml = open(path); xml.next();) {
        if (xml.opens("si")) shared_.push_back(workbook_.add_text(rich_text(xml)));
      }
    }
    struct Entry {
      std::string name, state, link;
    };
    std::vector<Entry> sheets;
    for (Xml xml = open(book); xml.next();) {
      if (xml.opens("workbookPr") && xml.depth() == 2) counts_from_1904_ = is_set(xml, "date1904");
      if (xml.opens("calcPr"))
        is_uncomputed_ = is_set(xml, "fullCalcOnLoad") || xml.attribute("calcMode") == "manual";
      if (!xml.opens("sheet")) continue;
      sheets.push_back({xml.attribute("name"), xml.attribute("state"), xml.attribute("id")});
      if (sheets.size() > links.size()) xml.fail("it lists more sheets than there are");
    }
    for (const auto& [name, state, link] : sheets) {
      workbook_.add_sheet(unescaped(name), !state.empty() && state != "visible");
      const auto found = links.find(link);
      if (found != links.end() && found->second.type.ends_with("/worksheet")) {
        read_sheet(open(found->second.path));
      }
    }
    return !sheets.empty();
  }

 private:
  struct Link {
    std::string type, path;
  };
  using Links = std::map<std::string, Link>;

  Xml open(const std::string& path) {
    if (!zip_.open(path)) zip_.fail("it is missing");
    return Xml(zip_);
  }

  /// What a part refers to, by identifier.
  Links links_of(const std::filesystem::path& part) {
    const std::filesystem::path folder = part.parent_path();
    Links links;
    if (!zip_.open(folder / "_rels" / (part.filename().string() + ".rels"))) return links;
    for (Xml xml(zip_); xml.next();) {
      if (!xml.opens("Relationship")) continue;
      const auto path = (folder / xml.attribute("Target")).lexically_normal().relative_path();
      links[xml.attribute("Id")] = {xml.attribute("Type"), path};
      if (links.size() > 100'000) xml.fail("it refers to over 100,000 parts");
    }
    return links;
  }

  static std::string path_of(const Links& links, std::string_view type) {
    for (const auto& [id, link] : links) {
      if (link.type.ends_with(type)) return link.path;
    }
    return {};
  }

  void read_styles(Xml xml) {
    std::map<Index, Shown> own;
    const auto format = [&] { return xml.count("numFmtId").value_or(0); };
    while (xml.next()) {
      if (xml.opens("cellStyleXfs") || xml.opens("dxfs")) xml.skip();
      if (xml.opens("numFmt")) own[format()] = shown_by(xml.attribute("formatCode"));
      if (xml.opens("xf"))
        styles_.push_back(own.contains(format()) ? own[format()] : shown_by(format()));
    }
  }

  void read_sheet(Xml xml) {
    Index row = -1;
    Index column = -1;
    arrays_.clear();
    while (workbook_.wants_more() && xml.next()) {
      if (xml.opens("row")) {
        row = xml.count("r").value_or(row + 2) - 1;
        column = -1;
        if (is_set(xml, "hidden")) workbook_.hide(&Sheet::hidden_rows, row, row + 1);
      } else if (xml.opens("col") && is_set(xml, "hidden")) {
        workbook_.hide(&Sheet::hidden_columns, xml.count("min").value_or(1) - 1,
                       xml.count("max").value_or(0));
      } else if (xml.opens("c") && xml.depth() == 4) {
        const std::string reference = xml.attribute("r");
        column = reference.empty() ? column + 1 : column_of(reference);
        read_cell(xml, row, column);
      } else if (xml.opens("mergeCell")) {  // One across columns is a title.
        const auto [first, last] = corners_in(xml);
        if (column_of(first) == column_of(last))
          workbook_.merge_down(row_of(first), column_of(first), row_of(last));
      }
    }
    workbook_.end_sheet();
  }

  void read_cell(Xml& xml, Index row, Index column) {
    const std::string type = xml.attribute("t");
    const Index style = xml.count("s").value_or(0);
    bool has_formula = false;
    value_.clear();
    for (const int depth = xml.depth(); xml.next_within(depth);) {
      has_formula |= xml.opens("f");
      if (xml.opens("f") && xml.attribute("t") == "array") {
        const std::string last = corners_in(xml).second;
        if (column >= 0 && column < Workbook::most_columns)
          arrays_[column] = {row_of(last), column_of(last)};
      }
      if (xml.opens("v")) value_ = xml.content();
      if (xml.opens("is")) value_ = rich_text(xml);
    }
    if (value_.empty())
      return workbook_.put(row, column,
                           has_formula && type != "str" ? unsaved_cell : table::missing_cell);
    if (!is_uncomputed_ || !(has_formula || is_in_array(row, column)))
      return workbook_.put(row, column, value_of(xml, type, style));
    // A date's format would hide the 0 that stands for no result.
    workbook_.put_doubtful(row, column,
                           value_of(xml, type, value_ == "0" ? std::ssize(styles_) : style));
  }

  /// Of the cells that an array formula fills, only the first has the formula.
  [[nodiscard]] bool is_in_array(Index row, Index column) const {
    const auto after = arrays_.upper_bound(column);
    if (after == arrays_.begin()) return false;
    const auto [last_row, last_column] = std::prev(after)->second;
    return row <= last_row && column <= last_column;
  }

  double value_of(const Xml& xml, const std::string& type, Index style) {
    if (type == "b") return value_ == "0" || value_ == "false" ? false_ : true_;
    if (type == "str") return workbook_.add_text(unescaped(value_));
    const std::optional<double> number = table::plain_number(value_);
    if (type == "s") {
      if (number && *number >= 0 && *number < std::ssize(shared_))
        return shared_[std::lround(*number)];
      xml.fail("a cell refers to text " + quote(value_) + ", which is absent");
    }
    // Errors such as #N/A, and dates in ISO's form, are text.
    if (!number || (!type.empty() && type != "n")) return workbook_.add_text(value_);
    return as_shown(*number, style < std::ssize(styles_) ? styles_[style] : Shown::number);
  }

  [[nodiscard]] double as_shown(double days, Shown shown) const {
    if (shown == Shown::number || std::abs(days) > 3e6) return days;
    if (shown == Shown::time) return std::round(days * 86'400'000) / 1000;
    // The older count takes 1900 for a leap year.
    const int days_to_1970 = counts_from_1904_ ? 24'107 : days > 0 && days < 60 ? 25'568 : 25'569;
    return table::date_cell(std::llround((days - days_to_1970) * 86'400'000));
  }

  Zip& zip_;
  Workbook& workbook_;
  double false_ = workbook_.add_text("false");
  double true_ = workbook_.add_text("true");
  std::vector<double> shared_;
  std::vector<Shown> styles_;
  bool counts_from_1904_ = false;
  bool is_uncomputed_ = false;  // It leaves its formulas to the program that opens it.
  std::map<Index, std::pair<Index, Index>> arrays_;  // Last rows and columns, by first column.
  std::string value_;
};

}  // namespace

bool read_xlsx(Zip& zip, Workbook& workbook) { return XlsxReader(zip, workbook).read(); }

}  // namespace ridgeback::io
