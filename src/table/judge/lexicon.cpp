#include "table/judge/lexicon.hpp"

#include <cmath>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/batches.hpp"
#include "table/cells/dates.hpp"
#include "table/judge/guess.hpp"
#include "table/text_map.hpp"

namespace ridgeback::table {

struct Lexicon::Column {
  std::shared_mutex mutex;
  Words words;
  TextMap cells;  // Of every spelling that has an entry.
  TextFinder finder;
  Index texts_seen = 0, distinct_words = 0, bytes = 0;
  std::optional<Custom> mark, order;
  bool as_levels = false;
  // Of very many different words, those that show a way to read them are not held but read.
  static constexpr Index many_words = 10'000;
  bool has_guessed = false, moves_dates = false;

  [[nodiscard]] std::optional<Custom> shown(Custom either) const {
    if (words.first(either)) return either;
    return words.first(opposite(either)) ? std::optional(opposite(either)) : std::nullopt;
  }

  /// Identifiers and free text must not be held for the whole of a long file. At this rate of new
  /// words, a category would be past the limit of levels anyway.
  [[nodiscard]] bool looks_unique() const {
    return (distinct_words > most_levels / 5 || bytes > longest_cell) &&
           10 * distinct_words > 9 * texts_seen;
  }
};

Lexicon::Lexicon(const Source& source, const Roles& roles, const CellOptions& options)
    : source_(source),
      slots_(roles.slots),
      options_(options),
      vocabulary_(options.na, source.decimal_mark(), options.day_first),
      columns_(slots_.size()) {
  for (std::size_t slot = 0; slot < slots_.size() && !roles.readings.empty(); ++slot) {
    const auto given = roles.readings.find(source.headings()[slots_[slot].column].name);
    if (given == roles.readings.end()) continue;
    columns_[slot].words.reading = given->second;
    if (!given->second.pattern.empty()) with_patterns_.push_back(Index(slot));
  }
}

Lexicon::~Lexicon() = default;

const Words& Lexicon::words(Index slot) const { return columns_[slot].words; }

bool Lexicon::is_literal(Index slot) const {
  const Slot& role = slots_[slot];
  const Heading::Type type = source_.headings()[role.column].type;
  const Reading& reading = words(slot).reading;
  if (reading.is_given) return reading.kind == Reading::Kind::text;
  return (type == Heading::Type::text || type == Heading::Type::category) &&
         (role.as_levels || (role.role == Slot::Role::feature && !role.is_label));
}

void Lexicon::absorb(Batch& batch) {
  const Cells cells = batch.cells();
  for (Index i = 0; vocabulary_.has_missing_numbers() && i < cells.rows; ++i) {
    for (double& cell : std::span(cells.row(i), cells.columns)) {
      if (vocabulary_.is_missing(cell)) cell = missing_cell;
    }
  }
  for (const Index slot : with_patterns_) {
    for (Index i = 0; i < cells.rows; ++i) {
      if (double& cell = cells.row(i)[slot]; !std::isnan(cell)) cell = batch.keep(level_of(cell));
    }
  }
  // A reader may give many cells one text. No cell is infinite.
  std::vector<double> known(batch.texts(), INFINITY);
  if (batch.texts() > 0) {
    for (const Index slot : irregular_columns(cells)) absorb(batch, slot, known);
  }
  for (Index slot = 0; slot < cells.columns; ++slot) {
    if (!slots_[slot].as_levels) continue;
    std::unique_lock lock(columns_[slot].mutex, std::defer_lock);
    for (Index i = 0; i < cells.rows; ++i) {
      double& cell = cells.row(i)[slot];
      if (is_text(cell) || is_blank(cell)) continue;
      if (!lock) lock.lock();
      cell = enter(slot, level_of(cell), {});
    }
  }
}

std::optional<double> Lexicon::value_of(std::string_view text, Place place, Index slot,
                                        Meaning& meaning, Words& found) const {
  const Column& column = columns_[slot];
  if (slots_[slot].as_levels) return {};
  const Reading& reading = column.words.reading;
  meaning = vocabulary_.meaning_of(text, reading);
  if (meaning.kind == Meaning::Kind::word) return {};
  if (const auto custom = meaning.other ? column.shown(*meaning.custom) : std::nullopt)
    meaning.follow(*custom);
  found.note(meaning, place, text);
  if (meaning.other) return {};

  const bool is_measure =
      reading.unit && !meaning.is_plain && vocabulary_.meaning_of(text).kind == Meaning::Kind::word;
  found.with_unit += meaning.has(Trait::has_unit) ? 1 : 0;
  found.measures += is_measure ? 1 : 0;
  found.has_only_plain_integers &= meaning.is_plain && !meaning.custom;
  if (meaning.kind == Meaning::Kind::missing && is_literal(slot)) return {};
  constexpr std::size_t longest_code = 8;  // Longer ones are too many to hold on suspicion.
  const bool may_be_code = meaning.is_plain && text.size() <= longest_code &&
                           std::ssize(column.words.entries) < most_levels &&
                           is_spelled_as_code(unpadded(text));
  return may_be_code ? std::nullopt : std::optional(meaning.cell);
}

void Lexicon::absorb(Batch& batch, Index slot, std::vector<double>& known) {
  Column& column = columns_[slot];
  const Cells cells = batch.cells();
  std::vector<std::pair<Index, Meaning>> new_rows;
  Words found;
  const Custom readers_mark = vocabulary_.custom_for(Meaning::Kind::number).value_or(Custom::point);
  std::optional<Example>& first_fraction = found.customs[static_cast<int>(readers_mark)];
  Index texts = 0;

  std::shared_lock reading(column.mutex);
  for (Index i = 0; i < cells.rows; ++i) {
    double& cell = cells.row(i)[slot];
    if (!is_text(cell)) {
      if (!first_fraction && std::abs(cell) < 0x1p52 && cell != double(Index(cell)))
        first_fraction = {cells.place(i), level_of(cell)};
      found.note(cell, cells.place(i));
      continue;
    }
    ++texts;
    double& result = known[text_number(cell)];
    if (column.words.is_abandoned) result = text_cell(0);
    if (!std::isinf(result)) {
      cell = result;
    } else if (const double* entry = column.finder.find(column.cells, batch.text(cell))) {
      cell = result = *entry;
    } else if (Meaning meaning; const auto value = value_of(batch.text(cell), cells.place(i), slot,
                                                            meaning, found)) {
      cell = *value;
      // Others are counted cell by cell.
      if (!meaning.has(Trait::has_unit) && !column.words.reading.unit) result = cell;
    } else {
      new_rows.emplace_back(i, meaning);
    }
  }
  reading.unlock();

  const std::unique_lock writing(column.mutex);
  for (const auto& [i, meaning] : new_rows) {
    double& cell = cells.row(i)[slot];
    cell = enter(slot, batch.text(cell), meaning);
  }
  if (is_closed_) return;
  column.texts_seen += texts;
  take_in(slot, found);
}

void Lexicon::take_in(Index slot, const Words& found) {
  Column& column = columns_[slot];
  Words& words = column.words;
  words.add(found);
  if (column.distinct_words > Column::many_words && !slots_[slot].as_levels &&
      !std::exchange(column.has_guessed, true)) {
    const Tally each_once{.entries = std::vector<Sightings>(words.entries.size(), {.count = 1})};
    if (Guess guess = guess_reading(words, each_once); guess.reads())
      words.reading = std::move(guess.reading);
  }
  const Slot& role = slots_[slot];
  const bool has_to_stay =
      role.is_chosen || role.is_label || (role.as_levels && role.role != Slot::Role::feature);
  if (!has_to_stay && column.looks_unique()) words.is_abandoned = true;
}

double Lexicon::enter(Index slot, std::string_view text, const Meaning& meaning) {
  Column& column = columns_[slot];
  if (const auto entry = column.cells.find(text); entry != column.cells.end()) return entry->second;
  if (column.words.is_abandoned) return text_cell(0);
  std::string level =
      meaning.other ? std::string(text) : vocabulary_.level_named(text, is_literal(slot));
  const bool is_respelled = level != text || level.empty();
  double cell = missing_cell;
  if (!level.empty()) {
    const auto [entry, is_new] =
        column.cells.try_emplace(level, text_cell(std::ssize(column.words.entries)));
    cell = entry->second;
    if (is_new) {
      column.distinct_words += meaning.kind == Meaning::Kind::word ? 1 : 0;
      column.bytes += meaning.kind == Meaning::Kind::word ? std::ssize(level) : 0;
      column.words.entries.push_back({std::move(level), meaning, !meaning.other});
      column.words.entries.back().meaning.currency = {};
    }
  }
  if (is_respelled) column.cells.try_emplace(text, cell);
  if (column.distinct_words <= most_levels || slots_[slot].is_label) return cell;
  if (!slots_[slot].is_chosen && column.as_levels) {
    column.words.is_abandoned = true;
    return cell;
  }
  const std::string& name = source_.headings()[slots_[slot].column].name;
  throw InvalidInput(source_.name(), ": column ", report::quote(name), " has more than ",
                     report::counted(most_levels, "level"), ", which is the limit\nhint: leave it ",
                     "out with ", option(options_, "ignore", name));
}

void Lexicon::adopt(Index slot, Reading reading, const Tally& tally) {
  Words& words = columns_[slot].words;
  words.reading = std::move(reading);
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    Words::Entry& entry = words.entries[k];
    if (entry.meaning.kind != Meaning::Kind::word || tally.entries[k].count == 0) continue;
    entry.meaning = vocabulary_.meaning_of(entry.text, words.reading);
    if (entry.meaning.kind == Meaning::Kind::word) continue;
    words.note(entry.meaning, tally.entries[k].first, entry.text);
    words.with_unit += entry.meaning.has(Trait::has_unit) ? tally.entries[k].count : 0;
    words.has_only_plain_integers = false;
    entry.meaning.currency = {};
  }
}

void Lexicon::set_century(Index slot, int first_year) {
  columns_[slot].words.reading.kind = Reading::Kind::date;
  columns_[slot].words.reading.first_year = first_year;
  columns_[slot].moves_dates = true;
  settled_.insert(slot);
}

void Lexicon::set_codes(Index slot, std::vector<double> codes) {
  columns_[slot].words.reading.codes = std::move(codes);
  settled_.insert(slot);
}

void Lexicon::settle(Index slot, std::optional<Custom> mark, std::optional<Custom> order,
                     bool as_levels) {
  columns_[slot].mark = mark;
  columns_[slot].order = order;
  columns_[slot].as_levels = as_levels;
  settled_.insert(slot);
}

void Lexicon::revise(const Cells& cells) {
  for (const Index slot : settled_) {
    Column& column = columns_[slot];
    const std::unique_lock lock(column.mutex);
    for (Index i = 0; i < cells.rows; ++i) {
      double& cell = cells.row(i)[slot];
      if (is_text(cell)) {
        const Words::Entry& entry = column.words.entries[text_number(cell)];
        if (entry.meaning.kind == Meaning::Kind::word || (column.as_levels && entry.keeps_spelling))
          continue;
        Meaning meaning = entry.meaning;
        if (const auto custom = meaning.kind == Meaning::Kind::date ? column.order : column.mark)
          meaning.follow(*custom);
        if (meaning.other) continue;
        cell = meaning.cell;
      }
      if (column.as_levels && !is_blank(cell)) cell = enter(slot, level_of(cell), {});
      const Reading& reading = column.words.reading;
      if (column.moves_dates && is_date(cell))
        cell = date_cell(in_century(milliseconds_of(cell), reading.first_year.value_or(0)));
      if (std::ranges::count(reading.codes, is_date(cell) ? days_of(cell) : cell) > 0)
        cell = missing_cell;
    }
  }
}

}  // namespace ridgeback::table
