#pragma once

#include <memory>

#include "data/row_source.hpp"
#include "table/account.hpp"
#include "table/judge/part.hpp"
#include "table/roles.hpp"

namespace ridgeback::table {

class Lexicon;
class Store;
class Judge;
class Survey;

/// The bytes to stay under, given TableOptions::memory.
[[nodiscard]] double memory_allowed(Index given);

/// A training table, read once, judged and decoded. If its cells take more than half of the memory
/// allowed, each later pass reads them again. Make it with std::make_shared.
class Table : public std::enable_shared_from_this<Table> {
 public:
  /// Throws InvalidInput, by line and column, for what cannot be used.
  Table(std::unique_ptr<Source> source, const TableOptions& options, const Needs& needs,
        const Execution& execution);
  ~Table();
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  [[nodiscard]] const Source& source() const { return *source_; }
  /// Of the features that were kept. There may be none.
  [[nodiscard]] const Schema& schema() const { return schema_; }
  [[nodiscard]] const Account& account() const { return account_; }
  [[nodiscard]] const std::vector<Column>& targets() const { return targets_; }
  [[nodiscard]] Index rows() const { return firsts_.back(); }
  /// Of every feature, if the needs were for a part.
  [[nodiscard]] const std::vector<PartColumn>& part_columns() const { return part_columns_; }

  /// Its terms are the decoded cells of the schema's columns, by rows. It shares the table.
  [[nodiscard]] std::shared_ptr<const data::RowSource> cells() const;

  /// These three hold all rows at once, and throw InvalidInput if the memory allowed is too little.
  /// Classes are positions among their levels.
  [[nodiscard]] Array target_cells() const { return held(roles_.features, roles_.targets); }
  [[nodiscard]] Array weights() const {
    return roles_.weights ? held(*roles_.weights, 1) : Array();
  }
  /// Each row's position among the label's distinct values, which rise.
  [[nodiscard]] Array labels(Index need) const;
  /// The label's place in the schema, if it is also a feature.
  [[nodiscard]] std::optional<Index> feature_of_label(Index need) const;

  [[nodiscard]] bool is_in_memory() const;
  /// The decoded cells of the schema's columns, if is_in_memory().
  [[nodiscard]] MatrixView feature_cells() const;
  /// Whether the source held all of those in single precision.
  [[nodiscard]] bool is_single() const { return scalar_ == Scalar::float32; }
  /// What the fit may take beside the cells, and how many threads that leaves room for.
  [[nodiscard]] double spare_bytes() const;
  [[nodiscard]] int threads() const { return execution_.threads; }
  /// What the cells take if they are in memory.
  [[nodiscard]] double cell_bytes() const;
  /// Throws InvalidInput if `what` needs more than the spare bytes, and names a limit that will do.
  using Demand = std::function<double(int threads)>;
  void require_memory(const Demand& bytes, const std::string& what,
                      const std::string& or_else) const;
  void require_memory(double bytes, const std::string& what, const std::string& or_else = {}) const;

  /// As in: houses.csv, line 1207, column 4 ("lot_area"). After the schema's columns come the
  /// targets.
  [[nodiscard]] std::string describe(Index row, Index column) const;
  /// As in: houses.csv, line 1207.
  [[nodiscard]] std::string describe(Index row) const { return source_->describe(place_of(row)); }
  /// For each of these rising rows, its position among the source's, dropped ones included.
  [[nodiscard]] std::vector<Index> source_rows(std::vector<Index> rows) const;

 private:
  friend class StoredRows;
  struct Cursor {
    std::unique_ptr<Reader> reader;
    Batch batch;
  };
  /// Which of a piece's rows in the source were dropped; empty if none.
  struct Piece {
    Index source_rows = 0;
    std::vector<bool> lacks_target, is_dropped;
  };
  struct Decoding {
    Index slot;
    std::vector<double> positions;  // Of a category's entries.
    double of_missing;
  };

  /// Starts anew. If the source has been read before, it is read again piece by piece.
  Survey read(std::optional<Judge>& judge, const Needs& needs);
  void check_labels_and_weights(const Cells& cells, const Judge& judge) const;
  Survey survey_again();
  void drop_totals(Survey& survey);
  void blank_codes(const Judge& judge, Survey& survey);
  void take_notes(const Judge& judge, const Survey& survey);
  void choose_features(const Judge& judge, Survey& survey);
  void choose_features_of_part(const Judge& judge, Survey& survey);
  void describe_columns(const Judge& judge, const Survey& survey);
  /// Returns how many of the dropped rows had any cell at all.
  Index drop_rows_without_target(Cells& cells, Piece* piece) const;
  void read_again(Index piece, Cursor& cursor) const;
  [[nodiscard]] Index piece_of(Index row) const;
  [[nodiscard]] Place place_of(Index row) const;
  /// A piece after the lexicon and the dropping of rows, and then also decoded.
  Cells revised(Index piece, Cursor& cursor, Piece* record = nullptr) const;
  Cells decoded(Index piece, Cursor& cursor) const;
  void decode(const Cells& cells) const;
  [[nodiscard]] Array held(Index slot, Index count) const;
  [[noreturn]] void fail_changed() const;
  [[nodiscard]] double limit_for(const Demand& bytes) const;

  std::unique_ptr<Source> source_;
  TableOptions options_;
  Execution execution_;
  int wanted_threads_;
  double budget_;
  decltype(Needs::peak_bytes) peak_bytes_;
  Roles roles_;
  std::unique_ptr<Lexicon> lexicon_;
  std::unique_ptr<Store> store_;
  std::vector<Piece> pieces_;
  std::vector<Index> firsts_{0};  // Each piece's first row, then the number of rows.
  std::vector<Index> kept_;       // The slots of the schema's columns.
  std::vector<Index> required_;   // Those in which a missing cell drops its row.
  std::vector<double> totals_;    // The places of such rows, as rising cells.
  std::optional<std::string> note_on_totals_;
  std::vector<Decoding> decodings_;
  Scalar scalar_ = Scalar::float64;
  Schema schema_;
  std::vector<Column> targets_;
  std::vector<PartColumn> part_columns_;
  Account account_;
};

}  // namespace ridgeback::table
