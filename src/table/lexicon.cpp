#include "table/lexicon.hpp"

#include <cmath>
#include <mutex>
#include <shared_mutex>
#include <span>
#include <utility>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/batches.hpp"
#include "table/measures.hpp"
#include "table/text_map.hpp"

namespace ridgeback::table {

using Kind = Meaning::Kind;

struct Lexicon::Column {
  std::shared_mutex mutex;
  Words words;
  TextMap cells;  // Of every spelling that has an entry.
  TextFinder finder;
  Index texts_seen = 0, distinct_words = 0, bytes = 0;
  std::optional<Custom> mark, order;
  bool as_levels = false;
  // Of very many different words, numbers in one unit are not held but read.
  static constexpr Index many_words = 10'000;
  bool has_sought_unit = false;
  std::optional<std::string> unit;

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

Lexicon::Lexicon(const Source& source, std::vector<Slot> slots, const CellOptions& options)
    : source_(source),
      slots_(std::move(slots)),
      options_(options),
      vocabulary_(options.na, source.decimal_mark(), options.day_first),
      columns_(slots_.size()) {}

Lexicon::~Lexicon() = default;

const Words& Lexicon::words(Index slot) const { return columns_[slot].words; }

void Lexicon::absorb(Batch& batch) {
  const Cells cells = batch.cells();
  for (Index i = 0; vocabulary_.has_missing_numbers() && i < cells.rows; ++i) {
    for (double& cell : std::span(cells.row(i), cells.columns)) {
      if (vocabulary_.is_missing(cell)) cell = missing_cell;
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
  meaning = vocabulary_.meaning_of(text);
  const std::optional<Measure> measure =
      column.unit && meaning.kind == Kind::word ? measure_of(text, vocabulary_) : std::nullopt;
  const bool is_measure = measure && measure->suits(column.unit.value_or(""));
  if (is_measure) meaning = measure->number;
  if (const auto custom = meaning.other ? column.shown(*meaning.custom) : std::nullopt)
    meaning.follow(*custom);
  if (meaning.kind == Kind::word || meaning.other) return {};

  if (meaning.custom) keep_earlier(found.customs[static_cast<int>(*meaning.custom)], place, text);
  if (meaning.may_be_day) keep_earlier(found.first_possible_day, place, text);
  if (meaning.has_unit) keep_earlier(found.first_with_unit, place, text);
  found.with_unit += meaning.has_unit ? 1 : 0;
  found.measures += is_measure ? 1 : 0;
  found.has_only_plain_integers &= meaning.is_plain && !meaning.custom;
  constexpr std::size_t longest_code = 8;  // Longer ones are too many to hold on suspicion.
  const bool may_be_code = meaning.is_plain && !is_measure && text.size() <= longest_code &&
                           std::ssize(column.words.entries) < most_levels &&
                           is_spelled_as_code(unpadded(text));
  return may_be_code ? std::nullopt : std::optional(meaning.cell);
}

void Lexicon::absorb(Batch& batch, Index slot, std::vector<double>& known) {
  Column& column = columns_[slot];
  const Cells cells = batch.cells();
  std::vector<std::pair<Index, Meaning>> new_rows;
  Words found;
  const Custom readers_mark = vocabulary_.custom_for(Kind::number).value_or(Custom::point);
  std::optional<Example>& first_fraction = found.customs[static_cast<int>(readers_mark)];
  Index texts = 0;

  std::shared_lock reading(column.mutex);
  for (Index i = 0; i < cells.rows; ++i) {
    double& cell = cells.row(i)[slot];
    if (!is_text(cell)) {
      if (!first_fraction && std::abs(cell) < 0x1p52 && cell != double(Index(cell)))
        first_fraction = {cells.place(i), level_of(cell)};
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
      if (!meaning.has_unit && !column.unit) result = cell;  // Those are counted cell by cell.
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
  column.texts_seen += texts;
  take_in(slot, found);
}

void Lexicon::take_in(Index slot, const Words& found) {
  Column& column = columns_[slot];
  Words& words = column.words;
  const auto merge = [](std::optional<Example>& first, const std::optional<Example>& here) {
    if (here) keep_earlier(first, here->place, here->text);
  };
  for (std::size_t k = 0; k < words.customs.size(); ++k) merge(words.customs[k], found.customs[k]);
  merge(words.first_with_unit, found.first_with_unit);
  merge(words.first_possible_day, found.first_possible_day);
  words.with_unit += found.with_unit;
  words.measures += found.measures;
  words.has_only_plain_integers &= found.has_only_plain_integers;
  if (column.distinct_words > Column::many_words && !std::exchange(column.has_sought_unit, true))
    column.unit = prevailing_unit(words, vocabulary_);
  const Slot& role = slots_[slot];
  const bool has_to_stay =
      role.is_chosen || role.is_label || (role.as_levels && role.role != Slot::Role::feature);
  if (!has_to_stay && settled_.empty() && column.looks_unique()) words.is_abandoned = true;
}

double Lexicon::enter(Index slot, std::string_view text, const Meaning& meaning) {
  Column& column = columns_[slot];
  if (const auto entry = column.cells.find(text); entry != column.cells.end()) return entry->second;
  if (column.words.is_abandoned) return text_cell(0);
  std::string level = meaning.other ? std::string(text) : vocabulary_.level_named(text);
  const bool is_respelled = level != text || level.empty();
  double cell = missing_cell;
  if (!level.empty()) {
    const auto [entry, is_new] =
        column.cells.try_emplace(level, text_cell(std::ssize(column.words.entries)));
    cell = entry->second;
    if (is_new) {
      column.distinct_words += meaning.kind == Kind::word ? 1 : 0;
      column.bytes += meaning.kind == Kind::word ? std::ssize(level) : 0;
      column.words.entries.push_back({std::move(level), meaning, !meaning.other});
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

void Lexicon::take_measures(Index slot, const Tally& tally) {
  Words& words = columns_[slot].words;
  words.has_only_plain_integers = false;
  for (std::size_t k = 0; k < tally.entries.size(); ++k) {
    Words::Entry& entry = words.entries[k];
    const std::optional<Measure> measure = measure_of(entry.text, vocabulary_);
    if (!measure || tally.entries[k].count == 0) continue;
    const Meaning& number = entry.meaning = measure->number;
    if (number.custom && !number.other)
      keep_earlier(words.customs[static_cast<int>(*number.custom)], tally.entries[k].first,
                   entry.text);
  }
}

void Lexicon::settle(Index slot, std::optional<Custom> mark, std::optional<Custom> order,
                     bool as_levels) {
  columns_[slot].mark = mark;
  columns_[slot].order = order;
  columns_[slot].as_levels = as_levels;
  settled_.push_back(slot);
}

void Lexicon::revise(const Cells& cells) {
  for (const Index slot : settled_) {
    Column& column = columns_[slot];
    const std::unique_lock lock(column.mutex);
    for (Index i = 0; i < cells.rows; ++i) {
      double& cell = cells.row(i)[slot];
      if (is_text(cell)) {
        const Words::Entry& entry = column.words.entries[text_number(cell)];
        if (entry.meaning.kind == Kind::word || (column.as_levels && entry.keeps_spelling))
          continue;
        Meaning meaning = entry.meaning;
        if (const auto custom = meaning.kind == Kind::date ? column.order : column.mark)
          meaning.follow(*custom);
        if (meaning.other) continue;
        cell = meaning.cell;
      }
      if (column.as_levels && !is_blank(cell)) cell = enter(slot, level_of(cell), {});
    }
  }
}

}  // namespace ridgeback::table
