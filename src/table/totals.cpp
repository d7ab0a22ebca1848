#include "table/totals.hpp"

#include <Eigen/Core>
#include <cmath>
#include <deque>

#include "table/affixes.hpp"
#include "table/unicode.hpp"

namespace ridgeback::table {
namespace {

constexpr int most_columns = 16;
using ArrayXd = Eigen::Array<double, Eigen::Dynamic, 1, 0, most_columns + 1>;

enum class Label : char { none, statistic, total };

/// A label alone proves nothing: "Average" is also a grade, and "Total" a firm.
Label label_of(std::string_view text) {
  constexpr std::string_view totals =
      " total totals subtotal subtotals sum summe zwischensumme gesamt insgesamt ergebnis "
      "gesamtergebnis totale totaal totalt somme suma soma razem toplam Итого Всего 合計 合计 小計 "
      "小计 "
      "総計 总计 합계 ";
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
  Index slot = 0, entry = 0;  // Of that.
};

struct Sums {
  ArrayXd sums, counts;

  void add(const Row& row, double sign = 1) {
    sums += sign * row.values.isNaN().select(0, row.values);
    counts += sign * (!row.values.isNaN()).cast<double>();
  }
  Sums operator-(const Sums& other) const { return {sums - other.sums, counts - other.counts}; }
};

/// The worth of a number's last digit.
double last_digit(double value) {
  const std::string text = level_of(value);
  const std::size_t point = text.find('.');
  return point == text.npos ? 1 : std::pow(10, -double(text.size() - point - 1));
}

/// How a row compares with a run of others.
struct Match {
  Match(const Row& row, const Sums& run)
      : rows(run.counts[0]), target(row.values[0]), is_labelled(row.label != Label::none), says_total(row.label == Label::total) {
    for (Index c = 0; c < row.values.size(); ++c) {
      const double value = row.values[c], size = std::abs(value), count = run.counts[c];
      if (std::isnan(value) || value == 0) continue;
      // A sheet rounds what it shows, which a label lets us allow for.
      const auto is_near = [&](double exact, double roundings, double most) {
        const double miss = std::abs(exact - value);
        return miss < 1e-4 * size ||
               (miss < most * size && miss <= 0.501 * roundings * last_digit(value));
      };
      const bool sum = is_near(run.sums[c], count + 1, is_labelled ? 0.01 : 0);
      const bool mean = count > 1 && is_near(run.sums[c] / count, 1, 0.05);
      if (c == 0) {
        target_sums = sum;
        target_averages = mean;
      } else {
        ++numbers;
        sums += Index{sum};
        means += Index{mean};
      }
    }
  }

  [[nodiscard]] bool is_total() const {
    const bool others_agree = sums > 0 && 2 * sums >= numbers;
    if (says_total) return rows > 1 ? target_sums || others_agree : target_sums && sums == numbers;
    if (is_labelled && rows < 3) return false;
    // Few rows can add up by chance, and so can a small count.
    if (std::abs(target) <= 20 && target == std::floor(target)) return target_sums && others_agree;
    return target_sums && (2 * sums >= numbers || rows >= 19);
  }
  [[nodiscard]] bool is_mean() const {
    return target_averages && means == numbers && (numbers > 0 || target != std::floor(target));
  }
  [[nodiscard]] bool is_summary() const { return is_total() || (is_labelled && is_mean()); }

  double rows, target;
  bool is_labelled, says_total, target_sums = false, target_averages = false;
  Index numbers = 0, sums = 0, means = 0;  // Among the features.
};

class Finder {
 public:
  Finder(const Survey& survey, const Lexicon& lexicon, Index features, const RowWalk& walk)
      : survey_(survey), lexicon_(lexicon), walk_(walk), slots_{features} {
    constexpr std::size_t most_levels = 50'000;
    // In a long table, a lone "Max" is not worth a pass.
    const Label least = survey.rows > 100'000 ? Label::total : Label::statistic;
    for (Index slot = 0; slot < features; ++slot) {
      const Tally& tally = survey.tallies[slot];
      if (tally.numbers.count > 0 && std::ssize(slots_) <= most_columns) slots_.push_back(slot);
      if (tally.entries.size() > most_levels) continue;
      std::vector<Label> labels(tally.entries.size());
      for (std::size_t k = 0; k < labels.size(); ++k) {
        if (tally.entries[k].count > 0) labels[k] = label_of(lexicon.words(slot).entries[k].text);
        is_worth_a_pass_ |= labels[k] >= least;
      }
      if (std::ranges::count(labels, Label::none) < std::ssize(labels))
        labels_.emplace_back(slot, std::move(labels));
    }
  }

  /// The rows at one end that sum up all the others.
  [[nodiscard]] std::vector<double> at_end(bool backwards) const {
    constexpr Index fewest_rows = 4;
    Sums others = nothing();
    for (Index c = 0; c < std::ssize(slots_); ++c) {
      others.sums[c] = survey_.tallies[slots_[c]].numbers.sum;
      others.counts[c] = double(survey_.tallies[slots_[c]].numbers.count);
    }
    std::vector<Row> rows;
    std::size_t found = 0;
    walk_(backwards, [&](const double* cells) {
      others.add(rows.emplace_back(row_of(cells, false)), -1);
      if (others.counts[0] < fewest_rows) return false;
      bool has_summary = false, has_data = false;
      for (const Row& row : rows) {
        const Match match(row, others);
        has_summary |= match.is_summary();
        has_data |= !match.is_total() && !match.is_mean() && !match.is_labelled;
      }
      if (has_summary && !has_data) found = rows.size();
      return rows.size() < longest_block;
    });
    std::vector<double> places(found);
    std::ranges::transform(std::span(rows).first(found), places.begin(), &Row::place);
    return places;
  }

  /// The labelled rows that sum up a run of those before them, if most labelled rows do. A run
  /// starts after an earlier such row.
  [[nodiscard]] Totals by_labels(bool backwards) const {
    if (!is_worth_a_pass_) return {};
    Runs runs{nothing()};
    Totals found;
    std::vector<double> block;  // Labelled rows that follow each other go together.
    Index confirmed = 0, passed = 0, failed = 0;
    const auto close = [&] {
      if (confirmed > 0) found.places.insert(found.places.end(), block.begin(), block.end());
      // A block's other rows may be its minimum or count, but they are no evidence.
      (confirmed > 0 ? passed : failed) += confirmed > 0 ? confirmed : std::ssize(block);
      block.clear();
      confirmed = 0;
    };
    walk_(backwards, [&](const double* cells) {
      const Row row = row_of(cells, true);
      if (row.label == Label::none || block.size() == longest_block) close();
      if (row.label == Label::none) {
        runs.all.add(row);
        return true;
      }
      const bool is_summary = runs.closes(row, 1);
      confirmed += Index{is_summary};
      block.push_back(row.place);
      if (!is_summary && row.label == Label::total && !found.doubtful) {
        found.doubtful = {
            {Place::of_cell(row.place), lexicon_.words(row.slot).entries[row.entry].text},
            row.slot};
      }
      runs.mark();
      return failed < 20 + 2 * passed;
    });
    close();
    if (failed > passed) found.places.clear();
    return found;
  }

  /// Without labels: rows that sum up the runs before them, from the first row to the last.
  [[nodiscard]] std::vector<double> by_sums(bool backwards) const {
    constexpr Index longest_run = 1000;
    Runs runs{nothing()};
    std::vector<double> places;
    bool ends_in_total = false;
    Index pairs = 0, walked = 0;
    walk_(backwards, [&](const double* cells) {
      const Row row = row_of(cells, true);
      const double run = runs.all.counts[0] - runs.starts.back().counts[0];
      ends_in_total = ends_in_total
                          ? runs.closes(row, 2)
                          : run >= 2 && Match(row, runs.all - runs.starts.back()).is_total();
      if (ends_in_total) {
        places.push_back(row.place);
        pairs += Index{run <= 2};
        runs.mark();
      } else {
        runs.all.add(row);
      }
      return ends_in_total || ++walked < longest_run * (1 + std::ssize(places));
    });
    // Pairs alone prove little, as in 1, 1, 2, 3, 5, 8.
    const bool is_whole = ends_in_total && places.size() >= 2 && pairs < std::ssize(places);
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

  [[nodiscard]] Sums nothing() const {
    return {ArrayXd::Zero(std::ssize(slots_)), ArrayXd::Zero(std::ssize(slots_))};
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
      if (entry < std::ssize(labels) && labels[entry] > row.label)
        std::tie(row.label, row.slot, row.entry) = std::tuple(labels[entry], slot, entry);
    }
    return row;
  }

  const Survey& survey_;
  const Lexicon& lexicon_;
  const RowWalk& walk_;
  std::vector<Index> slots_;
  bool is_worth_a_pass_ = false;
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
    if (found.places.empty()) found = finder.by_labels(backwards);
  }
  for (const bool backwards : {false, true}) {
    if (found.places.empty()) found.places = finder.by_sums(backwards);
  }
  return found;
}

}  // namespace ridgeback::table
