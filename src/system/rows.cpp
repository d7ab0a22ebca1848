#include "system/rows.hpp"

#include <bit>
#include <cmath>

#include "data/exact_targets.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::engine {
namespace {

/// Calls visit(first row, weights) on the host for successive blocks.
template <class Visit>
void visit_weights(const data::RowSource& source, Visit visit) {
  const Index rows = source.shape().rows;
  data::Buffers buffers;
  const Index step = Index{1} << (source.shape().home == Device::cpu ? 13 : 17);
  for (Index first = 0; first < rows; first += step) {
    const MatrixView block = source.weights({first, std::min(step, rows - first)}, buffers);
    visit(first, block.to_eigen().reshaped().array());
  }
}

}  // namespace

double power_of_two(double size) {
  constexpr std::uint64_t exponent = 0x7ffULL << 52;
  const auto bits = std::bit_cast<std::uint64_t>(size) & exponent;
  return std::clamp(std::bit_cast<double>(bits), 0x1p-1020, 0x1p1020);
}

Rows::Rows(std::shared_ptr<const Backend> backend_to_use,
           std::shared_ptr<const data::RowSource> source_to_read)
    : Shape(source_to_read->shape()),
      backend(std::move(backend_to_use)),
      source(std::move(source_to_read)) {
  if (!weighted) {
    positive_rows = rows;
    total_weight = total_squared_weight = static_cast<double>(rows);
    return;
  }
  double norm = 0;
  visit_weights(*source, [&](Index first, const auto& weights) {
    const double sum = weights.sum();
    const double least = weights.minCoeff();
    if (!std::isfinite(sum) || least < 0) {
      for (Index i = 0; i < weights.size(); ++i) {
        if (std::isfinite(weights[i]) && weights[i] >= 0) continue;
        const auto name = std::isnan(weights[i]) ? "NaN" : weights[i] < 0 ? "negative" : "infinity";
        throw InvalidInput("the weight of row ", source->original_row(first + i),
                           " (counting from 0) is ", name, " (", weights[i],
                           "); weights must be finite and not negative");
      }
    }
    positive_rows += least > 0 ? weights.size() : (weights > 0).count();
    total_weight += sum;
    if (sum > 0) norm = std::hypot(norm, sum * std::sqrt((weights * (1 / sum)).square().sum()));
  });
  if (positive_rows == 0) {
    throw InvalidInput("all weights are zero; give at least one row a positive weight");
  }
  if (!std::isfinite(total_weight)) throw InvalidInput("the weights' sum overflows; rescale them");
  weight_unit = power_of_two(total_weight / static_cast<double>(positive_rows));
  total_weight /= weight_unit;
  total_squared_weight = std::pow(norm / weight_unit, 2);
  inverse_weight_unit = backend->clone(VectorXd::Constant(1, 1 / weight_unit).eval());
}

std::vector<Index> Rows::positive_indices() const {
  std::vector<Index> indices;
  indices.reserve(positive_rows);
  if (!weighted) {
    for (Index i = 0; i < rows; ++i) indices.push_back(i);
    return indices;
  }
  visit_weights(*source, [&](Index first, const auto& weights) {
    for (Index i = 0; i < weights.size(); ++i) {
      if (weights[i] > 0) indices.push_back(first + i);
    }
  });
  return indices;
}

MatrixView Reader::read(Part part, Range rows, Range cols) {
  const Backend& backend = *rows_->backend;
  return part == Part::terms ? terms_.fetch(backend, source_->terms(rows, cols, buffers_).high)
                             : targets_.fetch(backend, source_->targets(rows, cols, buffers_));
}

Pair Reader::read_exactly(Part part, Range rows, Range cols) {
  if (part == Part::targets) {
    const auto* exact = dynamic_cast<const data::ExactTargets*>(source_);
    return exact != nullptr ? exact->exact_targets(rows, cols, buffers_)
                            : Pair{read(part, rows, cols), {}};
  }
  const Pair block = source_->terms(rows, cols, buffers_);
  return {terms_.fetch(*rows_->backend, block.high), low_terms_.fetch(*rows_->backend, block.low)};
}

const double* Reader::weights(Range rows) {
  return read_weights(rows, Transform::Store::value, weights_);
}

VectorXd Reader::weights_on_host(Range rows) {
  if (!rows_->weighted) return VectorXd::Ones(rows.size);
  const Backend& backend = *rows_->backend;
  return backend.download({weights(rows), rows.size, 1, 1, rows.size, backend.device()});
}

const double* Reader::root_weights(Range rows) {
  return read_weights(rows, Transform::Store::root, roots_);
}

const double* Reader::read_weights(Range rows, Transform::Store store, Scratch& scratch) {
  if (!rows_->weighted) return nullptr;
  const Backend& backend = *rows_->backend;
  const MatrixView result = scratch.get(backend, rows.size, 1);
  backend.transform(raw_weights_.fetch(backend, source_->weights(rows, buffers_)),
                    {.column_scale = doubles(rows_->inverse_weight_unit), .store = store}, result);
  return doubles(result);
}

}  // namespace ridgeback::engine
