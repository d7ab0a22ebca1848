#pragma once

#include "table/source.hpp"

namespace ridgeback::table {

/// Of some cells of one kind.
struct Sightings {
  Index count = 0;
  double weight = 0;
  Place first;

  /// Takes in later ones.
  void add(const Sightings& later) {
    if (count == 0) first = later.first;
    count += later.count;
    weight += later.weight;
  }
};

/// Of a column's numbers, or of its dates as days. The moments are weighted.
struct Spread : Sightings {
  double first_cell = 0;
  double sum = 0;  ///< Without weights.
  double mean = 0;
  double squares = 0;  ///< About the mean.
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();

  void add(const Spread& later);
};

struct Tally {
  Spread numbers, dates;
  Sightings missing;
  std::vector<Sightings> entries;  ///< By their numbers in the lexicon.
};

/// Counts what each column holds, in cells that a lexicon has absorbed.
class Survey {
 public:
  /// One block's share of the work, which can be done beside other blocks'.
  class Part {
   public:
    void measure(const Cells& cells, std::optional<Index> weights);

   private:
    friend class Survey;
    struct Irregular {
      Index slot;
      Spread dates;
      Sightings missing;
      bool has_text = false;
    };
    std::vector<Spread> numbers_;
    std::vector<Irregular> irregular_;
  };

  Survey(Index columns, std::optional<Index> weights) : tallies(columns), weights_(weights) {}
  /// In the order of the rows, so that the sums do not depend on the threads.
  void add(const Part& part, const Cells& cells);

  std::vector<Tally> tallies;
  Index rows = 0;

 private:
  std::optional<Index> weights_;
};

}  // namespace ridgeback::table
