#include "table/store/table.hpp"

#include <algorithm>

#include "linalg/threads.hpp"
#include "report/text.hpp"
#include "table/judge/judge.hpp"
#include "table/judge/near_levels.hpp"
#include "table/no_rows.hpp"
#include "table/store/store.hpp"

namespace ridgeback::table {

using report::join;

Table::Table(std::unique_ptr<Source> source, const TableOptions& options, const Needs& needs,
             const Execution& execution)
    : source_(std::move(source)),
      options_(options),
      execution_(execution),
      wanted_threads_(execution.threads),
      budget_(memory_allowed(options.memory)),
      roles_(*source_, options, needs) {
  execution_.threads =
      affordable_threads(std::max(1.0, budget_ - double(source_->bytes_needed())), execution);
  require_memory(0, join("opening ", source_->name(), ", before any row is read,"));

  std::optional<Judge> judge;
  Survey survey = read(judge, needs);
  bool revises = judge->settle(survey);
  if (!judge->respelled().empty() && source_->can_reread()) {
    for (const Index slot : judge->respelled()) roles_.slots[slot].as_levels = true;
    survey = read(judge, needs);
    revises = judge->settle(survey);
  }
  if (revises) {
    survey = survey_again();
    drop_totals(survey);
  }
  blank_codes(*judge, survey);
  needs.is_part ? choose_features_of_part(*judge, survey) : choose_features(*judge, survey);
  describe_columns(*judge, survey);
  take_notes(*judge, survey);
  peak_bytes_ = needs.peak_bytes;
  const bool is_decoded = decodings_.empty() && std::ssize(kept_) == roles_.features;
  if (!is_in_memory() || is_decoded) return;
  linalg::parallel_for(store_->pieces(), threads(), [&](Index piece, int) {
    Batch unused;
    decode(store_->load(piece, unused));
  });
}

Table::~Table() = default;

Survey Table::read(std::optional<Judge>& judge, const Needs& needs) {
  const Index known_pieces = std::ssize(pieces_);
  pieces_.clear();
  firsts_ = {0};
  account_ = {.names_flags = options_.cells.names_flags};
  totals_.clear();
  store_.reset();
  store_ = std::make_unique<Store>(std::ssize(roles_.slots), Index(spare_bytes() / 2),
                                   source_->can_reread());
  lexicon_ = std::make_unique<Lexicon>(*source_, roles_, options_.cells);
  judge.emplace(*source_, roles_, options_.cells, needs, *lexicon_);

  Survey survey(std::ssize(roles_.slots), roles_.weights);
  std::vector<Survey::Part> parts(threads());
  const auto take = [&](Batch& batch, int worker, const InOrder& in_order) {
    lexicon_->absorb(batch);
    Cells cells = batch.cells();
    Piece piece{cells.rows};
    const Index without_target = drop_rows_without_target(cells, &piece);
    piece.is_dropped = piece.lacks_target;
    check_labels_and_weights(cells, *judge);
    parts[worker].measure(cells, roles_.weights);
    store_->add(cells, in_order, [&] {
      survey.add(parts[worker], cells);
      account_.rows_without_target += without_target;
      pieces_.push_back(std::move(piece));
      firsts_.push_back(survey.rows);
    });
  };
  if (known_pieces == 0) {
    for_each_batch(*source_, roles_.wanted(), threads(), execution_, take);
  } else {
    std::vector<Cursor> cursors(threads());
    for_each_piece(known_pieces, threads(), execution_,
                   [&](Index piece, int worker, const InOrder& in_order) {
                     read_again(piece, cursors[worker]);
                     take(cursors[worker].batch, worker, in_order);
                   });
  }
  lexicon_->close();
  if (survey.rows == 0) {
    if (account_.rows_without_target == 0) refuse_empty(*source_);
    throw NoRows({account_.rows_without_target}, source_->name(), ": no row has a value in ",
                 roles_.targets > 1 ? "every target" : report::quote(judge->name(roles_.features)),
                 "\nhint: check the target's name, or fill it in");
  }
  drop_totals(survey);
  return survey;
}

void Table::check_labels_and_weights(const Cells& cells, const Judge& judge) const {
  for (Index i = 0; i < cells.rows; ++i) {
    for (const Index slot : roles_.labels) {
      if (!is_blank(cells.row(i)[slot])) continue;
      const std::string what = roles_.slots[slot].is_time ? "a time" : "a label";
      judge.refuse(cells.place(i), slot, "expected " + what + ", found a missing value",
                   "give the row " + what + ", or remove the row");
    }
    const double weight = roles_.weights ? cells.row(i)[*roles_.weights] : 1;
    if (!(weight < 0) && !is_blank(weight)) continue;
    const Index column = roles_.slots[roles_.weights.value_or(0)].column;
    refuse_weight(table::describe(*source_, cells.place(i), column), weight);
  }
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
  std::ranges::copy(roles_.only_labels, std::back_inserter(account_.left_out));
  const auto leave_out = [&] {
    std::erase_if(kept_, [&](Index slot) {
      const std::optional<Account::Reason> reason =
          judge.reason_to_leave_out(survey, slot, account_.dropped());
      if (reason) account_.left_out.push_back({judge.name(slot), *reason});
      return reason.has_value();
    });
  };
  for (Index slot = 0; slot < roles_.features; ++slot) kept_.push_back(slot);
  leave_out();

  const CellOptions& options = options_.cells;
  if (options.missing == Missing::fill) return;
  const auto missing = [&](Index slot) { return survey.tallies[slot].missing; };
  const std::size_t targets = required_.size();
  std::ranges::copy_if(kept_, std::back_inserter(required_),
                       [&](Index slot) { return missing(slot).count > 0; });
  if (required_.size() == targets) return;
  if (options.missing == Missing::error) {
    const Index slot = std::ranges::min(std::span(required_).subspan(targets), {},
                                        [&](Index s) { return missing(s).first.as_cell(); });
    judge.refuse(missing(slot).first, slot, "the value is missing",
                 join("fill it in, or give ", option(options, "missing", "fill"), " or ",
                      option(options, "missing", "drop")));
  }
  const Index worst = std::ranges::max(required_, {}, [&](Index s) { return missing(s).count; });
  const Index before = survey.rows;
  survey = survey_again();
  account_.incomplete_rows = before - survey.rows;
  if (survey.rows == 0) {
    throw NoRows({account_.rows_without_target, account_.incomplete_rows}, source_->name(),
                 ": every row has a missing value, most often in ",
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
  schema_.readings = judge.readings();
  for (const Account::LeftOut& column : account_.left_out) {
    if (part_columns_.empty()) schema_.readings.erase(column.name);
  }
  for (const Index slot : kept_) schema_.columns.push_back(column_in(slot));
  for (Index slot = 0; slot < std::ssize(roles_.slots); ++slot) {
    if (slot < roles_.features &&
        (!roles_.slots[slot].is_label || std::ranges::binary_search(kept_, slot)))
      continue;
    Column column = column_in(slot);
    if (roles_.slots[slot].role == Slot::Role::target) targets_.push_back(std::move(column));
  }
  const auto is_single = [&](Index slot) {
    return source_->headings()[roles_.slots[slot].column].type == Heading::Type::single_precision;
  };
  if (std::ranges::all_of(kept_, is_single)) scalar_ = Scalar::float32;
}

void Table::take_notes(const Judge& judge, const Survey& survey) {
  std::vector<std::string>& notes = account_.notes = source_->notes();
  notes.insert(notes.end(), judge.notes().begin(), judge.notes().end());
  if (note_on_totals_) notes.push_back(*note_on_totals_);
  for (const Index slot : kept_) {
    if (const auto note = judge.note_on(survey, slot, account_.dropped())) notes.push_back(*note);
  }
  if (const auto note = note_on_near_levels(schema_)) notes.push_back(*note);
  for (const Index slot : judge.respelled()) {
    const Heading& heading = source_->headings()[roles_.slots[slot].column];
    if (heading.type != Heading::Type::unknown || std::ranges::count(kept_, slot) == 0) continue;
    notes.push_back(join("a pipe is read once, so numbers in ", report::quote(heading.name),
                         " are levels by value, as 4.10 is 4.1; ",
                         option(options_.cells, "categorical", heading.name), " keeps them apart"));
  }
  constexpr std::size_t most_notes = 10;
  if (notes.size() <= most_notes) return;
  const std::size_t more = notes.size() - (most_notes - 1);
  notes.resize(most_notes);
  notes.back() = join(more, " more notes on the table are not shown");
}

}  // namespace ridgeback::table
