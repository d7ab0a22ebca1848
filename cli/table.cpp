#include "table.hpp"

#include <cmath>
#include <limits>

#include "io/open.hpp"
#include "io/text.hpp"
#include "progress.hpp"
#include "ridgeback/error.hpp"
#include "table/encoding.hpp"
#include "table/meaning.hpp"
#include "table/names.hpp"

namespace ridgeback::cli {

void TableArguments::declare(Command& command, bool fits) {
  command.section("READING THE TABLE");
  command.option("--ignore", "COLUMN", ignored, "Leave a column out. May be repeated.");
  command.option(
      "--na", "VALUE", na,
      "Another spelling of a missing value; a number matches by value. May be repeated.");
  command.option("--read", "COLUMN=HOW", read,
                 "Read a column as number, amount (a dash is 0), decimal-point, decimal-comma, "
                 "duration, mm:ss, text, date, or by a pattern such as %d/%m/%y. May be repeated.");
  command.choice("--missing", missing,
                 fits ? std::vector<std::string>{"fill", "drop", "error"}
                      : std::vector<std::string>{"fill", "error"},
                 "For a row that lacks a feature. Default: fill a number with its column's mean, "
                 "and take a missing category as a level.");
  if (fits) command.flag("--keep-totals", keep_totals, "Fit the rows that sum up others too.");
  command.choice("--date-order", date_order, {"dmy", "mdy"},
                 "Of dates such as 01/02/2024, if no cell settles it.");
  command.option("--delimiter", "CHAR", delimiter,
                 "What separates cells, such as ; or tab or space. Default: as found.");
  command.choice("--decimal", decimal, {".", ","}, "The decimal mark. Default: as found.");
  command.flag("--header", header, "The first row has names, even if they look like numbers.");
  command.flag("--no-header", no_header, "The first row is data.");
  command.forbid_together("--header", "--no-header");
  command.option("--skip", "N", skipped_lines, 0, std::numeric_limits<int>::max(),
                 "The table starts below N lines. Default: titles are passed over.");
  command.option("--last-line", "N", last_line, 1, std::numeric_limits<int>::max(),
                 "The table ends on line N, as above a second table. Default: the last.");
  command.option("--encoding", "NAME", encoding, "Such as windows-1252 or utf-16. Default: utf-8.");
  command.option("--sheet", "NAME", sheet, "Of a workbook, or its number. Default: the first.");
  command.option("--format", "NAME", format,
                 "csv, parquet, feather, xlsx, ods, npy or svmlight. Default: as found.");
  command.section("OPTIONS");
  command.option("--threads", "N", threads, 0, 1024, "Default: every core.");
  command.choice("--device", device, {"cpu", "cuda"}, "Where to compute. Default: cpu.");
}

TableOptions TableArguments::completed(TableOptions columns) const {
  columns.ignored = ignored;
  columns.cells = cells();
  columns.memory = bytes_allowed();
  columns.keep_totals = keep_totals;
  return columns;
}

std::unique_ptr<table::Source> TableArguments::open(const TableOptions& columns,
                                                    std::vector<std::string> expected_names) const {
  for (const auto& list :
       {{columns.weights}, columns.targets, columns.features, columns.ignored, columns.categorical})
    std::ranges::move(table::names_among(list), std::back_inserter(expected_names));
  io::OpenOptions options{.usual_mark = usual_mark,
                          .encoding = encoding,
                          .format = format,
                          .sheet = sheet,
                          .threads = threads,
                          .memory = bytes_allowed(),
                          .expected_names = std::move(expected_names)};
  if (delimiter == "tab" || delimiter == "\\t") {
    options.delimiter = '\t';
  } else if (delimiter == "space") {
    options.delimiter = ' ';
  } else if (delimiter.size() == 1) {
    options.delimiter = delimiter[0];
  } else if (!delimiter.empty()) {
    throw InvalidInput("--delimiter is ", report::quote(delimiter),
                       "\nhint: give one character, or the word tab or space");
  }
  if (!decimal.empty()) options.decimal_mark = decimal[0];
  if (header || no_header) options.has_header = header;
  if (skipped_lines >= 0) options.skipped_lines = skipped_lines;
  if (last_line > 0) options.last_line = last_line;
  return io::open_table(files, options);
}

std::unique_ptr<table::Source> TableArguments::open_for(
    const Model& model, std::vector<std::string> expected_names) const {
  TableArguments informed = *this;
  if (model.encoding && !model.encoding->schema.columns.empty())
    informed.usual_mark = model.encoding->schema.columns[0].decimal_mark;
  return informed.open({}, std::move(expected_names));
}

CellOptions TableArguments::cells() const {
  CellOptions options{.na = na, .names_flags = true};
  if (missing == "drop") options.missing = Missing::drop;
  if (missing == "error") options.missing = Missing::error;
  if (!date_order.empty()) options.day_first = date_order == "dmy";
  for (const std::string& argument : read) {
    const std::size_t sign = argument.rfind('=');
    if (sign == argument.npos || sign == 0) {
      throw InvalidInput("--read is ", report::quote(argument),
                         "\nhint: give a column and a way to read it, as in --read price=number");
    }
    options.read[argument.substr(0, sign)] = argument.substr(sign + 1);
  }
  return options;
}

Execution TableArguments::execution() const {
  return {.threads = threads,
          .device = device == "cuda" ? Device::cuda : Device::cpu,
          .progress = progress_bar()};
}

Index TableArguments::bytes_allowed() const {
  if (memory.empty()) return 0;
  std::string text = io::lower_case(memory);
  if (text.ends_with('b')) text.pop_back();
  const bool is_binary = text.ends_with('i');
  if (is_binary) text.pop_back();
  const std::size_t power = text.empty() ? 0 : std::string_view("kmgt").find(text.back()) + 1;
  if (power > 0) text.pop_back();
  if (text.ends_with(' ')) text.pop_back();
  const double bytes =
      table::plain_number(text).value_or(0) * std::pow(is_binary ? 1024 : 1000, power);
  if (bytes >= 1 && bytes < 1e18) return static_cast<Index>(bytes);
  throw InvalidInput("--memory is ", report::quote(memory),
                     "\nhint: give a size such as 300MB or 2GiB");
}

}  // namespace ridgeback::cli
