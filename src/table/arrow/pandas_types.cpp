#include "table/arrow/pandas_types.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/arrow/typed_cells.hpp"

namespace ridgeback::table {
namespace {

constexpr std::int64_t milliseconds_a_day = 86'400'000;

/// A member of the JSON object under a key of the metadata; null if there is none.
nlohmann::json member_of(const ArrowSchema& schema, std::string_view key, const char* name) {
  auto object = nlohmann::json::parse(metadata_of(schema, key).value_or(""), nullptr, false);
  return object.contains(name) ? std::move(object[name]) : nlohmann::json();
}

/// The quotient rounded down, and what remains.
std::pair<std::int64_t, std::int64_t> divided(std::int64_t count, std::int64_t by) {
  const std::int64_t rest = (count % by + by) % by;
  return {(count - rest) / by, rest};
}

/// Months, quarters and years count from 1970, weeks from the one before, and working days from
/// its first day, a Thursday. Empty for other units.
std::string calendar_period(std::string_view unit, std::string_view end, std::int64_t ordinal) {
  using report::join;
  if (unit == "Y" || unit == "A") return join(1970 + ordinal);
  if (unit == "Q" || unit == "M") {
    const auto [years, part] = divided(ordinal, unit == "Q" ? 4 : 12);
    return join(1970 + years, unit == "Q" ? "Q" : part < 9 ? "-0" : "-", part + 1);
  }
  if (unit == "B") {
    const auto [weeks, weekday] = divided(ordinal + 3, 5);
    return date_text((7 * weeks + weekday - 3) * milliseconds_a_day);
  }
  if (unit != "W") return {};
  const std::size_t at = std::string_view("SUN MON TUE WED THU FRI SAT").find(end);
  const std::int64_t first = 7 * ordinal - 10 + Index(at == std::string_view::npos ? 0 : at / 4);
  return join(date_text(first * milliseconds_a_day), "/",
              date_text((first + 6) * milliseconds_a_day));
}

}  // namespace

std::optional<std::string_view> metadata_of(const ArrowSchema& schema, std::string_view key) {
  const char* at = schema.metadata;
  if (at == nullptr) return {};
  // A count of pairs, and then each key and value after its length.
  const auto take_size = [&] { return load<std::int32_t>(std::exchange(at, at + 4), 0); };
  const auto take_text = [&] {
    const std::int32_t size = take_size();
    return std::string_view(std::exchange(at, at + size), size);
  };
  for (std::int32_t pairs = take_size(); pairs > 0; --pairs) {
    const std::string_view name = take_text(), value = take_text();
    if (name == key) return value;
  }
  return {};
}

std::string parameter_of(const ArrowSchema& schema, std::string_view type, const char* name) {
  if (metadata_of(schema, "ARROW:extension:name") != type) return {};
  const nlohmann::json value = member_of(schema, "ARROW:extension:metadata", name);
  return value.is_string() ? value.get<std::string>() : "";
}

std::set<std::string> index_fields(const ArrowSchema& table) {
  std::set<std::string> names;
  // A range is described by an object, and has no field.
  for (const nlohmann::json& level : member_of(table, "pandas", "index_columns")) {
    if (level.is_string()) names.insert(level.get<std::string>());
  }
  return names;
}

std::string frequency_of(const ArrowSchema& schema) {
  return parameter_of(schema, "pandas.period", "freq");
}

double period_cell(std::string_view frequency, std::int64_t ordinal, Batch& batch) {
  // A multiple, as in "15min", still counts in the unit.
  const std::size_t first = std::min(frequency.find_first_not_of("0123456789"), frequency.size());
  const std::size_t dash = std::min(frequency.find('-'), frequency.size());
  const std::string_view unit = frequency.substr(first, dash - first);
  struct Named {
    std::string_view name, older_name;
    TimeUnit unit;
  };
  constexpr std::array<Named, 7> units{{{"D", "D", {milliseconds_a_day}},
                                        {"h", "H", {3'600'000}},
                                        {"min", "T", {60'000}},
                                        {"s", "S", {1000}},
                                        {"ms", "L", {1}},
                                        {"us", "U", {1, 1000}},
                                        {"ns", "N", {1, 1'000'000}}}};
  for (const Named& known : units) {
    if (unit == known.name || unit == known.older_name)
      return known.unit.text(ordinal, batch, date_text);
  }
  constexpr std::int64_t beyond_any_date = 10'000'000;
  std::string text = calendar_period(unit, frequency.substr(std::min(dash + 1, frequency.size())),
                                     std::clamp(ordinal, -beyond_any_date, beyond_any_date));
  if (text.empty()) throw InvalidInput("periods of ", report::quote(frequency), " are not known");
  return batch.keep(std::move(text));
}

std::string brackets_of(const ArrowSchema& schema) {
  const std::string closed = parameter_of(schema, "pandas.interval", "closed");
  return {closed == "left" || closed == "both" ? '[' : '(',
          closed == "left" || closed == "neither" ? ')' : ']'};
}

}  // namespace ridgeback::table
