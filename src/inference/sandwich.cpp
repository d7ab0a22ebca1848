#include "inference/sandwich.hpp"

#include <bit>
#include <cmath>
#include <unordered_map>

#include "inference/design_blocks.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "system/gram_sum.hpp"
#include "system/split.hpp"

namespace ridgeback::stats {
namespace {

class Scores {
 public:
  Scores(const Regression& regression, const InverseRoot& root, Index target, Covariance covariance)
      : regression_(regression),
        system_(regression.system),
        backend_(system_.backend()),
        root_(root),
        target_(target),
        covariance_(covariance),
        // Where it costs no digits, the sum is rotated once and not row by row.
        rotates_rows_(needs_leverages() || root.measured || system_.wide()),
        by_entries_(!rotates_rows_ && has_few_entries(system_)),
        width_(rotates_rows_ ? root.directions() : root.high.rows()),
        recipe_(regression.residual_recipe(target)),
        root_there_{backend_.clone(root.high), backend_.clone(root.low)} {}

  [[nodiscard]] MatrixXd scatter_of_rows() const {
    if (by_entries_) {
      MatrixXd sum = MatrixXd::Zero(width_, width_);
      for_each_sparse_score(*system_.rows.source, [&](Index, const Entries& score) {
        for (std::size_t a = 0; a < score.size(); ++a) {
          for (std::size_t b = 0; b <= a; ++b) {
            const auto [low, high] = std::minmax(score[a].first, score[b].first);
            sum(high, low) += score[a].second * score[b].second;
          }
        }
      });
      return rotated(sum);
    }
    const DesignBlocks blocks = over(*system_.rows.source, width_);
    GramSum sum(backend_, width_, float64, blocks.pass().workers());
    std::vector<Scratch> scratch(blocks.pass().workers());
    blocks.run([&](DesignBlocks::Block& block, int worker) {
      sum.add(scores(block, scratch[worker]), worker, block.upcoming);
    });
    return rotated(sum.total());
  }

  /// The clusters go in batches whose sums fit a slab; each row is still read once.
  [[nodiscard]] MatrixXd scatter_of_clusters(const Clusters& clusters) const {
    const Index batch = backend_.granularity(width_).slab_bytes / (8 * width_) + 1;
    std::vector<std::vector<Index>> members((clusters.count + batch - 1) / batch);
    const bool whole = members.size() == 1;
    for (Index row = 0; !whole && row < system_.rows.rows; ++row) {
      members[clusters.of_row[row] / batch].push_back(row);
    }
    GramSum sum(backend_, width_, float64, 1);
    for (Index index = 0; index < std::ssize(members); ++index) {
      const std::vector<Index>& rows = members[index];
      const Index first = index * batch, count = std::min(batch, clusters.count - first);
      const auto source = whole ? system_.rows.source : system_.rows.source->subset(rows);
      const DesignBlocks blocks = over(*source, count);
      std::vector<MatrixXd> totals(blocks.pass().workers(), MatrixXd::Zero(width_, count));
      std::vector<Scratch> scratch(blocks.pass().workers());
      const auto total_of = [&](Index place, int worker) {
        return totals[worker].col(clusters.of_row[whole ? place : rows[place]] - first);
      };
      if (by_entries_) {
        for_each_sparse_score(*source, [&](Index place, const Entries& score) {
          for (const auto& [j, value] : score) total_of(place, 0)[j] += value;
        });
      } else {
        blocks.run([&](DesignBlocks::Block& block, int worker) {
          const MatrixXd each = backend_.download(scores(block, scratch[worker]).transposed());
          for (Index i = 0; i < each.cols(); ++i)
            total_of(block.rows.first + i, worker) += each.col(i);
        });
      }
      for (std::size_t k = 1; k < totals.size(); ++k) totals[0] += totals[k];
      sum.add(backend_.clone(totals[0].transpose()), 0);
    }
    return rotated(sum.total());
  }

 private:
  [[nodiscard]] bool needs_leverages() const {
    return covariance_ == Covariance::hc2 || covariance_ == Covariance::hc3;
  }

  [[nodiscard]] DesignBlocks over(const data::RowSource& source, Index sums) const {
    return {system_, source, target_, root_.extended, 8 * width_ * sums};
  }

  /// Turns residuals into what multiplies their rows' terms, and returns the weight of one
  /// observation in each row, which is 0 for a row of none. That is empty without weights.
  Eigen::ArrayXd weigh(Reader& reader, Range rows, VectorXd& factors) const {
    const double* there = reader.weights(rows);
    if (there == nullptr) return {};
    const Eigen::ArrayXd weights =
        backend_.download({there, rows.size, 1, 1, rows.size, backend_.device()});
    Eigen::ArrayXd each = weights;
    if (regression_.counts) each = weights.sign() / system_.rows.weight_unit;
    // Repeated observations add their scores within a cluster, and else their squares.
    const bool add_squares = regression_.counts && covariance_ != Covariance::cluster;
    factors.array() *= add_squares ? (weights * each).sqrt().eval() : weights;
    return each;
  }

  /// A matrix for [1 X] with X centred, as one for [1 X] with the sparse terms left uncentred.
  [[nodiscard]] MatrixXd for_entries(MatrixXd matrix) const {
    const Columns& x = system_.x;
    VectorXd centres = (x.shift + x.offset).cwiseQuotient(x.unit);
    centres(*system_.rows.dense_terms).setZero();
    matrix.row(0) -= centres.transpose().lazyProduct(matrix.middleRows(1, centres.size())).eval();
    return matrix;
  }

  using Entries = std::vector<std::pair<Index, double>>;

  /// Visits each row's score in those coordinates.
  void for_each_sparse_score(const data::RowSource& source,
                             const std::function<void(Index, const Entries&)>& visit) const {
    const Columns &x = system_.x, &y = system_.y;
    const std::vector<Index>& dense_terms = *system_.rows.dense_terms;
    const VectorXd recipe = for_entries(backend_.download(recipe_.high));
    Reader reader(system_.rows, source);
    std::vector<Entries> scores(backend_.granularity(1).block_rows);
    Pass(backend_, source.shape().rows, std::ssize(scores), 1).run([&](Range rows, int) {
      VectorXd factors = backend_.download(reader.read(Part::targets, rows, {target_, 1}));
      factors = ((factors.array() - y.shift[target_]) - y.offset[target_]) / y.unit[target_] *
                recipe[width_];
      const data::SplitBlock block = reader.split(rows);
      const MatrixXd dense = backend_.download(block.dense);
      for (Index i = 0; i < rows.size; ++i) {
        Entries& score = scores[i] = {{0, 1.0}};
        for (Index k = 0; const Index j : dense_terms)
          score.emplace_back(j + 1, ((dense(i, k++) - x.shift[j]) - x.offset[j]) / x.unit[j]);
        for (Index at = block.starts[i]; at < block.starts[i + 1]; ++at)
          score.emplace_back(block.indices[at] + 1, block.values[at] / x.unit[block.indices[at]]);
        for (const auto& [j, value] : score) factors[i] += value * recipe[j];
      }
      weigh(reader, rows, factors);
      for (Index i = 0; i < rows.size; ++i) {
        for (auto& entry : scores[i]) entry.second *= factors[i];
        visit(rows.first + i, scores[i]);
      }
    });
  }

  MatrixView scores(DesignBlocks::Block& block, Scratch& scratch) const {
    VectorXd factors = block.residuals(recipe_.view());
    const MatrixView u = rotates_rows_ ? block.rotated(root_there_.view()) : block.design();
    const Eigen::ArrayXd each = weigh(block.reader, block.rows, factors);
    if (needs_leverages()) {
      Eigen::ArrayXd slack = column_sums(backend_, u.transposed()).col(1);
      if (each.size() > 0) slack *= each;
      slack = 1 - slack;
      require_slack(slack, block.rows.first);
      factors.array() /= covariance_ == Covariance::hc2 ? slack.sqrt().eval() : slack;
    }
    const MatrixView scales = scratch.fetch(backend_, factors);
    backend_.transform(u, {.row_scale = doubles(scales)}, u);
    return u;
  }

  void require_slack(const Eigen::ArrayXd& slack, Index first) const {
    const double floor = std::max(100 * root_.error, 1e-12);
    if (slack.minCoeff() > floor) return;
    const Index row =
        std::ranges::find_if(slack, [&](double r) { return r <= floor; }) - slack.begin();
    throw InvalidInput("row ", system_.rows.source->original_row(first + row),
                       " (counting from 0) has leverage 1: the fit passes through it whatever its ",
                       "target, and ", name_of(covariance_), " divides by 1 − leverage; use HC1, ",
                       "or drop the row or the term that singles it out");
  }

  [[nodiscard]] MatrixXd rotated(const MatrixView& lower_triangle) const {
    MatrixXd sum = backend_.download(lower_triangle).selfadjointView<Eigen::Lower>();
    if (rotates_rows_) return sum;
    const int threads = backend_.workers();
    const MatrixXd root = by_entries_ ? for_entries(root_.high) : root_.high;
    return linalg::product(root.transpose(), linalg::product(sum, root, threads), threads);
  }

  const Regression& regression_;
  const System& system_;
  const Backend& backend_;
  const InverseRoot& root_;
  Index target_;
  Covariance covariance_;
  bool rotates_rows_, by_entries_;
  Index width_;
  OwnedPair recipe_, root_there_;
};

}  // namespace

Clusters::Clusters(const Regression& regression, const MatrixView& labels) {
  if (labels.rows != regression.given_rows || labels.cols != 1) {
    throw InvalidInput("clustered errors need one cluster label for each of the ",
                       regression.given_rows, " rows, and ", labels.rows * labels.cols,
                       " were given");
  }
  const MatrixXd values = labels.to_eigen();
  const data::RowSource& source = *regression.system.rows.source;
  of_row.resize(regression.system.rows.rows);
  std::unordered_map<std::uint64_t, Index> numbers;  // Bits hash faster than doubles do.
  regression.for_each_weight([&](Index row, double) {
    const double label = values(source.original_row(row));
    if (std::isnan(label)) {
      throw InvalidInput("the cluster of row ", source.original_row(row), " (counting from 0) is ",
                         "missing; give it one, or drop the row");
    }
    const auto bits = std::bit_cast<std::uint64_t>(label + 0.0);  // The sum turns −0 into 0.
    of_row[row] = numbers.try_emplace(bits, std::ssize(numbers)).first->second;
  });
  count = std::ssize(numbers);
  if (count < 2) {
    throw InvalidInput("all rows lie in one cluster, and clustered errors compare clusters; ",
                       "give at least 2, or use HC0 to HC3");
  }
}

MatrixXd score_covariance(const Regression& regression, const InverseRoot& root, Index target,
                          Covariance covariance, const Clusters& clusters) {
  if (root.directions() == 0) return {};
  const Scores scores(regression, root, target, covariance);
  const double n = regression.observations, df = regression.noise(target).df_resid;
  if (covariance == Covariance::cluster) {
    const auto count = double(clusters.count);
    return scores.scatter_of_clusters(clusters) * (count / (count - 1) * (n - 1) / df);
  }
  return scores.scatter_of_rows() * (covariance == Covariance::hc1 ? n / df : 1);
}

}  // namespace ridgeback::stats
