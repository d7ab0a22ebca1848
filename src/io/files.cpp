// Files as a Dataset.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "driver/plan.hpp"
#include "io/numbers/sparse_job.hpp"
#include "io/open.hpp"
#include "io/side_by_side.hpp"
#include "report/text.hpp"

namespace ridgeback {
namespace io {
namespace {

/// A target that names no column may name a file, which has the targets row by row. A bare word is
/// always a column, so that a misspelt one is never taken for a file.
bool names_file(const std::string& target) {
  std::error_code unreadable;
  return target.find_first_of("./") != std::string::npos &&
         std::filesystem::exists(target, unreadable);
}

OpenOptions options_from(const InputSpec& input) {
  OpenOptions options{.skipped_lines = input.skip,
                      .last_line = input.last_line.value_or(OpenOptions::no_last_line),
                      .encoding = input.encoding,
                      .format = input.format,
                      .sheet = input.sheet,
                      .threads = static_cast<int>(input.threads.value_or(0)),
                      .memory = driver::bytes_allowed(input)};
  const std::string& delimiter = input.delimiter;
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
  if (!input.decimal.empty()) options.decimal_mark = input.decimal[0];
  if (input.header || input.no_header) options.has_header = input.header;
  return options;
}

class FileOrigin final : public driver::Origin {
 public:
  explicit FileOrigin(std::vector<std::string> paths)
      : paths_(std::move(paths)), has_summary_(std::ranges::any_of(paths_, driver::is_summary)) {}

  [[nodiscard]] driver::DataKind kind() const override {
    return has_summary_ ? driver::DataKind::summary : driver::DataKind::files;
  }
  [[nodiscard]] std::vector<std::string> files(const ColumnList& targets) const override {
    std::vector<std::string> all = paths_;
    std::ranges::copy_if(targets, std::back_inserter(all), names_file);
    return all;
  }
  [[nodiscard]] TableSummary summary() const override { return TableSummary::load(paths_); }

  std::unique_ptr<table::Source> open(const InputSpec& input, const driver::Expectation& expected,
                                      ColumnList& targets) override {
    OpenOptions options = options_from(input);
    const OpenOptions for_targets{.decimal_mark = options.decimal_mark,
                                  .has_header = options.has_header,
                                  .encoding = options.encoding,
                                  .threads = options.threads};
    options.usual_mark = expected.decimal_mark;
    options.expected_names = expected.names;
    std::unique_ptr<table::Source> source = open_table(paths_, options);
    for (const std::string& target : std::exchange(targets, {})) {
      if (!names_file(target) || table::Names(*source).has(target)) {
        targets.push_back(target);
        continue;
      }
      // For a fit, an array's columns become a vector, so that the model knows how many there were.
      const std::size_t before = source->headings().size();
      source =
          side_by_side(std::move(source), open_table({target}, for_targets), expected.is_for_fit);
      for (const table::Heading& heading : std::span(source->headings()).subspan(before))
        targets.push_back(heading.name);
    }
    return source;
  }

  job::TableJob read(std::unique_ptr<table::Source> source, const TableOptions& columns,
                     const table::Needs& needs, const Options& options, bool needs_columns,
                     std::vector<std::string>& notes) const override {
    return read_job(std::move(source), columns, needs, options, needs_columns, notes);
  }

 private:
  std::vector<std::string> paths_;
  bool has_summary_;
};

}  // namespace
}  // namespace io

Dataset Dataset::files(std::vector<std::string> paths) {
  return Dataset(std::make_unique<io::FileOrigin>(std::move(paths)));
}

}  // namespace ridgeback
