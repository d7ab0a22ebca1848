// OpenDocument spreadsheets.

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

#include "io/workbook/workbook.hpp"
#include "io/workbook/xml.hpp"
#include "table/cells/meaning.hpp"

namespace ridgeback::io {
namespace {

/// The seconds in a duration such as PT13H05M30.5S.
std::optional<double> seconds_in(std::string_view text) {
  const double sign = text.starts_with('-') ? -1 : 1;
  const char* const end = text.data() + text.size();
  double seconds = 0;
  for (const char* at = text.data(); at < end; ++at) {
    if (*at == '-' || *at == 'P' || *at == 'T') continue;
    double count = 0;
    at = std::from_chars(at, end, count).ptr;
    const std::size_t unit = at < end ? std::string_view("DHMS").find(*at) : 4;
    if (unit >= 4 || !(count < 1e15)) return {};
    seconds += count * std::array{86400, 3600, 60, 1}[unit];
  }
  return sign * seconds;
}

/// The paragraphs in a cell, without its comment.
std::string text_in(Xml& xml) {
  std::string text;
  const int depth = xml.depth();
  for (int paragraphs = 0; xml.next_within(depth);) {
    const bool is_child = xml.depth() == depth + 1 && xml.opens_any();
    if (is_child && !xml.opens("p")) {
      xml.skip();
    } else if (is_child) {
      if (paragraphs++ > 0) text += '\n';
    } else {
      text += xml.text_before();
      if (xml.opens("s")) text.append(std::min<Index>(xml.count("c").value_or(1), 1 << 16), ' ');
      if (xml.opens("tab")) text += '\t';
      if (xml.opens("line-break")) text += '\n';
    }
    if (std::ssize(text) > table::longest_cell) xml.fail("a text is over the limit of 16 MiB");
  }
  return text;
}

double read_cell(Xml& xml, Workbook& workbook) {
  const std::string type = xml.attribute("value-type");
  const bool is_number = type == "float" || type == "percentage" || type == "currency";
  const bool has_formula = !xml.attribute("formula").empty();
  std::string value = xml.attribute(is_number ? "value" : type + "-value");
  const std::string text = text_in(xml);
  if (value.empty() && text.empty() && has_formula && type != "string") return unsaved_cell;
  // An error such as #DIV/0! may come with the value 0.
  if (value.empty() || (has_formula && (text.starts_with("Err:") ||
                                        (text.starts_with('#') && !text.starts_with("##"))))) {
    return workbook.add_text(text);
  }
  const std::optional<double> number = is_number        ? table::plain_number(value)
                                       : type == "time" ? seconds_in(value)
                                                        : std::nullopt;
  return number ? *number : workbook.add_text(value);
}

bool is_hidden(const Xml& xml) {
  const std::string visibility = xml.attribute("visibility");
  return visibility == "collapse" || visibility == "filter";
}

/// Rows and cells say how often they repeat, and empty ones do so to the sheet's edge.
void read_sheet(Xml& xml, Workbook& workbook) {
  std::vector<std::pair<Index, double>> filled;
  Index row = 0;
  Index column = 0;
  Index row_repeats = 1;
  Index described = 0;  // Columns.
  for (const int depth = xml.depth(); xml.next_within(depth);) {
    if (xml.opens("table-row") && !workbook.wants_more()) {
      xml.skip();
    } else if (xml.opens("table-row")) {
      row_repeats = xml.count("number-rows-repeated").value_or(1);
      column = 0;
      if (is_hidden(xml)) workbook.hide(&Sheet::hidden_rows, row, row + row_repeats);
    } else if (xml.opens("table-column")) {
      const Index first = described;
      described += xml.count("number-columns-repeated").value_or(1);
      if (is_hidden(xml)) workbook.hide(&Sheet::hidden_columns, first, described);
    } else if (xml.opens("table-cell") || xml.opens("covered-table-cell")) {
      const Index end = column + xml.count("number-columns-repeated").value_or(1);
      if (xml.count("number-columns-spanned").value_or(1) == 1)
        workbook.merge_down(row, column, row + xml.count("number-rows-spanned").value_or(1) - 1);
      const double value = read_cell(xml, workbook);
      if (is_empty(value)) column = end;
      if (end > Workbook::most_columns && column < end)
        xml.fail("a cell is beyond the last column");
      for (; column < end; ++column) filled.emplace_back(column, value);
    } else if (xml.closes("table-row")) {
      for (Index i = 0; i < row_repeats && !filled.empty() && workbook.wants_more(); ++i) {
        for (const auto& [at, value] : filled) workbook.put(row + i, at, value);
      }
      row += row_repeats;
      filled.clear();
    }
  }
  workbook.end_sheet();
}

}  // namespace

bool read_ods(Zip& zip, Workbook& workbook) {
  if (!zip.open("content.xml")) return false;
  std::set<std::string> hiding_styles;
  std::string style;
  bool is_spreadsheet = false;
  for (Xml xml(zip); xml.next();) {
    is_spreadsheet |= xml.opens("spreadsheet");
    if (xml.opens("style")) style = xml.attribute("name");
    if (xml.opens("table-properties") && xml.attribute("display") == "false") {
      hiding_styles.insert(style);
    }
    if (is_spreadsheet && xml.opens("table") && xml.depth() == 4) {
      workbook.add_sheet(xml.attribute("name"),
                         hiding_styles.contains(xml.attribute("style-name")));
      read_sheet(xml, workbook);
    }
  }
  return is_spreadsheet;
}

}  // namespace ridgeback::io
