#include "job/model_input.hpp"

#include <set>

#include "job/names.hpp"
#include "report/text.hpp"
#include "table/encoding.hpp"
#include "table/entries.hpp"
#include "table/roles.hpp"
#include "table/vectors.hpp"
#include "terms/formula/basis/layout.hpp"
#include "terms/formula/record.hpp"

namespace ridgeback::job {
namespace {

/// A model that was fitted to arrays knows nothing of its columns but their names. Without
/// names it may claim any number, and more than the source has are refused later.
table::Schema schema_of(const Model& model, const table::Source& source) {
  if (model.encoding) return model.encoding->schema;
  constexpr double largest = std::numeric_limits<double>::max();
  table::Schema schema;
  const Index most = std::ssize(model.feature_names) + std::ssize(source.headings());
  for (Index j = 0; j < std::min(model.features(), most); ++j) {
    schema.columns.push_back({.name = model.feature_names.empty() ? "" : model.feature_names[j],
                              .mean = table::missing_cell,
                              .lowest = -largest,
                              .highest = largest});
  }
  return schema;
}

const formula::Record* record_of(const Model& model) {
  return model.encoding ? model.encoding->record.get() : nullptr;
}

template <class Visit>
void for_each_margin(const Model& model, Visit visit) {
  const formula::FormulaTerms* terms = formula::terms_of(model.encoding.get());
  if (terms == nullptr) return;
  for (const formula::Part& part : terms->parts()) {
    for (const auto& margin : part.block->margins()) visit(*margin);
  }
}

/// A search keeps the whole schema, and its formula may use little of it.
std::vector<bool> used_columns(const Model& model, std::size_t count) {
  std::vector<bool> is_used(count, record_of(model) == nullptr);
  for_each_margin(model, [&](const formula::Margin& margin) {
    for (const formula::Expression* column : columns_in(margin.input))
      is_used[column->column] = true;
  });
  return is_used;
}

std::unordered_map<Index, table::Usage> usages_of(const Model& model, const table::Schema& schema) {
  std::unordered_map<Index, table::Usage> usages;
  for (const Index j : unfitted_dead_columns(model)) usages[j].is_idle = true;
  std::unordered_map<Index, bool> only_compared;
  for_each_margin(model, [&](const formula::Margin& margin) {
    const formula::Expression& input = margin.input;
    if (margin.has_codes() && !schema.columns[input.column].is_category())
      usages[input.column].codes = margin.knots;
    if (input.operation == formula::Operation::log && input.operands[0].is_column())
      usages[input.operands[0].column].above = 0;
    for (const formula::Expression* column : columns_in(input))
      only_compared.try_emplace(column->column, true).first->second &= column->takes_new_levels();
  });
  for (const auto& [j, is_compared] : only_compared) {
    if (is_compared) usages[j].is_idle = true;
  }
  return usages;
}

/// Empty unless all the columns are entries of one vector.
std::vector<table::VectorEntry> vector_of(const table::Schema& schema) {
  std::vector<table::VectorEntry> entries;
  for (const table::Column& column : schema.columns) {
    const auto entry = table::VectorEntry::named(column.name);
    if (!entry) return {};
    entries.push_back(*entry);
    if (entry->vector != entries[0].vector || entry->length != entries[0].length) return {};
  }
  return entries;
}

bool takes_entries(const Model& model) {
  const auto is_numbered = [](const auto& name) { return table::index_named(name).has_value(); };
  return !model.encoding && !model.feature_names.empty() &&
         std::ranges::all_of(model.feature_names, is_numbered);
}

}  // namespace

/// Makes a sparse matrix of a batch's entries, without those that the model does not know.
class NumberedInput {
 public:
  explicit NumberedInput(const std::vector<std::string>& names)
      : count_(std::ssize(names)), columns_(names.size()) {
    for (Index j = 0; j < count_; ++j) columns_[table::index_named(names[j]).value_or(-1)] = j;
  }

  void read(const table::Batch& batch, ModelInput::Rows& rows) const {
    const auto matrix = std::make_shared<table::SparseRows>();
    matrix->columns = count_;
    for (Index i = 0; i < batch.rows(); ++i) {
      const Index first = matrix->starts.back();
      matrix->indices.resize(first + batch.entries(i).size());
      matrix->values.resize(matrix->indices.size());
      matrix->starts.push_back(matrix->write(batch.entries(i), columns_, first));
    }
    rows.x = matrix->view();
    rows.owner = matrix;
  }

 private:
  Index count_;
  table::ColumnsByIndex columns_;
};

ModelInput::ModelInput(const Model& model, const table::Source& source, const CellOptions& options,
                       const std::vector<Index>& ignored, const std::vector<Extra>& extras,
                       table::Request& request)
    : model_(model),
      source_(source),
      numbered_(source.has_entries() && takes_entries(model)
                    ? std::make_shared<NumberedInput>(model.feature_names)
                    : nullptr),
      schema_(numbered_ ? table::Schema() : schema_of(model, source)),
      features_(numbered_ || model.encoding ? std::ssize(schema_.columns) : model.features()) {
  const table::Names known(source);
  const std::vector<std::string> names =
      numbered_ ? std::vector<std::string>() : column_names(model);
  // Without a header, only a model fitted to such a file finds its names: "column1" and so on.
  const bool has_all =
      std::ranges::all_of(names, [&](const auto& name) { return known.has(name); });
  const bool by_name = !names.empty() &&
                       std::set(names.begin(), names.end()).size() == names.size() &&
                       (source.has_names() || (has_all && ignored.empty()));
  std::vector<Index> columns;
  if (by_name || (features_ == 0 && !numbered_)) {
    const std::vector<bool> is_used = used_columns(model, names.size());
    for (const std::string& name : names) {
      const Index column =
          is_used[columns.size()] ? known.matching(name, "the model") : table::Decoder::unread;
      // A column that has the very name of another of the model's is not this one's too.
      const bool is_taken = is_used[columns.size()] && !known.has(name) &&
                            std::ranges::count(names, source.headings()[column].name) > 0;
      columns.push_back(is_taken ? known.named(name, "the model") : column);
    }
    if (std::ranges::count(is_used, true) == 0) request.add(0, true);  // To count the rows by.
  } else if (!numbered_) {
    std::vector<Index> passed_over = ignored;
    if (source.has_entries()) passed_over.push_back(0);  // The label.
    for (const Extra& extra : extras) passed_over.push_back(extra.position);
    columns = columns_by_position(passed_over, options);
  }
  for (const Extra& extra : extras) {
    columns.push_back(last_extra_ = extra.position);
    table::Column& column = schema_.columns.emplace_back(extra.column);
    column.name = source.headings()[extra.position].name;
    column.lowest = -(column.highest = std::numeric_limits<double>::max());  // Unknown.
  }
  positions_ = columns;
  decoder_.emplace(schema_, source, std::move(columns), usages_of(model, schema_), options,
                   request);
}

std::vector<Index> ModelInput::columns_by_position(const std::vector<Index>& passed_over,
                                                   const CellOptions& options) {
  const bool has_names = !schema_.columns[0].name.empty();
  const std::string reason = has_names && !source_.has_names() ? source_.name() + " has no header"
                                                               : "the model has no feature names";
  std::vector<Index> columns;
  for (Index column = 0; column < std::ssize(source_.headings()); ++column) {
    if (std::ranges::count(passed_over, column) == 0 && !names_rows(source_.headings()[column]))
      columns.push_back(column);
  }
  // A model of a vector takes all of it, though the fit may have left out constant entries.
  const std::vector<table::VectorEntry> entries = vector_of(schema_);
  const Index expected = entries.empty() ? features_ : entries[0].length;
  if (std::ssize(columns) != expected) {
    throw InvalidInput(reason, ", so columns go by position, but the model has ",
                       report::counted(expected, "feature"), " and the table has ",
                       report::counted(std::ssize(columns), "column"),
                       "\nhint: give the features in the order fitted",
                       options.names_flags ? "; leave other columns out with --ignore" : "");
  }
  if (!entries.empty()) {
    std::vector<Index> used(entries.size());
    std::ranges::transform(entries, used.begin(),
                           [&](const auto& entry) { return columns[entry.place]; });
    return used;
  }
  if (source_.has_names() != has_names) notes_.push_back(reason + ", so columns go by position");
  return columns;
}

ModelInput::Rows ModelInput::read(const table::Batch& batch, table::Batch& scratch) const {
  Rows rows{.surprises = decoder_->decode(batch, features_, scratch)};
  const MatrixView all(scratch.row(0), scratch.rows(), scratch.columns(), scratch.stride(), 1);
  rows.cells = all.middle_cols(0, features_);
  rows.extras = all.middle_cols(features_, all.cols - features_);
  // A user who did not ask for a transform is not to be refused for its domain.
  if (const formula::Record* record = record_of(model_); record != nullptr && !record->was_found) {
    if (const auto refused = formula::terms_of(model_.encoding.get())->refusal(rows.cells))
      throw InvalidInput(describe(source_, batch.place(refused->row), positions_[refused->column]),
                         ": ", refused->reason);
  }
  rows.x = model_.encoding
               ? Design(encoded_rows(data::array_rows({rows.cells}), model_.encoding->terms))
               : Design(rows.cells);
  if (numbered_) numbered_->read(batch, rows);
  return rows;
}

void ModelInput::require_weights(const Rows& rows, const table::Batch& batch) const {
  const Eigen::VectorXd weights = rows.extras.middle_cols(rows.extras.cols - 1, 1).to_eigen();
  for (Index i = 0; i < weights.size(); ++i) {
    if (!(weights[i] >= 0))
      table::refuse_weight(describe(source_, batch.place(i), last_extra_), weights[i]);
  }
}

void ModelInput::review(Rows& rows, const MatrixView& predictions,
                        const table::Batch& batch) const {
  const formula::Record* record = record_of(model_);
  if (record == nullptr) return;
  const formula::Response& response = record->response;
  const Eigen::VectorXd values = predictions.middle_cols(0, 1).to_eigen();
  for (Index i = 0; i < values.size(); ++i) {
    if (!response.is_guarded() && std::abs(values[i]) >= response.highest) {
      throw InvalidInput(
          source_.describe(batch.place(i)), ": the prediction is too large for a ",
          "number\nhint: check the row's values, or fit with + guard() in the formula");
    }
    const bool is_held = (values[i] == response.lowest) != (values[i] == response.highest);
    if (response.is_guarded() && is_held && rows.surprises.held.rows++ == 0)
      rows.surprises.held.first = batch.place(i);
  }
}

std::vector<std::string> ModelInput::notes(const table::Surprises& surprises) const {
  std::vector<std::string> all = notes_;
  for (std::string& note : surprises.notes(schema_, source_)) all.push_back(std::move(note));
  if (const table::Surprises::Kind& held = surprises.held; held.rows > 0) {
    const formula::Response& response = record_of(model_)->response;
    all.push_back(report::join(
        "the guard capped ", report::counted(held.rows, "prediction"), ", to stay between ",
        report::general(response.lowest), " and ", report::general(response.highest),
        " (first: ", source_.describe(held.first), "); - guard() in the formula lifts it"));
  }
  return all;
}

}  // namespace ridgeback::job
