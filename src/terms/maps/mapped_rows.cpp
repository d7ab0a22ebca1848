#include "terms/maps/mapped_rows.hpp"

#include <algorithm>

#include "data/derived_rows.hpp"
#include "data/finite.hpp"
#include "ridgeback/error.hpp"
#include "terms/maps/basis.hpp"
#include "terms/maps/sections.hpp"

namespace ridgeback::features {
namespace {

using data::Buffers;
using data::RowSource;

/// Names x0, x1 and so on.
std::vector<std::string> numbered_features(Index count) {
  Names names(count);
  for (Index j = 0; j < count; ++j) names[j] = "x" + std::to_string(j);
  return names;
}

/// A map made ready on a back end.
struct Evaluator {
  struct Part {
    const TermGroup& group;
    std::unique_ptr<Basis> basis;
    Index first_term;
    Array origin, scales;  // Empty where the columns are taken as they are.
  };

  Evaluator(std::shared_ptr<const FeatureMap> map_to_apply,
            std::shared_ptr<const Backend> preferred)
      : map(std::move(map_to_apply)),
        owner(std::move(preferred)),
        backend(owner->device() == Device::cpu || runs_on_device(map)
                    ? *owner
                    : linalg::plain_backend(Device::cpu)) {
    Index first_term = 0;
    for (const TermGroup& group : map->groups()) {
      const auto vector = [&](const char* name) {
        return group.numbers.contains(name) ? backend.clone(group.numbers.at(name)) : Array{};
      };
      parts.push_back(
          {group, make_basis(group, backend), first_term, vector("origin"), vector("scales")});
      first_term += parts.back().basis->terms();
    }
  }

  std::shared_ptr<const FeatureMap> map;
  std::shared_ptr<const Backend> owner;
  const Backend& backend;
  std::vector<Part> parts;
};

class MappedRows final : public data::DerivedRows {
 public:
  MappedRows(std::shared_ptr<const RowSource> source, std::shared_ptr<const Evaluator> evaluator)
      : DerivedRows(std::move(source)), evaluator_(std::move(evaluator)), map_(*evaluator_->map) {
    if (std::ranges::any_of(map_.groups(), has_sparse_centres))
      sparse_ = source_->sparse_terms(SparseView::Format::csr);
  }

  [[nodiscard]] Shape shape() const override {
    Shape shape = source_->shape();
    shape.terms = map_.terms();
    shape.is_kernel = map_.is_kernel();
    shape.sparse_entries.reset();
    shape.dense_terms.reset();
    shape.first_unscaled = first_unscaled(shape.first_unscaled);
    if (map_.groups().empty()) return shape;
    shape.is_mapped = true;
    shape.order = order();
    // A kernel's coefficients cancel, and need every digit.
    if (std::ranges::any_of(map_.groups(), is_sections)) shape.scalar = Scalar::float64;
    return shape;
  }

  linalg::Pair terms(Range rows, Range terms, Buffers& buffers) const override {
    if (map_.groups().empty()) return source_->terms(rows, terms, buffers);
    const MatrixView block =
        buffers.terms.get(evaluator_->backend, rows.size, terms.size, Scalar::float64, order());
    for (const Evaluator::Part& part : evaluator_->parts) {
      const Index first = std::max(terms.first, part.first_term);
      const Index size =
          std::min(terms.first + terms.size, part.first_term + part.basis->terms()) - first;
      if (size <= 0) continue;
      const Range own{first - part.first_term, size};
      const MatrixView target = block.middle_cols(first - terms.first, size);
      if (sparse_ && part.basis->write_sparse(*sparse_, rows, own, target)) continue;
      part.basis->write(inputs(part, rows, buffers), own, buffers.work, target);
    }
    return {block, {}};
  }

  [[nodiscard]] std::shared_ptr<const RowSource> subset(std::vector<Index> rows) const override {
    return std::make_shared<MappedRows>(source_->subset(std::move(rows)), evaluator_);
  }

  [[nodiscard]] std::optional<Factors> factors() const override {
    if (map_.groups().size() != 1 || !map_.groups()[0].numbers.contains("mixing")) return {};
    std::vector<TermGroup> unmixed{map_.groups()[0]};
    unmixed[0].numbers.erase("mixing");
    auto plain = std::make_shared<Evaluator>(
        std::make_shared<FeatureMap>(map_.features(), std::move(unmixed)), evaluator_->owner);
    return Factors{std::make_shared<MappedRows>(source_, std::move(plain)),
                   map_.groups()[0].numbers.at("mixing")};
  }

  [[nodiscard]] std::string name_term(Index row, Index term) const override {
    if (map_.groups().empty()) return source_->name_term(row, term);
    return "the term " + map_.term_names(numbered_features(map_.features()))[term] + " of row " +
           std::to_string(original_row(row));
  }

 private:
  [[nodiscard]] linalg::Order order() const {
    return map_.is_kernel() ? linalg::Order::row_major : linalg::Order::column_major;
  }

  /// Unscaled features stay so if the last group passes them through.
  [[nodiscard]] std::optional<Index> first_unscaled(std::optional<Index> of_features) const {
    if (!of_features || map_.groups().empty()) return {};
    const TermGroup& last = map_.groups().back();
    if (last.kind != "polynomial" || last.numbers.at("degree")(0) != 1 ||
        std::ranges::min(last.columns) < *of_features)
      return {};
    return evaluator_->parts.back().first_term;
  }

  /// The part's columns, read in runs of neighbours.
  MatrixView inputs(const Evaluator::Part& part, Range rows, Buffers& buffers) const {
    const Backend& backend = evaluator_->backend;
    const std::vector<Index>& columns = part.group.columns;
    const MatrixView x = buffers.inputs.get(backend, rows.size, std::ssize(columns));
    const linalg::Transform how{.shift = linalg::doubles(part.origin),
                                .column_scale = linalg::doubles(part.scales)};
    for (Index first = 0, run = 0; first < x.cols; first += run) {
      run = 1;
      while (first + run < x.cols && columns[first + run] == columns[first] + run) ++run;
      const MatrixView given = source_->terms(rows, {columns[first], run}, buffers).high;
      backend.transform(buffers.fetched.fetch(backend, given), how.from(0, first),
                        x.middle_cols(first, run));
    }
    return x;
  }

  std::shared_ptr<const Evaluator> evaluator_;
  const FeatureMap& map_;
  std::shared_ptr<const data::Compressed> sparse_;  // If a basis may want the features so.
};

/// A map can hide what is not finite: a spline clamps it, and a kernel decays to 0.
void require_finite_features(const RowSource& source) {
  Buffers buffers;
  const MatrixView x =
      source.terms({0, source.shape().rows}, {0, source.shape().terms}, buffers).high;
  const Backend& owner = linalg::plain_backend(x.device);
  const Array sums = owner.zeros(x.cols, 3);
  double* first = linalg::doubles(sums);
  if (!x.empty())
    owner.add_moments(x, {.sums = first, .squares = first + x.cols, .largest = first + 2 * x.cols});
  if (!owner.download(sums).col(0).allFinite())
    data::require_finite(source, data::Part::terms, {0, x.rows});
}

}  // namespace

std::shared_ptr<const RowSource> term_rows(std::shared_ptr<const RowSource> source, int degree,
                                           const std::shared_ptr<const FeatureMap>& map,
                                           std::shared_ptr<const Backend> backend) {
  if (!map) return data::power_rows(std::move(source), degree);
  if (degree != 1) {
    throw InvalidInput("there is both a feature map and a degree of ", degree,
                       "; leave the degree at 1, and add a polynomial to the map");
  }
  const RowSource::Shape shape = source->shape();
  if (shape.terms != map->features()) {
    throw InvalidInput("X has ", shape.terms, " features but the feature map is for ",
                       map->features(), "; give the same columns in the same order");
  }
  // Sparse and encoded rows have been checked, and so has a file that is read again.
  const bool is_sound = shape.sparse_entries || shape.first_unscaled || shape.is_mapped;
  if (!is_sound && !map->groups().empty()) require_finite_features(*source);
  return std::make_shared<MappedRows>(std::move(source),
                                      std::make_shared<Evaluator>(map, std::move(backend)));
}

Index count_terms(Index features, int degree, const std::shared_ptr<const FeatureMap>& map) {
  return map ? map->terms() : features * degree;
}

bool runs_on_device(const std::shared_ptr<const FeatureMap>& map) {
  return !map || std::ranges::all_of(map->groups(), is_portable);
}

Index block_rows(const Backend& backend, Index terms) {
  const linalg::Granularity grain = backend.granularity(terms);
  return std::clamp<Index>(grain.slab_bytes / (256 * terms) / 32 * 32, 32, grain.block_rows);
}

}  // namespace ridgeback::features
