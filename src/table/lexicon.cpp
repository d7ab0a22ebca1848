#include "table/lexicon.hpp"

#include <cmath>
#include <mutex>
#include <shared_mutex>
#include <span>

#include "report/text.hpp"
#include "ridgeback/error.hpp"
#include "table/batches.hpp"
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
      if (std::isnan(cell) && !is_date(cell)) continue;
      if (!lock) lock.lock();
      cell = enter(slot, level_of(cell), {});
    }
  }
}

void Lexicon::absorb(Batch& batch, Index slot, std::vector<double>& known) {
  Column& column = columns_[slot];
  const Cells cells = batch.cells();
  std::vector<std::pair<Index, Meaning>> new_rows;
  Words found;
  const auto note = [&](Custom custom, Index row, const auto& text) {
    auto& first = found.customs[static_cast<int>(custom)];
    if (!first) first = {cells.place(row), std::string(text())};
  };
  const Custom readers_mark = vocabulary_.custom_for(Kind::number).value_or(Custom::point);
  Index texts = 0;

  std::shared_lock reading(column.mutex);
  for (Index i = 0; i < cells.rows; ++i) {
    double& cell = cells.row(i)[slot];
    if (!is_text(cell)) {
      if (std::abs(cell) < 0x1p52 && cell != double(Index(cell)))
        note(readers_mark, i, [&] { return level_of(cell); });
      continue;
    }
    ++texts;
    double& result = known[text_number(cell)];
    if (column.words.is_abandoned) result = text_cell(0);
    if (std::isinf(result)) {
      const std::string_view text = batch.text(cell);
      if (const double* entry = column.finder.find(column.cells, text)) {
        result = *entry;
      } else {
        Meaning meaning = slots_[slot].as_levels ? Meaning() : vocabulary_.meaning_of(text);
        if (const auto custom = meaning.other ? column.shown(*meaning.custom) : std::nullopt)
          meaning.follow(*custom);
        if (meaning.kind == Kind::word || meaning.other) {
          new_rows.emplace_back(i, meaning);
          continue;
        }
        if (meaning.custom) note(*meaning.custom, i, [&] { return text; });
        found.has_only_plain_integers &= meaning.is_plain && !meaning.custom;
        if (meaning.has_unit) {
          if (found.with_unit++ == 0) found.first_with_unit = {cells.place(i), std::string(text)};
          cell = meaning.cell;
          continue;
        }
        result = meaning.cell;
      }
    }
    cell = result;
  }
  reading.unlock();

  const std::unique_lock writing(column.mutex);
  for (const auto& [i, meaning] : new_rows) {
    double& cell = cells.row(i)[slot];
    cell = enter(slot, batch.text(cell), meaning);
  }
  Words& words = column.words;
  const auto keep_earlier = [](std::optional<Example>& first, std::optional<Example>& here) {
    if (here && (!first || here->place < first->place)) first = std::move(here);
  };
  for (std::size_t k = 0; k < words.customs.size(); ++k)
    keep_earlier(words.customs[k], found.customs[k]);
  keep_earlier(words.first_with_unit, found.first_with_unit);
  words.with_unit += found.with_unit;
  words.has_only_plain_integers &= found.has_only_plain_integers;
  column.texts_seen += texts;
  const Slot& role = slots_[slot];
  const bool has_to_stay = role.is_chosen || (role.as_levels && role.role != Slot::Role::feature);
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
      column.distinct_words += meaning.other ? 0 : 1;
      column.bytes += meaning.other ? 0 : std::ssize(level);
      column.words.entries.push_back({std::move(level), meaning});
    }
  }
  if (is_respelled) column.cells.try_emplace(text, cell);
  if (column.distinct_words <= most_levels || slots_[slot].role == Slot::Role::label) return cell;
  if (!slots_[slot].is_chosen && column.as_levels) {
    column.words.is_abandoned = true;
    return cell;
  }
  const std::string& name = source_.headings()[slots_[slot].column].name;
  throw InvalidInput(source_.name(), ": column ", report::quote(name), " has more than ",
                     report::counted(most_levels, "level"), ", which is the limit\nhint: leave it ",
                     "out with ", option(options_, "ignore", name));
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
      if (is_text(cell) && column.words.entries[text_number(cell)].meaning.other) {
        Meaning meaning = column.words.entries[text_number(cell)].meaning;
        const std::optional<Custom> custom =
            meaning.kind == Kind::date ? column.order : column.mark;
        if (!custom) continue;
        meaning.follow(*custom);
        cell = meaning.cell;
      }
      if (column.as_levels && (!std::isnan(cell) || is_date(cell)))
        cell = enter(slot, level_of(cell), {});
    }
  }
}

}  // namespace ridgeback::table
