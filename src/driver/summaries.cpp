#include <array>
#include <fstream>
#include <set>

#include "driver/outputs.hpp"
#include "driver/plan.hpp"
#include "driver/wording.hpp"
#include "job/table_summary.hpp"
#include "present/summary.hpp"
#include "report/text.hpp"

namespace ridgeback {
namespace {

using job::SummedTable;

SummedTable sum_up(driver::Origin& origin, const Spec& spec, const Caller& caller) {
  driver::check_summarize(spec, origin.kind());
  driver::keep_apart(origin.files(spec.target), {{"-o", spec.output}});
  driver::Plan plan = driver::plan_for(spec, caller);
  auto source =
      origin.open(spec.input, {.names = driver::names_in(plan.columns), .is_for_fit = true},
                  plan.columns.targets);
  SummedTable sums = SummedTable::of(std::move(source), plan.columns, plan.options.execution);
  if (!spec.output.empty()) sums.save(spec.output);
  return sums;
}

SummedTable merge_files(const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    // One that is named as a summary, or is not there, gets the reader's message.
    if (driver::is_summary(file) || file.ends_with(".rbs") ||
        !std::filesystem::is_regular_file(file))
      continue;
    throw InvalidInput(file, " is not a summary, and only summaries can be merged\nhint: if it is ",
                       "a table, run `ridgeback summarize` on it first");
  }
  SummedTable all = SummedTable::load(files[0]);
  std::set seen{std::filesystem::canonical(files[0])};
  for (std::size_t k = 1; k < files.size(); ++k) {
    const SummedTable next = SummedTable::load(files[k]);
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

bool driver::is_summary(const std::string& file) {
  std::error_code unreadable;
  if (file == "-" || !std::filesystem::is_regular_file(file, unreadable)) return false;
  // A header's length of 8 bytes, of which the upper are 0, and then its JSON.
  std::array<char, 10> start{};
  std::ifstream(file, std::ios::binary).read(start.data(), start.size());
  return std::string_view(start.data() + 4, 6) == std::string_view("\0\0\0\0{\"", 6);
}

TableSummary::TableSummary(SummedTable sums)
    : sums_(std::make_shared<SummedTable>(std::move(sums))) {}

TableSummary::TableSummary(Dataset rows, const Spec& spec, const Caller& caller)
    : TableSummary(
          driver::on_behalf_of(caller, [&] { return sum_up(rows.origin(), spec, caller); })) {}

TableSummary TableSummary::load(const std::vector<std::string>& files, const std::string& output) {
  if (files.empty()) throw InvalidInput("no summary is given\nhint: name a file");
  driver::keep_apart(files, {{"-o", output}});
  TableSummary all(merge_files(files));
  if (!output.empty()) all.save(output);
  return all;
}

void TableSummary::check(const Spec& spec, const Caller& caller) {
  driver::on_behalf_of(caller, [&] { driver::check_fit(spec, driver::DataKind::summary); });
}

TableSummary TableSummary::merged(const TableSummary& other) const {
  SummedTable all = *sums_;
  all.merge(*other.sums_);
  return TableSummary(std::move(all));
}

void TableSummary::save(const std::filesystem::path& file) const { sums_->save(file); }

std::string TableSummary::text() const {
  const Index rows = sums_->sums.rows(), dropped = sums_->account.dropped() + sums_->rows - rows;
  const Index columns =
      sums_->columns.empty() ? sums_->sums.features() : std::ssize(sums_->columns);
  return present::fact("Rows",
                       report::grouped(rows) + " summed" +
                           (dropped > 0 ? ", " + report::grouped(dropped) + " dropped" : "")) +
         present::fact("Columns", report::grouped(columns));
}

std::vector<std::string> TableSummary::notes() const {
  std::vector<std::string> all = sums_->account.notes;
  if (sums_->sums.rows() == 0)
    all.emplace_back(
        "there is no row to use, so the summary is empty; it can be merged all the same");
  return all;
}

}  // namespace ridgeback
