#include "table/judge/totals.hpp"

#include <Eigen/Core>
#include <cmath>
#include <deque>
#include <utility>

#include "table/cells/affixes.hpp"
#include "table/cells/unicode.hpp"

namespace ridgeback::table {
namespace {

constexpr int most_summed = 16;
using ArrayXd = Eigen::Array<double, Eigen::Dynamic, 1, 0, most_summed + 1>;

enum class Label : char { none, statistic, total };

/// A label alone proves nothing: "Average" is also a grade, and "Total" a firm.
Label label_of(std::string_view text) {
  constexpr std::string_view totals =
      " total totals subtotal subtotals sum summe zwischensumme gesamt insgesamt ergebnis "
      "gesamtergebnis totale totaal totalt somme suma soma razem toplam Итого Всего "
      "合計 合计 小計 小计 総計 总计 합계 ";
  constexpr std::string_view statistics =
      " all overall average avg mean median min max minimum maximum count sd std stdev mittelwert "
      "durchschnitt moyenne promedio media gemiddelde 平均 ";
  if (text.size() > 64) return Label::none;
  const std::string lower = folded(text);
  const auto first = std::ranges::find_if(lower, is_letter);
  const auto last = std::find_if(lower.rbegin(), lower.rend(), is_letter);
  Label label = Label::none;
  for (const std::string_view word :
       {std::string_view(first, std::find_if_not(first, lower.end(), is_letter)),
        std::string_view(std::find_if_not(last, lower.rend(), is_letter).base(), last.base())}) {
    if (is_among(word, totals)) return Label::total;
    if (is_among(word, statistics)) label = Label::statistic;
  }
  return label;
}

struct Row {
  ArrayXd values;  // The target, and some features. What is no number is NaN.
  double place;
  Label label = Label::none;
  Index slot = 0, entry = 0;   // Of that.
  bool is_named_once = false;  // No other row has its text in a column of labels.
};

struct Sums {
  ArrayXd sums, squares, counts;

  void add(const Row& row, double sign = 1) {
    const ArrayXd values = row.values.isNaN().select(0, row.values);
    sums += sign * values;
    squares += sign * values.square();
    counts += sign * (!row.values.isNaN()).cast<double>();
  }
  Sums operator-(const Sums& other) const {
    return {sums - other.sums, squares - other.squares, counts - other.counts};
  }
};

/// Whether a row has all the numbers that the others have, and a target of their size.
bool is_like(const Row& row, const Sums& others) {
  const double mean = others.sums[0] / others.counts[0];
  const double mean_square = others.squares[0] / others.counts[0];
  const double deviation = std::sqrt(std::max(mean_square - mean * mean, 0.0));
  return !(row.values.isNaN() && others.counts == others.counts[0]).any() &&
         std::abs(row.values[0] - mean) <= 4 * deviation &&
         std::abs(row.values[0]) > std::sqrt(mean_square) / 10;
}

/// The worth of a number's last digit.
double last_digit(double value) {
  const std::string text = level_of(value);
  const std::size_t point = text.find('.');
  return point == text.npos ? 1 : std::pow(10, -double(text.size() - point - 1));
}

/// How a row compares with a run of others. Small whole numbers often add up by chance, so each
/// agreement is weighed: b bits mean that about one observation in 2^b would agree as well.
class Match {
 public:
  Match(const Row& row, const Sums& run)
      : label_(row.label), rows_(run.counts[0]), is_count_(row.values[0] == rows_) {
    for (Index c = 0; c < row.values.size(); ++c) {
      const double value = row.values[c], size = std::abs(value), count = run.counts[c];
      if (std::isnan(value) || value == 0) continue;
      // A sheet rounds what it shows, which a label lets us allow for.
      const auto weigh = [&](Agreement& found, double exact, double roundings, double most,
                             double choices) {
        const double miss = std::abs(exact - value);
        if (!(miss < 1e-4 * size ||
              (miss < most * size && miss <= 0.501 * roundings * last_digit(value))))
          return;
        found.bits += std::log2(std::fmax(1, choices / std::max(2 * miss, last_digit(value))));
        found.in_target |= c == 0;
        found.features += Index{c > 0};
      };
      const double mean = run.sums[c] / count, mean_square = run.squares[c] / count;
      // A sum of many terms also stands out from them.
      const double terms = std::fmin(std::fmax(1, run.sums[c] * mean / mean_square), count);
      weigh(sum_, run.sums[c], count + 1, label_ != Label::none ? 0.01 : 0, size * terms);
      if (count > 1) weigh(mean_, mean, 1, 0.05, 2.5 * std::sqrt(mean_square - mean * mean));
      numbers_ += Index{c > 0};
      is_count_ &= value == count;
    }
  }

  [[nodiscard]] bool is_total() const {
    const bool others_agree = sum_.features > 0 && 2 * sum_.features >= numbers_;
    if (sum_.bits + (label_ == Label::total ? 4 : 0) < enough_bits) return false;
    if (label_ == Label::total && rows_ > 1) return sum_.in_target || others_agree;
    if (rows_ < (label_ == Label::statistic ? 3 : 2))
      return label_ == Label::total && sum_.in_target && sum_.features == numbers_;
    return sum_.in_target && (2 * sum_.features >= numbers_ || (rows_ >= 19 && sum_.bits > 10));
  }
  [[nodiscard]] bool is_summary() const {
    // A mean in the target alone has only its label to tell it from an observation.
    const double bits = mean_.bits + (numbers_ > 0 ? 1 : -1);
    return is_total() || (label_ != Label::none && may_be_mean() && bits >= enough_bits);
  }
  /// Whether it may stand beside a summary.
  [[nodiscard]] bool is_statistic() const { return is_total() || may_be_mean() || is_count_; }

 private:
  static constexpr double enough_bits = 7;
  struct Agreement {
    bool in_target = false;
    Index features = 0;
    double bits = 0;
  };

  [[nodiscard]] bool may_be_mean() const { return mean_.in_target && mean_.features == numbers_; }

  Label label_;
  double rows_;
  Index numbers_ = 0;  // Among the features.
  Agreement sum_, mean_;
  bool is_count_;
};

class Finder {
 public:
  Finder(const Survey& survey, const Lexicon& lexicon, Index features, const RowWalk& walk)
      : survey_(survey), lexicon_(lexicon), walk_(walk), slots_{features} {
    constexpr std::size_t most_levels = 50'000;
    for (Index slot = 0; slot < features; ++slot) {
      const Tally& tally = survey.tallies[slot];
      if (tally.numbers.count > 0 && std::ssize(slots_) <= most_summed) slots_.push_back(slot);
      if (tally.entries.size() > most_levels) continue;
      std::vector<Label> labels(tally.entries.size());
      for (std::size_t k = 0; k < labels.size(); ++k) {
        if (tally.entries[k].count > 0) labels[k] = label_of(lexicon.words(slot).entries[k].text);
        has_totals_ |= labels[k] == Label::total;
        has_statistics_ |= labels[k] == Label::statistic;
      }
      if (std::ranges::count(labels, Label::none) < std::ssize(labels))
        labels_.emplace_back(slot, std::move(labels));
    }
  }

  /// The rows at one end that sum up all the others, and the statistics beside them.
  [[nodiscard]] std::vector<double> at_end(bool backwards) const {
    constexpr Index fewest_rows = 4, longest_footer = 3;
    Sums others = nothing();
    for (Index c = 0; c < std::ssize(slots_); ++c) {
      const Spread& all = survey_.tallies[slots_[c]].numbers;
      others.sums[c] = all.sum;
      others.counts[c] = double(all.count);
      others.squares[c] = others.counts[c] * (all.squares / all.weight + all.mean * all.mean);
    }
    std::vector<Row> rows;
    std::size_t found = 0;
    walk_(backwards, [&](const double* cells) {
      others.add(rows.emplace_back(row_of(cells, false)), -1);
      if (others.counts[0] < fewest_rows) return false;
      const bool is_total = Match(rows.back(), others).is_total();
      // Below a grand total come figures that are derived from it, such as "% change".
      const bool has_footer = backwards && is_total && rows.back().label == Label::total &&
                              std::ssize(rows) <= longest_footer + 1;
      bool has_summary = false, has_data = false;
      for (const Row& row : rows) {
        const Match match(row, others);
        has_summary |= match.is_summary();
        const bool is_derived = row.label != Label::none || (has_footer && !is_like(row, others));
        has_data |= !match.is_statistic() && !(row.is_named_once && is_derived);
      }
      if (has_summary && !has_data) found = rows.size();
      // In a series that doubles, each row is the sum of those before it.
      if (has_data && is_total && rows.size() == 2 && rows[0].label == Label::none) found = 0;
      return rows.size() < longest_block;
    });
    std::vector<double> places(found);
    std::ranges::transform(std::span(rows).first(found), places.begin(), &Row::place);
    return places;
  }

  /// The labelled rows that sum up a run of those before them. "Average" may be a level in a table
  /// that also has totals, so it is tried as a label and as none.
  [[nodiscard]] Totals by_labels(bool backwards) const {
    Verdict best;
    if (has_totals_) best = by_labels(backwards, Label::total);
    // In a long table, a lone "Max" is not worth a pass.
    if (has_statistics_ && (has_totals_ || survey_.rows <= 100'000)) {
      Verdict other = by_labels(backwards, Label::statistic);
      if (!other.found.places.empty() && other.margin >= best.margin) best = std::move(other);
    }
    return best.found;
  }

  /// Without labels: rows that sum up the runs before them, from the first row to the last.
  [[nodiscard]] std::vector<double> by_sums(bool backwards) const {
    constexpr Index longest_run = 1000;
    Runs runs{nothing()};
    std::vector<double> places;
    bool ends_in_total = false;
    bool falls = false;
    double previous = 0;
    Index walked = 0;
    walk_(backwards, [&](const double* cells) {
      const Row row = row_of(cells, true);
      const double run = runs.all.counts[0] - runs.starts.back().counts[0];
      ends_in_total = ends_in_total
                          ? runs.closes(row, 2)
                          : run >= 2 && Match(row, runs.all - runs.starts.back()).is_total();
      const double size = std::abs(row.values[0]);
      falls |= size < std::exchange(previous, size);
      if (ends_in_total) {
        places.push_back(row.place);
        runs.mark();
      } else {
        runs.all.add(row);
      }
      return ends_in_total || ++walked < longest_run * (1 + std::ssize(places));
    });
    // A series that only grows may add up by its nature, as 1, 1, 2, 3, 5, 8 does.
    const bool is_whole = ends_in_total && places.size() >= 2 && falls;
    return is_whole ? places : std::vector<double>();
  }

 private:
  static constexpr std::size_t longest_block = 8;

  struct Runs {
    Sums all;                      // Of the observations so far.
    std::deque<Sums> starts{all};  // The same at the first row, and at the latest totals.

    [[nodiscard]] bool closes(const Row& row, double fewest_rows) const {
      return std::ranges::any_of(starts, [&](const Sums& start) {
        return all.counts[0] - start.counts[0] >= fewest_rows &&
               Match(row, all - start).is_summary();
      });
    }
    void mark() {
      if (all.counts[0] > starts.back().counts[0]) starts.push_back(all);
      if (starts.size() > 64) starts.erase(starts.begin() + 1);
    }
  };

  struct Verdict {
    Totals found;
    Index margin = 0;  // By which the labelled rows that add up outweigh the others.
  };

  /// With the labels from `least` up. A run starts after an earlier labelled row. Most totals have
  /// to add up, and nearly all statistics.
  [[nodiscard]] Verdict by_labels(bool backwards, Label least) const {
    Runs runs{nothing()};
    Totals found;
    std::vector<Row> block;  // Rows with different labels that follow each other go together.
    Index confirmed = 0, passed = 0, failed = 0;
    const auto close = [&] {
      // A block's other rows may be its minimum or count, but they are no evidence.
      for (const Row& row : block) {
        if (confirmed > 0) found.places.push_back(row.place);
        if (confirmed == 0) failed += row.label == Label::total ? 1 : 4;
      }
      passed += std::exchange(confirmed, 0);
      block.clear();
    };
    walk_(backwards, [&](const double* cells) {
      const Row row = row_of(cells, true);
      const auto is_alike = [&](const Row& other) {
        return other.slot == row.slot && other.entry == row.entry;
      };
      if (row.label < least) {
        close();
        runs.all.add(row);
        return true;
      }
      if (block.size() == longest_block || std::ranges::any_of(block, is_alike)) close();
      const bool is_summary = runs.closes(row, 1);
      confirmed += Index{is_summary};
      block.push_back(row);
      // A total stands out from the rows beside it, unlike the Somme among other departments.
      const double typical = std::sqrt(runs.all.squares[0] / runs.all.counts[0]);
      if (!is_summary && row.label == Label::total && !found.doubtful &&
          std::abs(row.values[0]) > 1.5 * typical) {
        found.doubtful = {
            {Place::of_cell(row.place), lexicon_.words(row.slot).entries[row.entry].text},
            row.slot};
      }
      runs.mark();
      return failed < 20 + 2 * passed;
    });
    close();
    if (failed > passed) found.places.clear();
    return {std::move(found), std::max<Index>(passed - failed, 0)};
  }

  [[nodiscard]] Sums nothing() const {
    const ArrayXd zeros = ArrayXd::Zero(std::ssize(slots_));
    return {zeros, zeros, zeros};
  }

  /// The survey's sums lack the numbers that are still entries.
  [[nodiscard]] Row row_of(const double* cells, bool with_entries) const {
    Row row{ArrayXd(std::ssize(slots_)), cells[survey_.tallies.size()]};
    for (Index c = 0; c < row.values.size(); ++c) {
      const double cell = cells[slots_[c]];
      row.values[c] = with_entries && is_text(cell)
                          ? lexicon_.words(slots_[c]).entries[text_number(cell)].meaning.cell
                          : cell;
    }
    for (const auto& [slot, labels] : labels_) {
      const Index entry = is_text(cells[slot]) ? text_number(cells[slot]) : std::ssize(labels);
      if (entry >= std::ssize(labels)) continue;
      row.is_named_once |= survey_.tallies[slot].entries[entry].count == 1;
      if (labels[entry] > row.label)
        std::tie(row.label, row.slot, row.entry) = std::tuple(labels[entry], slot, entry);
    }
    return row;
  }

  const Survey& survey_;
  const Lexicon& lexicon_;
  const RowWalk& walk_;
  std::vector<Index> slots_;
  bool has_totals_ = false, has_statistics_ = false;          // As labels.
  std::vector<std::pair<Index, std::vector<Label>>> labels_;  // By slot, and by entry.
};

}  // namespace

Totals find_totals(const Survey& survey, const Lexicon& lexicon, Index features,
                   const RowWalk& walk) {
  if (features == 0 || survey.tallies[features].numbers.count == 0) return {};
  const Finder finder(survey, lexicon, features, walk);
  Totals found;
  for (const bool backwards : {true, false}) {
    if (found.places.empty()) found.places = finder.at_end(backwards);
  }
  for (const bool backwards : {false, true}) {
    if (!found.places.empty()) break;
    Totals labelled = finder.by_labels(backwards);
    if (!labelled.places.empty() || !found.doubtful) found = std::move(labelled);
  }
  for (const bool backwards : {false, true}) {
    if (found.places.empty()) found.places = finder.by_sums(backwards);
  }
  return found;
}

}  // namespace ridgeback::table
