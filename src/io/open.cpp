#include "io/open.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

#include "io/arrow_file.hpp"
#include "io/delimited/delimited_source.hpp"
#include "io/input.hpp"
#include "io/numbers/npy.hpp"
#include "io/numbers/npy_header.hpp"
#include "io/numbers/svmlight.hpp"
#include "io/partitions.hpp"
#include "io/seekable.hpp"
#include "io/several_files.hpp"
#include "io/text.hpp"
#include "io/workbook/spreadsheet.hpp"
#include "linalg/threads.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

/// What the user says, else what the first bytes show, else what the name suggests.
std::string format_of(Input& input, const OpenOptions& options) {
  if (!options.format.empty()) return options.format;
  const std::string_view start = input.peek(8);
  if (is_parquet(start)) return "parquet";
  if (is_feather(start)) return "feather";
  if (is_workbook(start)) return "xlsx";
  if (start.starts_with(npy_start)) return "npy";
  if (options.delimiter) return "csv";
  std::filesystem::path name = lower_case(input.name());
  if (input.is_compressed()) name = name.stem();
  const std::string ending = name.extension();
  const bool is_named_so = ending == ".svm" || ending == ".svmlight" || ending == ".libsvm";
  return is_named_so || starts_like_svmlight(input.peek(1 << 14)) ? "svmlight" : "csv";
}

int threads_in(const OpenOptions& options) { return linalg::thread_count({options.threads}); }

bool has_sheets(const std::string& format) { return format == "xlsx" || format == "ods"; }

std::unique_ptr<table::Source> open_file(std::unique_ptr<Input> input, const std::string& format,
                                         const OpenOptions& options) {
  if (has_sheets(format)) return open_spreadsheet(*input, options);
  if (format == "csv") return open_delimited(std::move(input), options);
  if (format == "parquet" || format == "feather")
    return open_arrow(*input, threads_in(options), options.memory);
  if (format == "npy") return open_npy(*input);
  if (format == "svmlight") {
    throw InvalidInput(input->name(), " is svmlight, unlike the first file\nhint: give all in ",
                       "svmlight, or none");
  }
  throw InvalidInput("--format is ", quote(format),
                     "\nhint: give csv, parquet, feather, xlsx, ods, npy or svmlight");
}

/// Each file stays open, so that later passes read the very same one.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::unique_ptr<table::Source> open_table(const std::vector<std::string>& paths,
                                          const OpenOptions& options) {
  const std::vector<std::string> files = files_among(paths);
  if (files.empty())
    throw InvalidInput("no file is given\nhint: name one, or - for standard input");
  if (std::ranges::count(files, "-") > 1) {
    throw InvalidInput("standard input is given twice\nhint: give - once");
  }
  if (files.size() > 1) allow_many_open_files();
  auto first = std::make_unique<Input>(files[0]);
  const auto input_for = [&](const std::string& file) {
    return first ? std::move(first) : std::make_unique<Input>(file);
  };
  const std::string first_format = format_of(*first, options);
  if (options.last_line != OpenOptions::no_last_line &&
      (files.size() > 1 || (first_format != "csv" && !has_sheets(first_format)))) {
    throw InvalidInput("--last-line takes one file of delimited text or one sheet\nhint: save ",
                       "the rows that you want as a file of their own");
  }
  if (first_format == "svmlight") {
    // Each file has whichever features it mentions, so they are not joined by their headings.
    std::vector<std::shared_ptr<const File>> texts(files.size());
    std::ranges::transform(files, texts.begin(),
                           [&](auto& file) { return seekable(*input_for(file)); });
    return std::make_unique<Svmlight>(std::move(texts), options.expected_names,
                                      threads_in(options));
  }
  std::vector<std::unique_ptr<table::Source>> parts;
  OpenOptions known = options;
  bool uses_sheet = false;
  for (const std::string& file : files) {
    try {
      std::unique_ptr<Input> input = input_for(file);
      const std::string format = format_of(*input, known);
      uses_sheet |= has_sheets(format);
      parts.push_back(open_file(std::move(input), format, known));
    } catch (const InvalidInput& error) {
      if (files.size() > 1) fail_among_several(error);
      throw;
    }
    const table::Source& part = *parts.back();
    if (part.decimal_mark()) known.usual_mark = part.decimal_mark();
    if (parts.size() > 1 || files.size() == 1 || !part.has_names()) continue;
    for (const table::Heading& heading : part.headings())
      known.expected_names.push_back(heading.name);
  }
  if (!options.sheet.empty() && !uses_sheet)
    throw InvalidInput(parts[0]->name(), " is no workbook\nhint: drop --sheet");
  return join_files(std::move(parts), folder_columns(files, options.expected_names));
}

}  // namespace ridgeback::io
