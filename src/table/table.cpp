#include "table/table.hpp"

#include <algorithm>
#include <cmath>

#include "data/memory.hpp"
#include "linalg/threads.hpp"
#include "report/text.hpp"
#include "table/dates.hpp"
#include "table/judge.hpp"
#include "table/near_levels.hpp"
#include "table/store.hpp"
#include "table/totals.hpp"

namespace ridgeback::table {
namespace {

using report::join;

bool is_missing(double cell) { return std::isnan(cell) && !is_text(cell) && !is_date(cell); }

/// Removes rows in place, and marks them among those of `marks` that are not yet marked.
template <class Predicate>
void drop_rows(Cells& cells, std::vector<bool>* marks, Predicate is_dropped) {
  Index kept = 0, mark = -1;
  for (Index i = 0; i < cells.rows; ++i) {
    for (++mark; marks != nullptr && !marks->empty() && (*marks)[mark];) ++mark;
    if (!is_dropped(cells.row(i))) {
      if (kept < i) std::copy_n(cells.row(i), cells.stride(), cells.row(kept));
      ++kept;
    } else if (marks != nullptr) {
      if (marks->empty()) marks->resize(cells.rows);
      (*marks)[mark] = true;
    }
  }
  cells.rows = kept;
}

}  // namespace

double memory_allowed(Index given) {
  return given > 0 ? double(given) : 0.75 * data::memory_limit();
}

Table::Table(std::unique_ptr<Source> source, const TableOptions& options, const Needs& needs,
             const Execution& execution)
    : source_(std::move(source)),
      options_(options),
      execution_(execution),
      budget_(memory_allowed(options.memory)),
      roles_(*source_, options, needs),
      lexicon_(std::make_unique<Lexicon>(*source_, roles_.slots, options.cells)) {
  execution_.threads =
      affordable_threads(std::max(1.0, budget_ - double(source_->bytes_needed())), execution);
  require_memory(0, "reading " + source_->name());
  store_ = std::make_unique<Store>(std::ssize(roles_.slots), Index(spare_bytes() / 2),
                                   source_->can_reread());

  Judge judge(*source_, roles_, options_.cells, needs, *lexicon_);
  Survey survey = read(judge);
  totals_ = place_of_totals(survey);
  account_.had_totals = totals_.has_value();
  if (totals_) survey = survey_again();
  if (judge.settle(survey)) survey = survey_again();
  needs.is_part ? choose_features_of_part(judge, survey) : choose_features(judge, survey);
  describe_columns(judge, survey);
  account_.notes = source_->notes();
  if (const auto note = note_on_near_levels(schema_)) account_.notes.push_back(*note);
  const bool is_decoded = decodings_.empty() && std::ssize(kept_) == roles_.features;
  if (!is_in_memory() || is_decoded) return;
  linalg::parallel_for(store_->pieces(), threads(), [&](Index piece, int) {
    Batch unused;
    decode(store_->load(piece, unused));
  });
}

Table::~Table() = default;

Survey Table::read(const Judge& judge) {
  Survey survey(std::ssize(roles_.slots), roles_.weights);
  std::vector<Survey::Part> parts(threads());
  const auto take = [&](Batch& batch, int worker, const InOrder& in_order) {
    lexicon_->absorb(batch);
    Cells cells = batch.cells();
    Piece piece{cells.rows};
    const Index without_target = drop_rows_without_target(cells, &piece);
    piece.is_dropped = piece.lacks_target;
    for (Index i = 0; i < cells.rows; ++i) {
      for (const Index slot : roles_.labels) {
        if (!is_missing(cells.row(i)[slot])) continue;
        judge.refuse(cells.place(i), slot, "expected a label, found a missing value",
                     "give the row a label, or remove the row");
      }
      const double weight = roles_.weights ? cells.row(i)[*roles_.weights] : 1;
      if (!(weight < 0) && !is_missing(weight)) continue;
      const Index column = roles_.slots[roles_.weights.value_or(0)].column;
      refuse_weight(table::describe(*source_, cells.place(i), column), weight);
    }
    parts[worker].measure(cells, roles_.weights);
    store_->add(cells, in_order, [&] {
      survey.add(parts[worker], cells);
      account_.rows_without_target += without_target;
      pieces_.push_back(std::move(piece));
      firsts_.push_back(survey.rows);
    });
  };
  for_each_batch(*source_, roles_.wanted(), threads(), execution_, take);
  if (survey.rows > 0) return survey;
  if (account_.rows_without_target == 0) {
    throw InvalidInput(source_->name(),
                       " has a header and no rows\nhint: add one observation a line");
  }
  throw InvalidInput(
      source_->name(), ": no row has a value in ",
      roles_.targets > 1 ? "every target" : report::quote(judge.name(roles_.features)),
      "\nhint: check the target's name, or fill it in");
}

Index Table::drop_rows_without_target(Cells& cells, Piece* piece) const {
  Index count = 0;
  drop_rows(cells, piece != nullptr ? &piece->lacks_target : nullptr, [&](const double* row) {
    const double* targets = row + roles_.features;
    if (std::none_of(targets, targets + roles_.targets, is_missing)) return false;
    count += std::all_of(row, row + cells.columns, is_missing) ? 0 : 1;
    return true;
  });
  return count;
}

Cells Table::revised(Index piece, Cursor& cursor, Piece* record) const {
  Cells cells;
  if (store_->has_cells()) {
    cells = store_->load(piece, cursor.batch);
  } else {
    if (!cursor.reader) cursor.reader = source_->reader(roles_.wanted());
    cursor.reader->seek(piece);
    cursor.reader->decode(cursor.batch);
    lexicon_->absorb(cursor.batch);
    cells = cursor.batch.cells();
    drop_rows_without_target(cells, nullptr);
    if (cells.rows != store_->rows(piece)) fail_changed();
  }
  lexicon_->revise(cells);
  if (required_.empty() && !totals_) return cells;
  // A piece that is read again has the rows that an earlier survey dropped, so its marks start
  // anew.
  if (record != nullptr && !is_in_memory()) record->is_dropped = record->lacks_target;
  drop_rows(cells, record != nullptr ? &record->is_dropped : nullptr, [&](const double* row) {
    return row[cells.columns] == totals_ ||
           std::ranges::any_of(required_, [&](Index slot) { return is_missing(row[slot]); });
  });
  return cells;
}

std::optional<double> Table::place_of_totals(const Survey& survey) const {
  Cursor cursor;
  for (const Index row : {rows() - 1, Index{0}}) {
    const Index piece = std::ranges::upper_bound(firsts_, row) - firsts_.begin() - 1;
    const Cells cells = revised(piece, cursor);
    const double* cell = cells.row(row - firsts_[piece]);
    if (holds_totals(cell, survey, roles_.features)) return cell[cells.columns];
  }
  return {};
}

Survey Table::survey_again() {
  Survey survey(std::ssize(roles_.slots), roles_.weights);
  std::vector<Survey::Part> parts(threads());
  std::vector<Cursor> cursors(threads());
  const auto take = [&](Index piece, int worker, const InOrder& in_order) {
    const Cells cells = revised(piece, cursors[worker], &pieces_[piece]);
    parts[worker].measure(cells, roles_.weights);
    in_order([&] {
      survey.add(parts[worker], cells);
      firsts_[piece + 1] = survey.rows;
      if (!execution_.progress) return;
      execution_.progress(
          {Progress::Stage::reading, survey.rows, double(piece + 1) / double(store_->pieces())});
    });
  };
  for_each_piece(store_->pieces(), threads(), execution_, take);
  if (is_in_memory()) store_->shorten(firsts_);
  return survey;
}

void Table::choose_features(const Judge& judge, Survey& survey) {
  for (const Index column : roles_.row_names)
    account_.left_out.push_back({source_->headings()[column].name, Account::Reason::row_names});
  const auto leave_out = [&] {
    std::erase_if(kept_, [&](Index slot) {
      const std::optional<Account::Reason> reason = judge.reason_to_leave_out(survey, slot);
      if (reason) account_.left_out.push_back({judge.name(slot), *reason});
      return reason.has_value();
    });
  };
  for (Index slot = 0; slot < roles_.features; ++slot) kept_.push_back(slot);
  leave_out();

  const CellOptions& options = options_.cells;
  if (options.missing == Missing::fill) return;
  const auto missing = [&](Index slot) { return survey.tallies[slot].missing; };
  std::ranges::copy_if(kept_, std::back_inserter(required_),
                       [&](Index slot) { return missing(slot).count > 0; });
  if (required_.empty()) return;
  if (options.missing == Missing::error) {
    const Index slot =
        std::ranges::min(required_, {}, [&](Index s) { return missing(s).first.as_cell(); });
    judge.refuse(missing(slot).first, slot, "the value is missing",
                 join("fill it in, or give ", option(options, "missing", "fill"), " or ",
                      option(options, "missing", "drop")));
  }
  const Index worst = std::ranges::max(required_, {}, [&](Index s) { return missing(s).count; });
  const Index before = survey.rows;
  survey = survey_again();
  account_.incomplete_rows = before - survey.rows;
  if (survey.rows == 0) {
    throw InvalidInput(source_->name(), ": every row has a missing value, most often in ",
                       report::quote(judge.name(worst)), "\nhint: leave that out with ",
                       option(options, "ignore"), ", or give ", option(options, "missing", "fill"));
  }
  leave_out();
}

void Table::choose_features_of_part(const Judge& judge, Survey& survey) {
  std::vector<Spread> numbers(roles_.features);
  for (Index slot = 0; slot < roles_.features; ++slot) numbers[slot] = survey.tallies[slot].numbers;
  choose_features(judge, survey);
  kept_.clear();
  for (Index slot = 0; slot < roles_.features; ++slot) {
    PartColumn& part = part_columns_.emplace_back(judge.part(survey, slot));
    part.numbers = numbers[slot];
    if (part.state == PartColumn::State::summed) kept_.push_back(slot);
  }
}

void Table::describe_columns(const Judge& judge, const Survey& survey) {
  const auto column_in = [&](Index slot) {
    Decoding decoding{slot};
    Column column = judge.column(survey, slot, decoding.positions);
    decoding.of_missing = column.is_category() ? double(column.levels.size() - 1) : missing_cell;
    if (column.kind != Column::Kind::number) decodings_.push_back(std::move(decoding));
    return column;
  };
  schema_.missing_texts = options_.cells.na;
  for (const Index slot : kept_) schema_.columns.push_back(column_in(slot));
  for (Index slot = roles_.features; slot < std::ssize(roles_.slots); ++slot) {
    Column column = column_in(slot);
    if (roles_.slots[slot].role == Slot::Role::target) targets_.push_back(std::move(column));
  }
  const auto is_single = [&](Index slot) {
    return source_->headings()[roles_.slots[slot].column].type == Heading::Type::single_precision;
  };
  if (std::ranges::all_of(kept_, is_single)) scalar_ = Scalar::float32;
}

void Table::decode(const Cells& cells) const {
  const Index features = std::ssize(kept_);
  const bool has_gaps = features > 0 && kept_.back() >= features;
  for (Index i = 0; i < cells.rows; ++i) {
    double* row = cells.row(i);
    for (const auto& [slot, positions, of_missing] : decodings_) {
      double& cell = row[slot];
      if (is_text(cell)) {
        if (text_number(cell) >= std::ssize(positions)) fail_changed();
        cell = positions[text_number(cell)];
      } else {
        cell = is_date(cell) ? days_of(cell) : of_missing;
      }
    }
    for (Index j = 0; has_gaps && j < features; ++j) row[j] = row[kept_[j]];
  }
}

Cells Table::decoded(Index piece, Cursor& cursor) const {
  if (is_in_memory()) return store_->load(piece, cursor.batch);
  const Cells cells = revised(piece, cursor);
  if (cells.rows != firsts_[piece + 1] - firsts_[piece]) fail_changed();
  decode(cells);
  return cells;
}

void Table::fail_changed() const {
  throw FileError(source_->name(), " changed while it was being read\nhint: wait until it is ",
                  "written, or fit a copy");
}

bool Table::is_in_memory() const { return store_ && store_->is_in_memory(); }

double Table::spare_bytes() const {
  const double cells = is_in_memory() ? 8 * double(rows()) * double(roles_.slots.size() + 1) : 0;
  return budget_ - resting_bytes - bytes_a_thread * threads() - cells -
         double(source_->bytes_needed());
}

void Table::require_memory(double bytes, const std::string& what,
                           const std::string& or_else) const {
  if (bytes <= spare_bytes()) return;
  throw InvalidInput(what, " needs about ", data::size_text(budget_ - spare_bytes() + bytes),
                     " of memory, and ", data::size_text(budget_), " is allowed\nhint: raise ",
                     option(options_.cells, "memory"), or_else.empty() ? "" : ", or ", or_else);
}

Array Table::held(Index slot, Index count) const {
  const auto view = [&](const Cells& cells) {
    return MatrixView(cells.data + slot, cells.rows, count, cells.stride(), 1);
  };
  if (is_in_memory())
    return {view(store_->all()), std::const_pointer_cast<Table>(shared_from_this())};
  require_memory(8 * double(rows() * count),
                 join("holding a column of ", report::counted(rows(), "row")));
  const linalg::Backend& host = linalg::plain_backend(Device::cpu);
  Array result = host.matrix(rows(), count);
  std::vector<Cursor> cursors(threads());
  const auto copy = [&](Index piece, int worker) {
    const MatrixView part = view(decoded(piece, cursors[worker]));
    host.copy(part, result.middle_rows(firsts_[piece], part.rows));
  };
  linalg::parallel_for(store_->pieces(), threads(), copy, execution_.interrupted);
  return result;
}

MatrixView Table::feature_cells() const { return held(0, std::ssize(kept_)); }

std::string Table::describe(Index row, Index column) const {
  const Index piece = std::ranges::upper_bound(firsts_, row) - firsts_.begin() - 1;
  const Index features = std::ssize(kept_);
  const Index slot = column < features ? kept_[column] : roles_.features + column - features;
  Cursor cursor;
  const Place place = decoded(piece, cursor).place(row - firsts_[piece]);
  return table::describe(*source_, place, roles_.slots[slot].column);
}

std::vector<Index> Table::source_rows(std::vector<Index> rows) const {
  auto wanted = rows.begin();
  Index row = 0, position = 0;
  for (const Piece& piece : pieces_) {
    for (Index i = 0; i < piece.source_rows; ++i, ++position) {
      if (!piece.is_dropped.empty() && piece.is_dropped[i]) continue;
      while (wanted != rows.end() && *wanted == row) *wanted++ = position;
      ++row;
    }
  }
  return rows;
}

}  // namespace ridgeback::table
