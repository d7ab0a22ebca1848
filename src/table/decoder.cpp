#include "table/decoder.hpp"

#include <cmath>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/dates.hpp"
#include "table/judge.hpp"
#include "table/text_map.hpp"

namespace ridgeback::table {

using report::join;
using report::quote;

void Surprises::add(const Surprises& later) {
  for (const auto kind :
       {&Surprises::far, &Surprises::unseen, &Surprises::missing, &Surprises::unseen_class}) {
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
  CellOptions options;
  Vocabulary vocabulary;
  std::vector<TextMap> levels;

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
    Meaning meaning = vocabulary.meaning_of(text);
    if (meaning.kind == Meaning::Kind::word) refuse_kind(text, place, j);
    const std::optional<Custom> custom = custom_for(meaning, column);
    if (custom) meaning.follow(*custom);
    if (meaning.other) {
      refuse(
          place, j,
          join(quote(text), " could be ", level_of(meaning.cell), " or ", level_of(*meaning.other)),
          advice_on_readings(meaning, options));
    }
    if (meaning.kind == Meaning::Kind::date && custom && meaning.custom == opposite(*custom)) {
      refuse(place, j,
             join(quote(text), " is no date with the ",
                  custom == Custom::day_first ? "day" : "month", " first"),
             "give " + option(options, "date-order", custom == Custom::day_first ? "mdy" : "dmy"));
    }
    return meaning.cell;
  }

  [[noreturn]] void refuse_kind(std::string_view text, Place place, Index j) const {
    const Column& column = schema.columns[j];
    refuse(place, j,
           join("expected a ", column.kind == Column::Kind::date ? "date" : "number", ", found ",
                quote(text)),
           text == column.name ? "remove the repeated header"
                               : join("correct the cell, or give ", option(options, "na", text),
                                      " if it means missing"));
  }

  /// NaN for one not seen in training. Empty text is the missing level.
  [[nodiscard]] double level_named(std::string_view text, Index j, bool& is_missing) const {
    const TextMap& known = levels[j];
    if (const auto found = known.find(text);
        found != known.end() && !text.empty() && options.na.empty())
      return found->second;
    const std::string level = vocabulary.level_named(text);
    is_missing = level.empty();
    if (const auto found = known.find(level); found != known.end()) return found->second;
    Meaning meaning = vocabulary.meaning_of(text);
    if (meaning.kind == Meaning::Kind::word || is_missing) return missing_cell;
    if (const auto custom = custom_for(meaning, schema.columns[j])) meaning.follow(*custom);
    const auto found = known.find(level_of(meaning.cell));
    return found != known.end() ? found->second : missing_cell;
  }

  [[nodiscard]] double decode(const Batch& batch, Index row, Index j, bool& is_missing) const {
    double cell = batch.row(row)[positions[j]];
    const Column& column = schema.columns[j];
    if (column.is_category()) {
      if (is_text(cell)) return level_named(batch.text(cell), j, is_missing);
      return level_named(std::isnan(cell) && !is_date(cell) ? "" : level_of(cell), j, is_missing);
    }
    if (is_text(cell)) cell = value_of(batch.text(cell), batch.place(row), j);
    is_missing = (std::isnan(cell) && !is_date(cell)) || vocabulary.is_missing(cell);
    if (is_missing) return missing_cell;
    if (is_date(cell) != (column.kind == Column::Kind::date))
      refuse_kind(level_of(cell), batch.place(row), j);
    return is_date(cell) ? days_of(cell) : cell;
  }
};

Decoder::Decoder(const Schema& schema, const Source& source, std::vector<Index> columns,
                 const CellOptions& options, Request& request) {
  std::vector<Index> positions(columns.size());
  std::vector<std::string> na = schema.missing_texts;
  na.insert(na.end(), options.na.begin(), options.na.end());
  std::vector<TextMap> levels(schema.columns.size());
  for (std::size_t j = 0; j < levels.size(); ++j) {
    positions[j] =
        columns[j] == unread ? unread : request.add(columns[j], schema.columns[j].is_category());
    for (const std::string& level : schema.columns[j].levels)
      levels[j].emplace(level, double(levels[j].size()));
    if (levels[j].contains("false") && levels[j].contains("true")) {
      for (const auto& [digit, word] : {std::pair("0", "false"), std::pair("1", "true")})
        levels[j].emplace(digit, double{levels[j].at(word)});
    }
  }
  state_ = std::make_unique<State>(State{schema,
                                         source,
                                         std::move(columns),
                                         std::move(positions),
                                         options,
                                         {std::move(na), source.decimal_mark(), options.day_first},
                                         std::move(levels)});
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
        if (std::isnan(cell)) note(found.unseen, unseen, j);
      } else if (is_missing) {
        if (column.missing == 0) note(found.missing, missing, j);
      } else if (cell < column.lowest - reach(column) || cell > column.highest + reach(column)) {
        note(found.far, far, j);
      }
    }
  }
  return found;
}

}  // namespace ridgeback::table
