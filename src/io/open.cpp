#include "io/open.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "io/delimited_source.hpp"
#include "io/input.hpp"
#include "io/several_files.hpp"
#include "io/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::io {
namespace {

std::unique_ptr<table::Source> open_file(const std::string& path, const OpenOptions& options) {
  auto input = std::make_unique<Input>(path);
  if (!options.format.empty() && options.format != "csv") {
    throw InvalidInput("--format is ", quote(options.format), "\nhint: give csv");
  }
  return open_delimited(std::move(input), options);
}

/// Each file stays open, so that later passes read the very same one.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

std::unique_ptr<table::Source> open_table(const std::vector<std::string>& files,
                                          const OpenOptions& options) {
  if (files.empty())
    throw InvalidInput("no file is given\nhint: name one, or - for standard input");
  if (files.size() == 1) return open_file(files[0], options);
  if (std::ranges::count(files, "-") > 1) {
    throw InvalidInput("standard input is given twice\nhint: give - once");
  }
  allow_many_open_files();
  std::vector<std::unique_ptr<table::Source>> parts;
  OpenOptions known = options;
  for (const std::string& file : files) {
    const table::Source& part = *parts.emplace_back(open_file(file, known));
    if (parts.size() > 1 || !part.has_names()) continue;
    for (const table::Heading& heading : part.headings())
      known.expected_names.push_back(heading.name);
  }
  return join_files(std::move(parts));
}

}  // namespace ridgeback::io
