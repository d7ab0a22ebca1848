#include "validation/leave_one_out/leave_one_out.hpp"

#include <limits>

#include "solvers/direct/rotation.hpp"
#include "validation/leave_one_out/high_leverage.hpp"
#include "validation/leave_one_out/leverage_pass.hpp"
#include "validation/leave_one_out/rows_basis.hpp"

namespace ridgeback::engine {
namespace {

/// Adds the flagged entries to the results. `Remedy` is HighLeverage or one of its kin, made for
/// the flagged `rows` in their order.
template <class Remedy>
void add_flagged(const Remedy& remedy, const Rows& all, const std::vector<Index>& rows,
                 const VectorXd& alphas, bool paired, const Flags& flags, ErrorSums& sums,
                 RowErrors* by_row) {
  const auto source = all.source->subset(rows);
  const VectorXd weights = Reader(all, *source).weights_on_host({0, std::ssize(rows)});
  std::vector<Index> positions;
  std::map<Index, std::vector<Index>> by_penalty;
  for (const auto& [position, penalties] : flags) {
    for (const Index l : penalties) by_penalty[l].push_back(std::ssize(positions));
    positions.push_back(position);
  }
  for (const auto& [l, members] : by_penalty) {
    const Range targets = paired ? Range{l, 1} : Range{0, all.targets};
    const Index penalty = paired ? 0 : l;
    const auto [errors, leverages] = remedy.at(alphas[l], targets);
    for (const Index i : members) {
      add_losses(errors.row(i), weights[i],
                 sums.block(3 * penalty, targets.first, 3, targets.size));
      if (by_row == nullptr) continue;
      by_row->errors.block(positions[i], penalty * all.targets + targets.first, 1, targets.size) =
          errors.row(i);
      by_row->leverages(positions[i], l) = leverages[i];
    }
  }
}

/// Flags count positions in `chosen`, if there is one.
std::vector<Index> flagged_rows(const Flags& flags, const std::vector<Index>* chosen) {
  std::vector<Index> rows;
  for (const auto& flag : flags)
    rows.push_back(chosen != nullptr ? (*chosen)[flag.first] : flag.first);
  return rows;
}

void add_refits(const Decomposition& decomposition, const VectorXd& alphas, bool paired,
                const Flags& flags, const std::vector<Index>* chosen, ErrorSums& sums,
                RowErrors* by_row) {
  if (flags.empty()) return;
  const Rows& all = decomposition.system.rows;
  // Some rows have to stay as the base.
  if (std::ssize(flags) < all.positive_rows) {
    const std::vector<Index> rows = flagged_rows(flags, chosen);
    const HighLeverage refits(decomposition, rows, alphas.minCoeff());
    if (!refits.is_tangled(alphas.minCoeff()))
      return add_flagged(refits, all, rows, alphas, paired, flags, sums, by_row);
  }
  const auto middle = std::next(flags.begin(), std::ssize(flags) / 2);
  for (const Flags& half : {Flags(flags.begin(), middle), Flags(middle, flags.end())})
    add_refits(decomposition, alphas, paired, half, chosen, sums, by_row);
}

/// Evaluates the given rows, or all, in double, and refits around those of extreme leverage or,
/// with `set_aside`, lists them there.
ErrorSums evaluate_carefully(const Decomposition& decomposition, const VectorXd& alphas,
                             bool paired, const std::vector<Index>* chosen, RowErrors* by_row,
                             std::vector<Index>* set_aside = nullptr) {
  const std::optional<Decomposition> sharp = sharpened(decomposition, alphas.minCoeff());
  const Decomposition& used = sharp ? *sharp : decomposition;
  const Rows& rows = used.system.rows;
  const auto source = chosen != nullptr ? rows.source->subset(*chosen) : rows.source;
  const double error =
      std::max(used.spectrum.error(alphas.minCoeff()), epsilon(used.projections.scalar));
  auto [sums, flags] = leverage_pass(used, *source, alphas, paired,
                                     careful_leverages(rows, used.spectrum.rank, error),
                                     set_aside != nullptr, by_row);
  if (set_aside != nullptr) {
    *set_aside = flagged_rows(flags, chosen);
  } else {
    // On the terms as given, whose zeros and dependencies are exact.
    add_refits(decomposition, alphas, paired, flags, chosen, sums, by_row);
  }
  return std::move(sums);
}

ErrorSums evaluate_wide(const Decomposition& decomposition, const VectorXd& alphas, bool paired,
                        RowErrors* by_row) {
  const std::optional<Decomposition> sharp = sharpened(decomposition, alphas.minCoeff());
  const Decomposition& used = sharp ? *sharp : decomposition;
  const std::vector<Index> unsure = rows_to_refit(used, alphas.minCoeff());
  // Only these, and the rows that the covariates fit exactly, have no slack at all.
  const double least = used.working == float32 ? std::numeric_limits<float>::min()
                                               : std::numeric_limits<double>::min();
  const bool skips = used.spectrum.unpenalised > 0 || !unsure.empty();
  const Rows& all = used.system.rows;
  auto [sums, flags] =
      leverage_pass(used, *all.source, alphas, paired,
                    {used.working, used.working, skips ? least : 0}, false, by_row, unsure);
  Flags refitted;
  for (const Index row : unsure) refitted.insert(flags.extract(row));
  if (!unsure.empty())
    add_flagged(RowRefits(decomposition, unsure), all, unsure, alphas, paired, refitted, sums,
                by_row);
  if (const std::vector<Index> rows = flagged_rows(flags, nullptr); !rows.empty())
    add_flagged(CovariateRows(decomposition, rows), all, rows, alphas, paired, flags, sums, by_row);
  return std::move(sums);
}

}  // namespace

ErrorSums leave_one_out(const Decomposition& decomposition, const VectorXd& alphas,
                        std::vector<Index>* set_aside) {
  const System& system = decomposition.system;
  const Spectrum& spectrum = decomposition.spectrum;
  if (system.wide()) return evaluate_wide(decomposition, alphas, false, nullptr);
  const auto amplification = [&] {
    const Array diagonal = system.backend().clone(system.gram_diagonal);
    return column_sums(system.backend(), spectrum.basis, doubles(diagonal)).col(1).mean();
  };
  const LeveragePlan plan =
      quick_leverages(system.rows, spectrum.rank, spectrum.error(alphas.minCoeff()), amplification);
  if (plan.rotation == float64 || needs_rotation(decomposition, alphas.minCoeff()))
    return evaluate_carefully(decomposition, alphas, false, nullptr, nullptr, set_aside);
  auto [sums, flags] =
      leverage_pass(decomposition, *system.rows.source, alphas, false, plan, true, nullptr);
  if (const std::vector<Index> again = flagged_rows(flags, nullptr); !again.empty())
    sums += evaluate_carefully(decomposition, alphas, false, &again, nullptr, set_aside);
  return std::move(sums);
}

RowErrors leave_one_out_rows(const Decomposition& decomposition, const VectorXd& alphas,
                             bool paired, std::vector<Index> rows) {
  RowErrors result;
  // Rounding can take a leverage just past either end of its range.
  const auto bound = [&] { result.leverages = result.leverages.cwiseMax(0.0).cwiseMin(1.0); };
  if (!decomposition.system.wide()) {
    // A refit leaves out each row once, however often it is asked for.
    std::vector<Index> distinct = rows;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    evaluate_carefully(decomposition, alphas, paired, &distinct, &result);
    bound();
    if (distinct == rows) return result;
    for (Index& row : rows) row = std::ranges::lower_bound(distinct, row) - distinct.begin();
  } else {
    evaluate_wide(decomposition, alphas, paired, &result);
    bound();
  }
  return {result.errors(rows, Eigen::indexing::all), result.leverages(rows, Eigen::indexing::all)};
}

}  // namespace ridgeback::engine
