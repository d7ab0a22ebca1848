#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/file.hpp"
#include "io/numbers/svmlight_text.hpp"
#include "table/entries.hpp"

namespace ridgeback::io {

/// Files in the svmlight format. A feature is known by its index as written, so that it makes no
/// difference whether they count from 0 or from 1. As a source, they have the column "label", then
/// "f7" and so on for each index that occurs or is expected, and absent entries are 0.
class Svmlight final : public table::Source {
 public:
  static constexpr const char* label_name = "label";
  /// Their names have to fit a model's file.
  static constexpr Index most_features = 5'000'000;
  /// If more occur, or more are expected, those have no headings.
  static constexpr Index most_headings = 20'000;

  /// The files are regular. Reads them once, to check them and to find their features.
  Svmlight(std::vector<std::shared_ptr<const File>> files,
           const std::vector<std::string>& expected_names, int threads);

  /// The indices that occur, rising.
  [[nodiscard]] const std::vector<std::int64_t>& features() const { return features_; }
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index entries() const;

  /// Of these rising rows, with a column for each of `features`.
  [[nodiscard]] table::SparseRows read_sparse(const std::vector<Index>& rows,
                                              const std::vector<std::int64_t>& features) const;
  /// Counts this much among the bytes_needed().
  void reserve(Index bytes) { reserved_ = bytes; }

  [[nodiscard]] std::string name() const override;
  [[nodiscard]] std::string describe(table::Place place) const override;
  [[nodiscard]] const std::vector<table::Heading>& headings() const override { return headings_; }
  [[nodiscard]] std::string advice_on_names() const override;
  [[nodiscard]] std::unique_ptr<table::Reader> reader(
      const std::vector<table::Wanted>& columns) override;
  [[nodiscard]] bool can_reread() const override { return true; }
  [[nodiscard]] Index bytes_needed() const override { return reserved_; }
  [[nodiscard]] bool has_entries() const override { return true; }
  [[nodiscard]] double share_claimed() const override;

 private:
  class DenseReader;
  struct Buffer;
  /// The lines that start in a stretch of a file's bytes.
  struct Block {
    Index file;
    Index offset;
    Index rows = 0;
    Index entries = 0;
    Index lines = 0;
    Index first_line = 0;
  };

  void make_headings(const std::vector<std::string>& expected_names);
  void parse(const Block& block, Buffer& buffer) const;
  /// Throws FileError unless the block is as it was.
  void parse_again(const Block& block, Buffer& buffer) const;

  std::vector<std::shared_ptr<const File>> files_;
  int threads_;
  std::vector<Block> blocks_;
  std::vector<std::int64_t> features_;
  std::vector<table::Heading> headings_;
  Index reserved_ = 0;
  std::vector<std::pair<Index, Index>> pieces_;  // A block, and the first row in it.
  std::atomic<Index> claimed_ = 0;
};

}  // namespace ridgeback::io
