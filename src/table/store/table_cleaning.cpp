// What is in a table, but is no observation: rows of totals, and codes for a missing value.

#include <algorithm>

#include "report/text.hpp"
#include "table/cells/dates.hpp"
#include "table/cells/missing_codes.hpp"
#include "table/judge/judge.hpp"
#include "table/judge/totals.hpp"
#include "table/store/store.hpp"
#include "table/store/table.hpp"

namespace ridgeback::table {

void Table::drop_totals(Survey& survey) {
  if (options_.keep_totals) return;
  Cursor cursor;
  const RowWalk walk = [&](bool backwards, const std::function<bool(const double*)>& visit) {
    const auto at = [&](Index k, Index count) { return backwards ? count - 1 - k : k; };
    for (Index piece = 0; piece < store_->pieces(); ++piece) {
      const Cells cells = revised(at(piece, store_->pieces()), cursor);
      for (Index i = 0; i < cells.rows; ++i) {
        if (!visit(cells.row(at(i, cells.rows)))) return;
      }
    }
  };
  // A grand total may stand at the other end from the subtotals.
  for (int round = 0; round < 3; ++round) {
    const Totals found = find_totals(survey, *lexicon_, roles_.features, walk);
    note_on_totals_.reset();
    if (found.places.empty() && found.doubtful) {
      const auto& [cell, slot] = *found.doubtful;
      note_on_totals_ = report::join(
          table::describe(*source_, cell.place, roles_.slots[slot].column), ": the row of ",
          report::quote(cell.text),
          " is fitted, as it is no sum of those beside it; remove it if it is no observation");
    }
    if (found.places.empty()) return;
    totals_.insert(totals_.end(), found.places.begin(), found.places.end());
    std::ranges::sort(totals_);
    account_.totals = std::ssize(totals_);
    account_.first_total = source_->describe(Place::of_cell(totals_[0]));
    survey = survey_again();
  }
}

void Table::blank_codes(const Judge& judge, Survey& survey) {
  const auto is_date_in = [&](Index slot) { return judge.kind(slot) == Column::Kind::date; };
  const auto values_in = [&](Index slot) -> const Spread& {
    return is_date_in(slot) ? survey.tallies[slot].dates : survey.tallies[slot].numbers;
  };
  std::vector<std::pair<Index, data::Extremes>> suspects;
  for (Index slot = 0; slot < roles_.features + roles_.targets; ++slot) {
    const Spread& values = values_in(slot);
    if (values.count > 0 && !roles_.slots[slot].is_label &&
        !lexicon_->words(slot).reading.is_given && lexicon_->words(slot).currencies.empty() &&
        (looks_like_code(values.lowest, is_date_in(slot)) ||
         looks_like_code(values.highest, is_date_in(slot))))
      suspects.emplace_back(slot, data::Extremes());
  }
  if (suspects.empty()) return;
  std::vector<Cursor> cursors(threads());
  for_each_piece(store_->pieces(), threads(), execution_,
                 [&](Index piece, int worker, const InOrder& in_order) {
                   const Cells cells = revised(piece, cursors[worker]);
                   in_order([&] {
                     for (Index i = 0; i < cells.rows; ++i) {
                       for (auto& [slot, extremes] : suspects) {
                         const double cell = cells.row(i)[slot];
                         extremes.add(is_date(cell) ? days_of(cell) : cell);
                       }
                     }
                   });
                 });
  bool has_codes = false;
  for (const auto& [slot, extremes] : suspects) {
    std::vector<double> codes = missing_codes(extremes, values_in(slot).count, is_date_in(slot));
    if (codes.empty()) continue;
    has_codes = true;
    lexicon_->set_codes(slot, std::move(codes));
    if (slot >= roles_.features) required_.push_back(slot);
  }
  if (!has_codes) return;
  const Index before = survey.rows;
  survey = survey_again();
  account_.rows_without_target += before - survey.rows;
  if (survey.rows == 0) refuse_empty(*source_);
}

}  // namespace ridgeback::table
