// What a table adds to a summary's file. docs/model-format.md describes it.

#include <array>
#include <set>

#include "job/table_summary.hpp"
#include "store/encoding_parts.hpp"
#include "store/json_values.hpp"
#include "store/summary_file.hpp"

namespace ridgeback::job {
namespace {

using store::Damaged;
using store::Json;
using store::named;
using table::PartColumn;

constexpr std::array<std::string_view, 4> states{"summed", "empty", "counted", "abandoned"};
constexpr std::array<std::string_view, 3> treatments{"fill", "drop", "error"};

Index count_in(const Json& count) { return store::count_in(count, "a count in its table"); }

Json json_of(const PartColumn& part) {
  Json entry{{"state", states.at(static_cast<std::size_t>(part.state))},
             {"chosen", part.is_chosen},
             {"weight", part.weight}};
  const table::Spread& numbers = part.numbers;
  if (numbers.count > 0 && std::isfinite(numbers.sum))
    entry["numbers"] = {numbers.count, numbers.sum, numbers.lowest, numbers.highest};
  if (part.state == PartColumn::State::counted) entry["hashes"] = part.distinct.hashes;
  return entry;
}

PartColumn part_in(const Json& entry, table::Column column, Index rows) {
  PartColumn part{.column = std::move(column),
                  .state = named<PartColumn::State>(states, entry.at("state"), "a column's state"),
                  .is_chosen = entry.at("chosen"),
                  .weight = entry.at("weight")};
  if (entry.contains("numbers")) {
    const Json& numbers = entry.at("numbers");
    part.numbers.count = count_in(numbers.at(0));
    part.numbers.sum = numbers.at(1);
    part.numbers.lowest = numbers.at(2);
    part.numbers.highest = numbers.at(3);
  }
  if (entry.contains("hashes")) part.distinct.merge({entry.at("hashes")});
  const bool is_category = part.column.is_category();
  if (part.weight < 0 || part.column.missing > rows ||
      (is_category && (part.weight == 0 || part.state != PartColumn::State::summed))) {
    throw Damaged("what it says of a column does not fit its rows");
  }
  return part;
}

void read_table(const store::Archive& archive, SummedTable& summary) try {
  table::Schema schema = store::schema_in(archive);
  const Json part = Json::parse(text_at(archive, "table_part"));
  summary.rows = count_in(part.at("rows"));
  summary.account = {
      .rows_without_target = count_in(part.at("rows_without_target")),
      .incomplete_rows = count_in(part.at("incomplete_rows")),
      .totals = count_in(part.value("totals", Json(unsigned(part.at("had_totals").get<bool>()))))};
  for (const Json& name : part.at("row_names"))
    summary.account.left_out.push_back({name, table::Account::Reason::row_names});
  summary.missing_texts = std::move(schema.missing_texts);
  summary.readings = std::move(schema.readings);
  summary.missing =
      named<Missing>(treatments, part.at("missing"), "its treatment of missing values");
  summary.weights = part.at("weights");
  std::set<std::string> names;
  for (table::Column& column : schema.columns) {
    if (!names.insert(column.name).second) throw Damaged("two of its columns have one name");
    const Json& entry = part.at("columns").at(summary.columns.size());
    summary.columns.push_back(part_in(entry, std::move(column), summary.rows));
  }
  const Summary& sums = summary.sums;
  if (sums.rows() == 0 || sums.rows() > summary.rows || sums.target_names.empty() ||
      sums.feature_names.empty() ||
      sums.feature_names != SummedTable::held_terms(summary.summed()).names()) {
    throw Damaged("its sums are not those of its table");
  }
} catch (const Json::exception&) {
  throw Damaged("the description of its table is not the JSON expected");
}

void read_dropped_rows(const std::string& text, table::Account& account) try {
  const Json counts = Json::parse(text);
  account.rows_without_target = count_in(counts.at(0));
  account.incomplete_rows = count_in(counts.at(1));
} catch (const Json::exception&) {
  throw Damaged("its counts of dropped rows are not the JSON expected");
}

}  // namespace

void SummedTable::save(const std::filesystem::path& file) const try {
  store::Archive archive = store::archive_of(sums);
  if (columns.empty()) {
    if (account.dropped() > 0) {
      archive.metadata["dropped_rows"] =
          Json::array({account.rows_without_target, account.incomplete_rows}).dump();
    }
    return store::write_archive(file, store::summary_format, std::move(archive));
  }
  table::Schema schema{.missing_texts = missing_texts, .readings = readings};
  Json parts = Json::array(), row_names = Json::array();
  for (const PartColumn& part : columns) {
    schema.columns.push_back(part.column);
    parts.push_back(json_of(part));
  }
  for (const table::Account::LeftOut& column : account.left_out) row_names.push_back(column.name);
  store::add_schema(schema, archive);
  archive.metadata["table_part"] = Json{
      {"columns", std::move(parts)},
      {"rows", rows},
      {"rows_without_target", account.rows_without_target},
      {"incomplete_rows", account.incomplete_rows},
      {"had_totals", account.totals > 0},
      {"totals", account.totals},
      {"row_names", std::move(row_names)},
      {"missing", treatments.at(static_cast<std::size_t>(missing))},
      {"weights", weights}}.dump();
  if (!is_plain()) archive.metadata["encoded"] = "true";
  store::write_archive(file, store::summary_format, std::move(archive));
} catch (const Damaged& fault) {
  throw InvalidInput("cannot save the summary as ", file.string(), ": ", fault.what());
}

SummedTable SummedTable::load(const std::filesystem::path& file) try {
  const store::Archive archive = store::read_archive(file, store::summary_format);
  SummedTable summary{.sums = store::summary_in(archive)};
  summary.rows = summary.sums.rows();
  if (archive.metadata.contains("table")) read_table(archive, summary);
  if (const auto found = archive.metadata.find("dropped_rows"); found != archive.metadata.end())
    read_dropped_rows(found->second, summary.account);
  return summary;
} catch (const Damaged& fault) {
  store::refuse_summary(file, fault);
}

}  // namespace ridgeback::job
