#include "store/encoding_parts.hpp"

#include <array>
#include <cmath>
#include <unordered_set>

#include "store/formula_parts.hpp"
#include "store/json_values.hpp"

namespace ridgeback::store {
namespace {

using table::Column;

constexpr std::array<std::string_view, 3> kinds{"number", "date", "category"};
constexpr std::array<std::string_view, 4> codings{"symmetric", "reference", "reference_after_first",
                                                  "every_level"};

Json json_of(const Column& column) {
  Json entry{{"name", column.name},
             {"kind", kinds.at(static_cast<std::size_t>(column.kind))},
             {"missing", column.missing}};
  if (column.is_category()) {
    entry.update({{"levels", column.levels}, {"shares", column.shares}});
  } else {
    entry.update({{"mean", column.mean},
                  {"deviation", column.deviation},
                  {"lowest", column.lowest},
                  {"highest", column.highest}});
  }
  if (column.day_first) entry["day_first"] = *column.day_first;
  if (column.decimal_mark) entry["decimal_comma"] = column.decimal_mark == ',';
  return entry;
}

Column column_in(const Json& entry) {
  Column column{.name = entry.at("name"),
                .kind = named<Column::Kind>(kinds, entry.at("kind"), "a column of its table")};
  column.missing = count_in(entry.at("missing"), "its table's count of missing values");
  if (entry.contains("day_first")) column.day_first = entry.at("day_first").get<bool>();
  if (entry.contains("decimal_comma"))
    column.decimal_mark = entry.at("decimal_comma").get<bool>() ? ',' : '.';
  if (!column.is_category()) {
    column.mean = entry.at("mean");
    column.deviation = entry.at("deviation");
    column.lowest = entry.at("lowest");
    column.highest = entry.at("highest");
    if (column.lowest <= column.mean && column.mean <= column.highest) return column;
    throw Damaged("its table has a column whose mean is outside its range");
  }
  entry.at("levels").get_to(column.levels);
  entry.at("shares").get_to(column.shares);
  const std::unordered_set<std::string_view> distinct(column.levels.begin(), column.levels.end());
  if (column.levels.empty() || distinct.size() != column.levels.size() ||
      column.shares.size() != distinct.size() ||
      std::ranges::any_of(column.shares, [](double share) { return share < 0 || share > 1; })) {
    throw Damaged("its table has a category whose levels and shares do not fit together");
  }
  return column;
}

void add_readings(const table::Readings& readings, Archive& archive) {
  Json units, others;
  for (const auto& [name, reading] : readings) {
    if (!reading.unit.value_or("").empty()) units[name] = reading.unit.value_or("");
    if (reading.is_usual() && reading.currency.empty()) continue;
    others[name] = {{"how", reading.how()},
                    {"given", reading.is_given},
                    {"scaled", reading.is_scaled},
                    {"currency", reading.currency},
                    {"codes", reading.codes}};
    if (!reading.is_usual()) archive.version = std::max(archive.version, 2);
  }
  if (!units.empty()) archive.metadata["table_units"] = units.dump();
  if (!others.empty()) archive.metadata["table_readings"] = others.dump();
}

table::Readings readings_in(const Archive& archive) {
  const auto by_name = [&](const char* key) {
    using Entries = std::map<std::string, Json>;
    return archive.metadata.contains(key) ? Json::parse(archive.metadata.at(key)).get<Entries>()
                                          : Entries();
  };
  table::Readings readings;
  for (const auto& [name, entry] : by_name("table_readings")) {
    const std::string how = entry.at("how");
    const std::optional<table::Reading> named =
        how.empty() ? table::Reading() : table::Reading::named(how);
    if (!named) throw Damaged("it has an unknown way to read a column");
    table::Reading& reading = readings[name] = *named;
    reading.is_given = entry.at("given");
    reading.is_scaled = entry.at("scaled");
    reading.currency = entry.at("currency");
    entry.at("codes").get_to(reading.codes);
  }
  for (const auto& [name, unit] : by_name("table_units"))
    readings[name].unit = unit.get<std::string>();
  return readings;
}

}  // namespace

void add_schema(const table::Schema& schema, Archive& archive) try {
  Json columns = Json::array();
  for (const Column& column : schema.columns) columns.push_back(json_of(column));
  archive.metadata["table"] =
      Json{{"columns", std::move(columns)}, {"na", schema.missing_texts}}.dump();
  add_readings(schema.readings, archive);
} catch (const Json::type_error&) {
  throw Damaged("a name or a level is not UTF-8");
}

void add_encoding(const table::Encoding& encoding, Archive& archive) {
  add_schema(encoding.schema, archive);
  archive.metadata["table_targets"] = encode_names(encoding.targets);
  if (encoding.record) add_formula(encoding, archive);
  if (const table::PlainTerms* plain = encoding.plain())
    archive.metadata["coding"] = codings.at(static_cast<std::size_t>(plain->coding()));
}

table::Schema schema_in(const Archive& archive) try {
  const Json described = Json::parse(text_at(archive, "table"));
  table::Schema schema{.missing_texts = described.at("na")};
  schema.readings = readings_in(archive);
  for (const Json& entry : described.at("columns")) schema.columns.push_back(column_in(entry));
  return schema;
} catch (const Json::exception&) {
  throw Damaged("the description of its table is not the JSON expected");
}

std::shared_ptr<const table::Encoding> encoding_in(const Archive& archive) {
  if (!archive.metadata.contains("table")) return nullptr;
  auto encoding = std::make_shared<table::Encoding>(
      table::Encoding{schema_in(archive), nullptr, names_at(archive, "table_targets")});
  if (archive.metadata.contains("formula")) {
    read_formula(archive, *encoding);
    return encoding;
  }
  encoding->terms = std::make_shared<table::PlainTerms>(
      encoding->schema, named<table::Coding>(codings, text_at(archive, "coding"), "its coding"));
  return encoding;
}

}  // namespace ridgeback::store
