#include "summaries.hpp"

#include <array>
#include <fstream>
#include <set>

#include "job/summary.hpp"
#include "job/table_summary.hpp"
#include "report/text.hpp"
#include "table.hpp"
#include "target_files.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

using job::TableSummary;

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

struct SummarizeArguments {
  TableArguments table;
  TableOptions columns;
  std::string output;
};

struct MergeArguments {
  std::vector<std::string> files;
  std::string output;
};

void save_and_describe(const TableSummary& summary, const std::string& output) {
  summary.save(output);
  if (summary.sums.rows() == 0)
    tell("note", "there is no row to use, so the summary is empty; it can be merged all the same");
  const Index dropped = summary.account.dropped() + summary.rows - summary.sums.rows();
  print(
      job::fact("Rows", report::grouped(summary.sums.rows()) + " summed" +
                            (dropped > 0 ? ", " + report::grouped(dropped) + " dropped" : "")) +
      job::fact("Columns", report::grouped(summary.columns.empty() ? summary.sums.features()
                                                                   : std::ssize(summary.columns))));
}

void summarize(const SummarizeArguments& arguments) {
  keep_apart(input_files(arguments.table, arguments.columns.targets), {{"-o", arguments.output}});
  if (has_summary(arguments.table.files))
    throw InvalidInput("summarize reads tables, and was given a summary\nhint: use merge");
  TableOptions columns = arguments.table.completed(arguments.columns);
  auto source =
      with_target_files(arguments.table.open(columns), arguments.table, columns.targets, true);
  const TableSummary summary =
      TableSummary::of(std::move(source), columns, arguments.table.execution());
  for (const std::string& note : summary.account.notes) tell("note", note);
  save_and_describe(summary, arguments.output);
}

TableSummary merged(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    // One that is named as a summary, or is not there, gets the reader's message.
    if (has_summary({file}) || file.ends_with(".rbs") || !std::filesystem::is_regular_file(file))
      continue;
    throw InvalidInput(file, " is not a summary, and only summaries can be merged\nhint: if it is ",
                       "a table, run `ridgeback summarize` on it first");
  }
  TableSummary all = TableSummary::load(files[0]);
  std::set seen{std::filesystem::canonical(files[0])};
  for (std::size_t k = 1; k < files.size(); ++k) {
    const TableSummary next = TableSummary::load(files[k]);
    if (!seen.insert(std::filesystem::canonical(files[k])).second)
      throw InvalidInput(files[k],
                         " is given twice, and its rows would count twice\nhint: drop one");
    try {
      all.merge(next);
    } catch (const InvalidInput& fault) {
      throw InvalidInput(files[0], k > 1 ? " with those after it," : "", " and ", files[k], ": ",
                         fault.what());
    }
  }
  return all;
}

}  // namespace

bool has_summary(const std::vector<std::string>& files) {
  return std::ranges::any_of(files, [](const std::string& file) {
    std::error_code unreadable;
    if (file == "-" || !std::filesystem::is_regular_file(file, unreadable)) return false;
    // A header's length of 8 bytes, of which the upper are 0, and then its JSON.
    std::array<char, 10> start{};
    std::ifstream(file, std::ios::binary).read(start.data(), start.size());
    return std::string_view(start.data() + 4, 6) == std::string_view("\0\0\0\0{\"", 6);
  });
}

job::Outcome fit_summaries(const std::vector<std::string>& files,
                           const std::vector<std::string>& flags,
                           const std::vector<std::string>& targets, const Options& options) {
  const std::set<std::string> allowed{
      "FILE",     "--output", "--json",   "--target", "--no-intercept", "--no-standardize",
      "--lambda", "--alpha",  "--select", "--one-se", "--per-target",   "--threads"};
  for (const std::string& flag : flags) {
    if (allowed.contains(flag)) continue;
    throw InvalidInput(flag, " needs the rows, which a summary does not have\nhint: drop it; ",
                       "flags that choose and read columns go to summarize");
  }
  if (std::ranges::count(flags, "--select") > 0 &&
      options.tuning.criterion == Criterion::leave_one_out) {
    throw InvalidInput("leave-one-out needs the rows, which a summary does not have\nhint: give ",
                       "--select gcv or evidence, or fit the files themselves");
  }
  const TableSummary summary = merged(files);
  if (summary.sums.rows() == 0)
    throw InvalidInput("the summary has no rows\nhint: merge it with one that has some");
  const std::vector<std::string>& own = summary.sums.target_names;
  if (!targets.empty() && !std::ranges::is_permutation(targets, own)) {
    throw InvalidInput("--target is ", report::listed(targets), ", but the summary predicts ",
                       own.empty() ? "columns without names" : report::listed(own),
                       "\nhint: drop --target, or give it to summarize");
  }
  return summary.fit(options);
}

void add_summaries(Command& program) {
  const auto parts = std::make_shared<SummarizeArguments>();
  Command command = program.subcommand("summarize", "Sum up a part of a table, for merge and fit.",
                                       summarize_description, [parts] { summarize(*parts); });
  command.positional("FILE", parts->table.files, files_help);
  command.option("-o,--output", "SUMMARY", parts->output, "The file to write. Required.");
  command.require("--output");
  command.section("THE COLUMNS, AS FOR FIT");
  TableOptions& columns = parts->columns;
  command.option("--target", "COLUMN", columns.targets, "Required; may be repeated.");
  command.option("--features", "COLUMNS", columns.features, "Default: every other column.");
  command.option("--categorical", "COLUMNS", columns.categorical,
                 "Take these as levels, whatever this file holds in them.");
  command.option("--weights", "COLUMN", columns.weights, "Each row's weight, 0 or more.");
  command.require("--target");
  parts->table.declare(command, true);
  command.option("--memory", "SIZE", parts->table.memory, "Stay under this much, such as 300MB.");

  const auto merging = std::make_shared<MergeArguments>();
  command = program.subcommand("merge", "Merge summaries.", merge_description, [merging] {
    keep_apart(merging->files, {{"-o", merging->output}});
    save_and_describe(merged(merging->files), merging->output);
  });
  command.positional("SUMMARY", merging->files, "Files that summarize, merge or Python wrote.");
  command.option("-o,--output", "SUMMARY", merging->output, "The file to write. Required.");
  command.require("--output");
}

}  // namespace ridgeback::cli
