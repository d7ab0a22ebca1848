// Forward selection by the evidence, in rounds. A round offers the model each column's forms, finer
// bands of its terms and the likeliest pairs; retunes the penalties; and drops what no longer pays.

#include "discover/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "discover/catalogue.hpp"
#include "linalg/threads.hpp"
#include "report/text.hpp"

namespace ridgeback::formula {
namespace {

using Eigen::VectorXd;

constexpr double band_price = 1.5;  // In log evidence, for each band after a term's first.
constexpr Index most_rounds = 5, first_pairs = 4, pairs_a_round = 12;
constexpr Index most_paired_columns = 30;
/// A power law has held over orders of magnitude, so a few times the largest value is a short step
/// for it. As it also extrapolates best, it is taken unless its error is a tenth higher.
constexpr double power_law_guard = 6, power_law_favour = 0.9;

class Search {
 public:
  Search(Catalogue& catalogue, const Transform& transform, Index most_width,
         const Execution& execution)
      : catalogue_(&catalogue),
        transform_(transform),
        most_width_(most_width),
        execution_(&execution),
        fit_(catalogue.sample(), catalogue.margins(), apply(transform, catalogue.sample().targets),
             execution.threads) {}

  /// Enough of the search to tell which transform suits the target.
  void begin() {
    // Many small linear effects call for one shared penalty, and a few large ones for their own.
    Search shared = *this, separate = *this;
    if (shared.offer({catalogue_->dot()})) {
      for (int step = 0; step < 3; ++step) shared.fit_.improve();
      separate.offer_columns(1);
      separate.fit_.improve();
      if (shared.worth() > separate.worth()) *this = std::move(shared);
    }
    offer_columns();
    offer({catalogue_->dot()});
    settle();
    offer_pairs(first_pairs);
    settle();
  }

  void finish() {
    for (int round = 0; round < most_rounds; ++round) {
      const double before = worth();
      offer_columns();
      offer({catalogue_->dot()});
      offer_pairs(pairs_a_round);
      offer_finer_pairs();
      if (worth() == before) break;
      settle();
      // A gain of this much a row lowers the error by 0.2%.
      if (worth() < before + 0.002 * double(catalogue_->sample().rows())) break;
    }
    settle();
  }

  /// By leave-one-out, in the target's own units. Squares would let the largest target decide.
  [[nodiscard]] double error() const {
    const Sample& rows = catalogue_->sample();
    const VectorXd predictions =
        Response::learn(transform_, rows, fit_.fitted(), guard())(fit_.left_out());
    return (is_power_law() ? power_law_favour : 1) *
           rows.mean((predictions - rows.targets).cwiseAbs());
  }

  [[nodiscard]] const Transform& transform() const { return transform_; }

  [[nodiscard]] Discovery result(const table::Column& target, const MatrixView& new_cells) const {
    Discovery found{text_of(transform_.of(target.name)) + " ~ ", owners_.empty()};
    std::vector<const Candidate*> chosen;
    for (std::size_t g = 0; g < owners_.size(); ++g) {
      found.alphas[fit_.members()[g].group.label] = fit_.members()[g].alpha;
      if (std::ranges::count(chosen, owners_[g]) == 0) chosen.push_back(owners_[g]);
    }
    std::ranges::stable_sort(chosen, {}, [](const Candidate* c) { return c->columns.size(); });
    for (const Candidate* candidate : chosen) {
      Term term = candidate->term;
      if (!term.factors.empty())
        term.factors[0].resolution = candidate->resolutions[bands_of(candidate) - 1];
      found.formula +=
          (candidate == chosen[0] ? "" : " + ") + (term.factors.empty() ? "." : text_of(term));
    }
    // With the guard in its text, the formula gives the same model when it is run again.
    if (chosen.empty()) {
      found.formula += "1";
    } else if (parse(found.formula).guard() != guard()) {
      report::append(found.formula, " + guard(", is_power_law() ? report::general(guard()) : "",
                     ")");
    }
    if (new_cells.rows > 0) {
      const Response response =
          Response::learn(transform_, catalogue_->sample(), fit_.fitted(), guard());
      found.predictions = response(fit_.predict(new_cells));
    }
    return found;
  }

 private:
  struct Refusal {
    double misfit;  // The model's, then.
    bool was_close;
  };

  [[nodiscard]] bool is_power_law() const {
    const auto is_logarithm = [](const Candidate* owner) {
      const std::vector<Factor>& factors = owner->term.factors;
      return factors.size() == 1 && factors[0].variables[0].operation == Operation::log;
    };
    return transform_ == Transform::log && !owners_.empty() &&
           std::ranges::all_of(owners_, is_logarithm);
  }
  [[nodiscard]] double guard() const { return is_power_law() ? power_law_guard : usual_guard; }

  [[nodiscard]] Index bands_of(const Candidate* candidate) const {
    return std::ranges::count(owners_, candidate);
  }

  [[nodiscard]] static double price_of(const Candidate* candidate, Index band) {
    return band == 0 ? candidate->price : band_price;
  }

  /// The log evidence less the prices paid.
  [[nodiscard]] double worth() const {
    double sum = fit_.log_evidence();
    std::map<const Candidate*, Index> bands;
    for (const Candidate* owner : owners_) sum -= price_of(owner, bands[owner]++);
    return sum;
  }

  /// A refused term is tried again once the noise that hid it has fallen.
  [[nodiscard]] bool is_due(const Candidate* candidate) const {
    if (candidate == nullptr) return false;
    const auto found = refusals_.find(candidate);
    return found == refusals_.end() ||
           fit_.misfit() < (found->second.was_close ? 0.97 : 0.75) * found->second.misfit;
  }

  /// Adds the next bands of the best of these rivals, if they bring more than their price.
  bool offer(const std::vector<Candidate*>& rivals) {
    struct Best {
      Candidate* candidate = nullptr;
      double profit = 0;
      GrowingFit::Trial trial;
      GrowingFit::Offer offer;
      VectorXd change;
    } best;
    for (Candidate* candidate : rivals) {
      if (!is_due(candidate)) continue;
      linalg::poll(execution_->interrupted);
      // A curve may have nothing in its coarse bands and much in the fine ones.
      const Index had = bands_of(candidate),
                  ahead = candidate->columns.size() == 1 ? std::max<Index>(3 - had, 1) : 1;
      const Index made = catalogue_->grow(*candidate, had + ahead);
      Index end = had;
      for (Index width = fit_.width();
           end < made && (width += candidate->bands[end].width()) <= most_width_;)
        ++end;
      GrowingFit::Trial trial = fit_.try_out(std::span(candidate->bands).subspan(had, end - had));
      double price = 0, nearest = 0;
      for (Index band = had; band < end; ++band) {
        price += price_of(candidate, band);
        GrowingFit::Offer offer = fit_.offer(trial, band - had + 1);
        if (offer.gain > price + best.profit) {
          // Where the noise is larger than elsewhere, chance alone brings more evidence. The
          // root, since the residuals there also hold the signal that is on offer.
          VectorXd change = fit_.change(trial, offer);
          if (!candidate->columns.empty())
            offer.gain /= std::sqrt(std::max(1.0, fit_.local_noise(change)));
          if (offer.gain > price + best.profit)
            best = {candidate, offer.gain - price, {}, offer, std::move(change)};
        }
        nearest = std::max(nearest, offer.gain / price);
      }
      if (best.candidate == candidate) best.trial = std::move(trial);
      if (nearest <= 1) refusals_[candidate] = {fit_.misfit(), nearest > 0.5};
    }
    if (best.candidate == nullptr) return false;
    owners_.insert(owners_.end(), best.offer.groups, best.candidate);
    refusals_.erase(best.candidate);
    fit_.accept(std::move(best.trial), best.offer, best.change);
    return true;
  }

  [[nodiscard]] bool has_column(Index column) const {
    return std::ranges::any_of(
        owners_, [&](const Candidate* c) { return std::ranges::count(c->columns, column) > 0; });
  }

  /// Each column once, always the likeliest next, with up to `most_forms` of its forms.
  void offer_columns(std::size_t most_forms = 100) {
    constexpr int patience = 25;
    std::vector<Index> left(catalogue_->columns());
    std::iota(left.begin(), left.end(), 0);
    VectorXd gains = catalogue_->screen().singles(fit_.residuals());
    for (int misses = 0; !left.empty();) {
      const auto next = std::ranges::max_element(left, {}, [&](Index j) { return gains[j]; });
      const Index column = *next;
      left.erase(next);
      if (misses >= patience && !has_column(column)) continue;
      std::vector<Candidate*> forms = catalogue_->forms_of(column);
      forms.resize(std::min(forms.size(), most_forms));
      if (offer(forms)) {
        gains = catalogue_->screen().singles(fit_.residuals());
      } else {
        ++misses;
      }
    }
  }

  /// The ways in which a column may enter a pair: the usual one, and as the model's codes and
  /// cycles.
  [[nodiscard]] std::vector<Factor> factors_of(Index column) const {
    std::vector<Factor> factors{catalogue_->usual_factor(column)};
    for (const Candidate* form : catalogue_->forms_of(column)) {
      const Factor& factor = form->term.factors[0];
      if (bands_of(form) > 0 && (factor.kind == Factor::Kind::levels || factor.period > 0))
        factors.push_back(factor);
    }
    return factors;
  }

  void offer_pairs(Index most) {
    std::vector<Index> columns(catalogue_->columns());
    std::iota(columns.begin(), columns.end(), 0);
    if (std::ssize(columns) > most_paired_columns) {
      const Sample& rows = catalogue_->sample();
      const VectorXd gains =
          catalogue_->screen().singles(rows.targets.array() - rows.targets.mean());
      std::ranges::stable_sort(columns, std::greater{},
                               [&](Index j) { return std::pair(has_column(j), gains[j]); });
      columns.resize(most_paired_columns);
      std::ranges::sort(columns);
    }
    const Eigen::MatrixXd gains =
        catalogue_->screen().pairs(fit_.residuals(), columns, execution_->threads);
    std::vector<std::pair<Index, Index>> order;
    for (Index b = 0; b < gains.rows(); ++b) {
      for (Index a = 0; a < b; ++a) order.emplace_back(a, b);
    }
    std::ranges::stable_sort(order, std::greater{},
                             [&](auto pair) { return gains(pair.first, pair.second); });
    Index added = 0, misses = 0;
    for (const auto& [a, b] : order) {
      if (added >= most || misses >= most) break;
      std::vector<Candidate*> rivals;
      for (const Factor& first : factors_of(columns[a])) {
        for (const Factor& second : factors_of(columns[b])) {
          Candidate* pair = catalogue_->pair(columns[a], first, columns[b], second);
          if (is_due(pair) && bands_of(pair) == 0) rivals.push_back(pair);
        }
      }
      if (!rivals.empty()) ++(offer(rivals) ? added : misses);
    }
  }

  void offer_finer_pairs() {
    std::vector<Candidate*> pairs;
    for (Candidate* owner : owners_) {
      if (owner->columns.size() == 2 && std::ranges::count(pairs, owner) == 0)
        pairs.push_back(owner);
    }
    for (Candidate* pair : pairs) {
      while (offer({pair})) {
      }
    }
  }

  /// Retunes, and drops terms and finest bands that now bring less than half their price. Of two
  /// that stand in for each other, the second is judged without the first.
  void settle() {
    fit_.improve();
    struct Doubt {
      Index member;
      double price, loss;
    };
    std::map<const Candidate*, Index> seen;
    std::vector<Doubt> doubts;
    for (Index g = 0; g < std::ssize(owners_); ++g) {
      const Index band = seen[owners_[g]]++;
      if (band + 1 < bands_of(owners_[g])) continue;
      const Doubt doubt{g, price_of(owners_[g], band) / 2, fit_.loss_without({g})};
      if (doubt.loss < doubt.price) doubts.push_back(doubt);
    }
    std::ranges::stable_sort(doubts, {},
                             [](const Doubt& doubt) { return doubt.loss - doubt.price; });
    std::vector<Index> dropped;
    double lost = 0;
    for (const Doubt& doubt : doubts) {
      dropped.push_back(doubt.member);
      const double loss = fit_.loss_without(dropped);
      if (loss - lost < doubt.price) {
        lost = loss;
      } else {
        dropped.pop_back();
      }
    }
    fit_.improve(dropped);
    std::ranges::sort(dropped, std::greater{});
    for (const Index g : dropped) {
      refusals_[owners_[g]] = {fit_.misfit(), false};
      owners_.erase(owners_.begin() + g);
    }
  }

  Catalogue* catalogue_;
  Transform transform_;
  Index most_width_;
  const Execution* execution_;
  GrowingFit fit_;
  std::vector<Candidate*> owners_;  // Of the fit's members.
  std::map<const Candidate*, Refusal> refusals_;
};

/// A root or a logarithm can help only a target without negative values and with a long upper tail.
std::vector<Transform> likely_transforms(const table::Column& target, const Sample& rows) {
  const Eigen::ArrayXd centred =
      (rows.targets.array() - rows.mean(rows.targets)) / target.deviation;
  if (target.lowest < 0 || !(rows.mean(centred.cube()) > 0.2)) return {Transform::none};
  return {Transform::none, Transform::sqrt, target.lowest > 0 ? Transform::log : Transform::log1p};
}

Search best_beginning(Catalogue& catalogue, const std::vector<Transform>& transforms,
                      Index most_width, const Execution& execution) {
  std::optional<Search> best;
  double least = 0;
  for (const Transform& transform : transforms) {
    Search search(catalogue, transform, most_width, execution);
    search.begin();
    const double error = transforms.size() > 1 ? search.error() : 0;
    if (best && !(error < 0.995 * least)) continue;
    best = std::move(search);
    least = error;
  }
  return *std::move(best);
}

}  // namespace

Discovery discover(const table::Schema& schema, const table::Column& target, const Sample& rows,
                   const MatrixView& new_cells, Index most_width, const Execution& execution) {
  constexpr Index enough_to_choose = 4000;
  // Products and small factorisations alternate, and BLAS's waiting threads would stall ours.
  const linalg::BlasThreads single(1);
  std::vector<Transform> transforms = likely_transforms(target, rows);
  if (transforms.size() > 1 && rows.rows() > 2 * enough_to_choose) {
    std::vector<Index> spread(enough_to_choose);
    for (Index i = 0; i < enough_to_choose; ++i) spread[i] = i * rows.rows() / enough_to_choose;
    const Sample fewer = rows.subset(spread);
    Catalogue catalogue(schema, fewer);
    transforms = {best_beginning(catalogue, transforms, most_width, execution).transform()};
  }
  Catalogue catalogue(schema, rows);
  Search search = best_beginning(catalogue, transforms, most_width, execution);
  search.finish();
  return search.result(target, new_cells);
}

}  // namespace ridgeback::formula
