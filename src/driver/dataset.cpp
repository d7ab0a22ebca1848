#include <utility>

#include "driver/origin.hpp"
#include "table/arrow/arrow_stream.hpp"

namespace ridgeback {
namespace driver {
namespace {

class FrameOrigin final : public Origin {
 public:
  explicit FrameOrigin(ArrowArrayStream* table)
      : source_(table::arrow_source(table, "the table")) {}

  [[nodiscard]] DataKind kind() const override { return DataKind::frame; }
  std::unique_ptr<table::Source> open(const InputSpec& /*input*/, const Expectation& /*expected*/,
                                      ColumnList& /*targets*/) override {
    return std::move(source_);
  }

 private:
  std::unique_ptr<table::Source> source_;
};

class SummaryOrigin final : public Origin {
 public:
  explicit SummaryOrigin(TableSummary summary) : summary_(std::move(summary)) {}

  [[nodiscard]] DataKind kind() const override { return DataKind::summary; }
  [[nodiscard]] TableSummary summary() const override { return summary_; }

 private:
  TableSummary summary_;
};

}  // namespace

TableSummary Origin::summary() const { throw InvalidInput("the data is no summary"); }

std::unique_ptr<table::Source> Origin::open(const InputSpec& /*input*/,
                                            const Expectation& /*expected*/,
                                            ColumnList& /*targets*/) {
  throw InvalidInput("a summary has no rows to read");
}

job::TableJob Origin::read(std::unique_ptr<table::Source> source, const TableOptions& columns,
                           const table::Needs& needs, const Options& options,
                           bool /*needs_columns*/, std::vector<std::string>& /*notes*/) const {
  return {std::move(source), columns, needs, options};
}

}  // namespace driver

Dataset::Dataset(ArrowArrayStream* table) : Dataset(std::make_unique<driver::FrameOrigin>(table)) {}
Dataset::Dataset(const TableSummary& summary)
    : Dataset(std::make_unique<driver::SummaryOrigin>(summary)) {}
Dataset::Dataset(std::unique_ptr<driver::Origin> origin) : origin_(std::move(origin)) {}
Dataset::Dataset(Dataset&&) noexcept = default;
Dataset& Dataset::operator=(Dataset&&) noexcept = default;
Dataset::~Dataset() = default;

}  // namespace ridgeback
