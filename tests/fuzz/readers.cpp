#include "readers.hpp"

#include <array>
#include <cmath>

#include "io/text.hpp"
#include "table/batches.hpp"
#include "table/store/table.hpp"

namespace ridgeback::fuzz {
namespace {

void append(const table::Batch& batch, Content& content) {
  for (Index row = 0; row < batch.rows(); ++row) {
    content.lines.push_back(batch.place(row).line);
    for (const double cell : std::span(batch.row(row), batch.columns())) {
      require(!std::isinf(cell), "no cell is infinite");
      if (table::is_text(cell)) {
        require(io::is_utf8(batch.text(cell)), "text is UTF-8");
        content.cells.push_back({.text = std::string(batch.text(cell))});
      } else {
        content.cells.push_back({std::bit_cast<std::uint64_t>(cell)});
      }
    }
  }
}

Content read_twice(table::Source& source, bool as_text) {
  Content first{.decimal_mark = source.decimal_mark().value_or('.')};
  std::vector<table::Wanted> columns;
  for (const table::Heading& heading : source.headings()) {
    require(!heading.name.empty() && io::is_utf8(heading.name), "a column has a name in UTF-8");
    columns.push_back({std::ssize(columns), as_text});
    first.names.push_back(heading.name);
  }
  Content second = first;
  table::Batch batch;
  Index pieces = 0;
  for (const auto reader = source.reader(columns); reader->claim(); ++pieces) {
    reader->decode(batch);
    append(batch, first);
  }
  const bool rereads = succeeds([&] {
    const auto reader = source.reader(columns);
    for (Index piece = 0; piece < pieces; ++piece) {
      reader->seek(piece);
      reader->decode(batch);
      append(batch, second);
    }
  });
  require(rereads && first == second, "a second pass finds the same cells");
  return first;
}

}  // namespace

std::optional<Content> content_of(const std::string& file, const io::OpenOptions& options,
                                  bool as_text) {
  std::optional<Content> content;
  succeeds([&] { content = read_twice(*io::open_table({file}, options), as_text); });
  return content;
}

void use_table(const std::string& file, const io::OpenOptions& options, unsigned choice) {
  const bool is_judged = succeeds([&] {
    std::make_shared<table::Table>(io::open_table({file}, options), TableOptions{.targets = {"1"}},
                                   table::Needs{.has_classes = choice == 4}, Execution{});
  });
  static const std::array<Arguments, 8> ways{{{},
                                              {"--lambda", "0", "--inference"},
                                              {"--missing", "drop", "--json"},
                                              {"--weights", "2", "--report", "report.html"},
                                              {"--classify"},
                                              {"--categorical", "2", "--lambda", "1"},
                                              {"--splines", "all"},
                                              {"--na", "0", "--no-intercept"}}};
  if (!is_judged || choice >= 32) return;
  const Arguments reading{file, "--format", options.format};
  if (choice >= 24) {
    if (!run({"summarize", "--target", "1", "-o", "saved"}, reading)) return;
    require(run({"merge", "saved", "-o", "/dev/null"}), "a summary that was saved can be loaded");
    run({"fit", "saved"});
    return;
  }
  Arguments flags = ways.at(choice % ways.size());
  flags.insert(flags.end(), reading.begin(), reading.end());
  if (!run({"fit", "--target", "1", "-o", "saved"}, flags)) return;
  require(run({"show", "saved"}), "a model that was saved can be loaded");
  run({"predict", "saved"}, reading);
}

}  // namespace ridgeback::fuzz
