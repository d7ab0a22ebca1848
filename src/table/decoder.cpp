#include "table/decoder.hpp"

#include <algorithm>
#include <cmath>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/missing_codes.hpp"
#include "table/cells/numerals.hpp"
#include "table/cells/unicode.hpp"
#include "table/judge/judge.hpp"
#include "table/text_map.hpp"

namespace ridgeback::table {

using report::join;
using report::quote;

void Surprises::add(const Surprises& later) {
  for (const auto kind : {&Surprises::far, &Surprises::unseen, &Surprises::missing,
                          &Surprises::unseen_class, &Surprises::held}) {
    Kind& own = this->*kind;
    const Kind& more = later.*kind;
    if (own.rows == 0) {
      own = more;
      continue;
    }
    own.rows += more.rows;
    for (std::size_t j = 0; j < more.columns.size(); ++j)
      own.columns[j] = own.columns[j] || more.columns[j];
  }
}

std::vector<std::string> Surprises::notes(const Schema& schema, const Source& source) const {
  std::vector<std::string> all;
  const auto add = [&](const Kind& kind, const char* one, const char* many, const char* effect) {
    if (kind.rows == 0) return;
    std::vector<std::string> names;
    for (std::size_t j = 0; j < kind.columns.size(); ++j) {
      if (kind.columns[j]) names.push_back(quote(schema.columns[j].name));
    }
    all.push_back(join(report::counted(kind.rows, "row"), " ", kind.rows == 1 ? one : many, " in ",
                       report::listed(names), effect, " (first: ", source.describe(kind.first),
                       ")"));
  };
  add(far, "lies far outside the training data", "lie far outside the training data", "");
  add(unseen, "has a level not seen in training", "have a level not seen in training",
      ", taken as the average level");
  add(missing, "lacks a value", "lack a value", ", taken as the training mean");
  add(unseen_class, "has a class not seen in training", "have a class not seen in training",
      ", counted as wrong");
  return all;
}

Index Request::add(Index column, bool as_text) {
  const auto [entry, is_new] = positions_.try_emplace(column, std::ssize(columns_));
  if (is_new) columns_.push_back({column});
  columns_[entry->second].as_text |= as_text;
  return entry->second;
}

struct Decoder::State {
  const Schema& schema;
  const Source& source;
  std::vector<Index> columns, positions;  // In the source, and in a batch.
  std::unordered_map<Index, Usage> usages;
  CellOptions options;
  Vocabulary vocabulary;
  struct Levels {
    TextMap positions;
    bool match_by_value = true;  // Unless that would confuse two, such as 4.1 and 4.10.
  };
  std::vector<Levels> levels;
  std::unordered_map<Index, Reading> readings;

  [[nodiscard]] const Reading& reading_of(Index j) const {
    static const Reading plain{.unit = ""};
    const auto found = readings.find(j);
    return found != readings.end() ? found->second : plain;
  }

  [[noreturn]] void refuse(Place place, Index j, const std::string& fault,
                           const std::string& advice) const {
    throw InvalidInput(describe(source, place, columns[j]), ": ", fault, "\nhint: ", advice);
  }

  /// Where the user and the file say nothing, the training table's customs hold.
  [[nodiscard]] std::optional<Custom> custom_for(const Meaning& meaning,
                                                 const Column& column) const {
    if (const auto given = vocabulary.custom_for(meaning.kind)) return given;
    if (meaning.kind == Meaning::Kind::date) {
      if (!column.day_first) return {};
      return *column.day_first ? Custom::day_first : Custom::month_first;
    }
    if (!column.decimal_mark) return {};
    return column.decimal_mark == ',' ? Custom::comma : Custom::point;
  }

  /// A number, a date or missing.
  [[nodiscard]] double value_of(std::string_view text, Place place, Index j) const {
    const Column& column = schema.columns[j];
    const Reading& reading = reading_of(j);
    Meaning meaning = vocabulary.meaning_of(text, reading);
    const auto refuse_unit = [&](const std::string& unit) {
      refuse(place, j, join(quote(text), " is not in ", quote(unit), ", as the training rows were"),
             "convert the column to that unit");
    };
    if (meaning.kind == Meaning::Kind::word) {
      // A column that was fitted as 0 and 1 may come as booleans.
      const std::string level = vocabulary.level_named(text);
      if ((level == "true" || level == "false") && column.lowest == 0 && column.highest == 1)
        return level == "true" ? 1 : 0;
      const std::optional<Numeral> numeral = Numeral::of(text);
      if (numeral && reading.unit != "" && !numeral->unit(reading.is_scaled).name.empty())
        refuse_unit(reading.unit.value_or(""));
      refuse_kind(text, place, j);
    }
    if (!reading.currency.empty() && !meaning.currency.empty() &&
        meaning.currency != reading.currency)
      refuse_unit(reading.currency);
    if (reading.unit != "" &&
        (meaning.has(Trait::has_unit) || (!meaning.currency.empty() && reading.currency.empty() &&
                                          !text.ends_with(reading.unit.value_or("")))))
      refuse_unit(reading.unit.value_or(""));
    const std::optional<Custom> custom = custom_for(meaning, column);
    if (custom) meaning.follow(*custom);
    if (meaning.other) {
      refuse(
          place, j,
          join(quote(text), " could be ", level_of(meaning.cell), " or ", level_of(*meaning.other)),
          advice_on_readings(text, meaning, column.name, options));
    }
    if (meaning.kind == Meaning::Kind::date && custom && meaning.custom == opposite(*custom)) {
      refuse(place, j,
             join(quote(text), " is no date with the ",
                  custom == Custom::day_first ? "day" : "month", " first"),
             "give " + option(options, "date-order", custom == Custom::day_first ? "mdy" : "dmy"));
    }
    // A float that is also wanted as text has come in its shortest digits.
    const bool is_float = source.headings()[columns[j]].type == Heading::Type::single_precision;
    return is_float ? static_cast<float>(meaning.cell) : meaning.cell;
  }

  [[noreturn]] void refuse_kind(std::string_view text, Place place, Index j) const {
    const Column& column = schema.columns[j];
    refuse(place, j,
           join("expected a ", column.kind == Column::Kind::date ? "date" : "number", ", found ",
                quote(text)),
           advice_on_cell(text, column.name, column.kind, reading_of(j), options));
  }

  /// The level that the text's value would be, if it has one.
  [[nodiscard]] std::optional<std::string> by_value(std::string_view text, Index j) const {
    Meaning meaning = vocabulary.meaning_of(text);
    if (const auto custom = custom_for(meaning, schema.columns[j])) meaning.follow(*custom);
    const bool is_code =
        meaning.is_plain && text.find('E') != text.npos && is_spelled_as_code(text);
    if (is_blank(meaning.cell) || meaning.other || is_code) return {};
    return level_of(meaning.cell);
  }

  /// Another program may have written 2134 for the level 02134, or 1 for true.
  [[nodiscard]] Levels levels_of(Index j) const {
    Levels found;
    TextMap& known = found.positions;
    TextMap values;
    for (const std::string& level : schema.columns[j].levels) known.emplace(level, known.size());
    for (const auto& [level, position] : known) {
      const bool is_count = level[0] != '0' && level.find_first_not_of("0123456789") == level.npos;
      const std::optional<std::string> value = is_count ? std::nullopt : by_value(level, j);
      if (value && value != level)
        found.match_by_value &= !known.contains(*value) && values.emplace(*value, position).second;
    }
    if (!found.match_by_value) values.clear();
    if (known.contains("false") && known.contains("true"))
      values.insert({{"0", known.at("false")}, {"1", known.at("true")}});
    for (const auto& [level, position] : known) {
      if (std::string same = composed(level); same != level)
        values.emplace(std::move(same), position);
    }
    known.insert(values.begin(), values.end());
    return found;
  }

  /// NaN for one not seen in training. Empty text is the missing level.
  [[nodiscard]] double level_named(std::string_view text, Index j, bool& is_missing) const {
    const TextMap& known = levels[j].positions;
    if (const auto found = known.find(text);
        found != known.end() && !text.empty() &&
        (options.na.empty() || !vocabulary.level_named(text, true).empty()))
      return found->second;
    const std::string level = vocabulary.level_named(text);
    is_missing = level.empty();
    if (const auto found = known.find(level); found != known.end()) return found->second;
    if (is_missing || !levels[j].match_by_value) return missing_cell;
    const std::optional<std::string> value = by_value(level, j);
    const auto found = value ? known.find(*value) : known.end();
    return found != known.end() ? found->second : missing_cell;
  }

  [[nodiscard]] double decode(const Batch& batch, Index row, Index j, bool& is_missing) const {
    double cell = batch.row(row)[positions[j]];
    const Column& column = schema.columns[j];
    if (column.is_category()) {
      if (is_text(cell)) return level_named(batch.text(cell), j, is_missing);
      return level_named(is_blank(cell) ? "" : level_of(cell), j, is_missing);
    }
    const Reading& reading = reading_of(j);
    if (is_text(cell)) {
      cell = value_of(batch.text(cell), batch.place(row), j);
    } else if (!std::isnan(cell) && !reading.pattern.empty()) {
      cell = value_of(level_of(cell), batch.place(row), j);
    }
    is_missing = is_blank(cell) || vocabulary.is_missing(cell);
    if (is_missing) return missing_cell;
    if (is_date(cell) != (column.kind == Column::Kind::date))
      refuse_kind(level_of(cell), batch.place(row), j);
    if (is_date(cell)) cell = days_of(cell);
    is_missing = std::ranges::count(reading.codes, cell) > 0 ||
                 (!reading.is_given && is_new_code(cell, column));
    return is_missing ? missing_cell : cell;
  }
};

Decoder::Decoder(const Schema& schema, const Source& source, std::vector<Index> columns,
                 std::unordered_map<Index, Usage> usages, const CellOptions& options,
                 Request& request) {
  std::vector<Index> positions(columns.size(), unread);
  std::vector<std::string> na = schema.missing_texts;
  na.insert(na.end(), options.na.begin(), options.na.end());
  const Readings given = readings_given(source, options);
  std::unordered_map<Index, Reading> readings;
  for (Index j = 0; j < std::ssize(columns); ++j) {
    if (columns[j] == unread) continue;
    const Heading& heading = source.headings()[columns[j]];
    const auto saved = schema.readings.find(schema.columns[j].name);
    const auto now = given.find(heading.name);
    bool as_text = schema.columns[j].is_category();
    if (saved != schema.readings.end() || now != given.end()) {
      Reading& reading = readings[j] = saved != schema.readings.end() ? saved->second : Reading();
      if (now != given.end()) reading.take(now->second);
      if (!reading.unit) reading.unit = "";
      as_text |= reading.needs_text(heading.type != Heading::Type::unknown);
    }
    positions[j] = request.add(columns[j], as_text);
  }
  auto state =
      std::make_unique<State>(State{schema,
                                    source,
                                    std::move(columns),
                                    std::move(positions),
                                    std::move(usages),
                                    options,
                                    {std::move(na), source.decimal_mark(), options.day_first}});
  state->readings = std::move(readings);
  for (Index j = 0; j < std::ssize(schema.columns); ++j)
    state->levels.push_back(state->levels_of(j));
  state_ = std::move(state);
}

Decoder::~Decoder() = default;

Surprises Decoder::decode(const Batch& batch, Index features, Batch& decoded) const {
  const std::vector<Column>& columns = state_->schema.columns;
  const Index width = std::ssize(columns);
  // A plain number between these needs no further look. Other kinds of column have none between.
  std::vector<double> lowest(width, INFINITY), highest(width, -INFINITY);
  const auto reach = [](const Column& column) { return column.highest / 2 - column.lowest / 2; };
  for (Index j = 0; j < width && !state_->vocabulary.has_missing_numbers(); ++j) {
    if (columns[j].kind != Column::Kind::number) continue;
    lowest[j] = columns[j].lowest - reach(columns[j]);
    highest[j] = columns[j].highest + reach(columns[j]);
  }
  std::vector<Usage> usages(width);
  for (const auto& [j, usage] : state_->usages) {
    usages[j] = usage;
    lowest[j] = usage.codes.empty() ? std::max(lowest[j], columns[j].lowest) : INFINITY;
  }

  for (const auto& [j, reading] : state_->readings) {
    if (!reading.codes.empty()) lowest[j] = INFINITY;
  }

  Surprises found;
  decoded.start(batch.rows(), width);
  for (Index i = 0; i < batch.rows(); ++i) {
    double* row = decoded.row(i);
    decoded.set_place(i, batch.place(i));
    Surprises::Kind *far = nullptr, *unseen = nullptr, *missing = nullptr, *unseen_class = nullptr;
    const auto note = [&](Surprises::Kind& kind, Surprises::Kind*& in_row, Index j) {
      if (kind.rows == 0) kind = {0, std::vector<bool>(width), batch.place(i)};
      if (in_row == nullptr) ++(in_row = &kind)->rows;
      kind.columns[j] = true;
    };
    for (Index j = 0; j < width; ++j) {
      if (state_->positions[j] == unread) {
        row[j] = columns[j].mean;  // For a category, 0.
        continue;
      }
      row[j] = batch.row(i)[state_->positions[j]];
      if (row[j] >= lowest[j] && row[j] <= highest[j]) continue;
      bool is_missing = false;
      const double cell = row[j] = state_->decode(batch, i, j, is_missing);
      const Column& column = columns[j];
      if (j >= features) {
        if (!column.is_category() || !std::isnan(cell) || is_missing) continue;
        row[j] = -1;
        note(found.unseen_class, unseen_class, j);
      } else if (is_missing && std::isnan(column.mean)) {
        state_->refuse(
            batch.place(i), j, "the value is missing",
            "fill it in; only a model that was fitted to a table has means to fill with");
      } else if (is_missing && state_->options.missing == Missing::error) {
        state_->refuse(batch.place(i), j, "the value is missing",
                       "fill it in, or give " + option(state_->options, "missing", "fill"));
      } else if (column.is_category()) {
        if (std::isnan(cell) && !usages[j].is_idle) note(found.unseen, unseen, j);
      } else if (is_missing) {
        if (column.missing == 0) note(found.missing, missing, j);
      } else if (const auto codes = usages[j].codes;
                 !codes.empty() && !std::ranges::binary_search(codes, cell)) {
        note(found.unseen, unseen, j);
      } else if (usages[j].is_idle) {
        continue;  // Noise in it is far from its range, and does no harm.
      } else if (cell <= usages[j].above || cell < column.lowest - reach(column) ||
                 cell > column.highest + reach(column)) {
        note(found.far, far, j);
      }
    }
  }
  return found;
}

}  // namespace ridgeback::table
