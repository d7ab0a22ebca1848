#include "command.hpp"
#include "ridgeback/dataset.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

constexpr const char* summarize_description =
    R"(Sum up some rows of a table in a small file, to be merged with others and fitted.

  ridgeback summarize january.csv --target price -o january.rbs
  ridgeback merge january.rbs february.rbs -o winter.rbs
  ridgeback fit winter.rbs -o prices.rbm

The model is that of all the rows in one file, with GCV in place of leave-one-out. Give every
file the same flags. A summary takes about 8 bytes times the square of the number of terms.)";

constexpr const char* merge_description =
    R"(Merge summaries into that of all their rows.

  ridgeback merge january.rbs february.rbs -o winter.rbs

Columns and levels are matched by name. The result can be merged again, or fitted.)";

struct SummaryArguments {
  std::vector<std::string> files;
  Spec spec;
};

void describe(const TableSummary& summary) {
  tell_all("note", summary.notes());
  print(summary.text());
}

}  // namespace

void add_summaries(Command& program) {
  const auto parts = std::make_shared<SummaryArguments>();
  Command command = program.subcommand(
      "summarize", "Sum up a part of a table, for merge and fit.", summarize_description,
      [parts] { describe({Dataset::files(parts->files), parts->spec, caller()}); });
  command.positional("FILE", parts->files, files_help);
  command.options(summarize_options(parts->spec));
  command.require("--output");
  command.require("--target");

  const auto merging = std::make_shared<SummaryArguments>();
  command = program.subcommand("merge", "Merge summaries.", merge_description, [merging] {
    describe(TableSummary::load(merging->files, merging->spec.output));
  });
  command.positional("SUMMARY", merging->files, "Files that summarize, merge or Python wrote.");
  command.option("-o,--output", "SUMMARY", merging->spec.output, "The file to write. Required.");
  command.require("--output");
}

}  // namespace ridgeback::cli
