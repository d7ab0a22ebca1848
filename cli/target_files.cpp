#include "target_files.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/side_by_side.hpp"
#include "table/names.hpp"

namespace ridgeback::cli {
namespace {

/// A bare word is always a column, so that a misspelt one is never taken for a file.
bool is_file(const std::string& target) {
  std::error_code unreadable;
  return target.find_first_of("./") != std::string::npos &&
         std::filesystem::exists(target, unreadable);
}

}  // namespace

std::unique_ptr<table::Source> with_target_files(std::unique_ptr<table::Source> source,
                                                 const TableArguments& table,
                                                 std::vector<std::string>& targets, bool fits) {
  for (const std::string& target : std::exchange(targets, {})) {
    if (!is_file(target) || table::Names(*source).has(target)) {
      targets.push_back(target);
      continue;
    }
    const TableArguments file{.files = {target},
                              .encoding = table.encoding,
                              .decimal = table.decimal,
                              .header = table.header,
                              .no_header = table.no_header,
                              .threads = table.threads};
    const std::size_t before = source->headings().size();
    source = io::side_by_side(std::move(source), file.open({}), fits);
    for (const table::Heading& heading : std::span(source->headings()).subspan(before))
      targets.push_back(heading.name);
  }
  return source;
}

std::vector<std::string> input_files(const TableArguments& table,
                                     const std::vector<std::string>& targets) {
  std::vector<std::string> files = table.files;
  std::ranges::copy_if(targets, std::back_inserter(files), is_file);
  return files;
}

}  // namespace ridgeback::cli
