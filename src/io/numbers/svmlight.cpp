#include "io/numbers/svmlight.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "io/text.hpp"
#include "linalg/threads.hpp"
#include "table/arrow/typed_cells.hpp"

namespace ridgeback::io {
namespace {

constexpr Index block_bytes = 1 << 18;
constexpr Index longest_line = 256 << 20;

using Columns = table::ColumnsByIndex;

void sort_and_drop_repeats(std::vector<std::int64_t>& indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
}

/// Only an error needs this before the lines are counted.
Index lines_before(const File& file, Index offset) {
  std::string text(block_bytes, '\0');
  Index lines = 0;
  for (Index at = 0; at < offset; at += block_bytes) {
    const std::size_t size = file.read(at, text.data(), std::min(block_bytes, offset - at));
    lines += std::count(text.data(), text.data() + size, '\n');
  }
  return lines;
}

}  // namespace

struct alignas(64) Svmlight::Buffer : SvmlightRows {
  std::string text;
};

Svmlight::Svmlight(std::vector<std::shared_ptr<const File>> files,
                   const std::vector<std::string>& expected_names, int threads)
    : files_(std::move(files)), threads_(threads) {
  for (Index file = 0; file < std::ssize(files_); ++file) {
    const auto size = static_cast<Index>(files_[file]->size());
    for (Index offset = 0; offset < size; offset += block_bytes) blocks_.push_back({file, offset});
  }
  const auto require_few = [&](Index features) {
    if (features <= most_features) return;
    throw InvalidInput(
        name(), " has more than ", counted(most_features, "feature"),
        ", which is the limit\nhint: hash them into fewer, or leave out the rare ones");
  };
  std::vector<Buffer> buffers(threads);
  std::vector<Columns> seen(threads);
  linalg::parallel_for(std::ssize(blocks_), threads, [&](Index number, int worker) {
    Block& block = blocks_[number];
    Buffer& buffer = buffers[worker];
    parse(block, buffer);
    block = {block.file, block.offset, buffer.rows(), std::ssize(buffer.entries),
             buffer.line_count};
    for (const auto& entry : buffer.entries) seen[worker].try_emplace(entry.index);
    require_few(std::ssize(seen[worker]));
  });
  for (Columns& columns : seen) {
    for (const auto& column : std::exchange(columns, {})) features_.push_back(column.first);
  }
  sort_and_drop_repeats(features_);
  require_few(std::ssize(features_));
  for (std::size_t at = 1; at < blocks_.size(); ++at) {
    const Block& before = blocks_[at - 1];
    if (blocks_[at].offset > 0) blocks_[at].first_line = before.first_line + before.lines;
  }
  make_headings(expected_names);
}

void Svmlight::make_headings(const std::vector<std::string>& expected_names) {
  std::vector<std::int64_t> indices;
  for (const std::string& name : expected_names) {
    if (const auto index = table::index_named(name)) indices.push_back(*index);
  }
  sort_and_drop_repeats(indices);
  if (std::ssize(indices) > most_headings) indices.clear();
  if (std::ssize(features_) <= most_headings) {
    indices.insert(indices.end(), features_.begin(), features_.end());
    sort_and_drop_repeats(indices);
  }
  constexpr auto number = table::Heading::Type::number;
  headings_.push_back({label_name, number});
  for (const std::int64_t index : indices)
    headings_.push_back({table::name_of_index(index), number});
}

void Svmlight::parse(const Block& block, Buffer& buffer) const {
  const File& file = *files_[block.file];
  std::string& text = buffer.text;
  const Index origin =
      std::max<Index>(block.offset - 1, 0);  // The byte before shows a line's start.
  const std::size_t own = block.offset + block_bytes - origin;
  const auto read_more = [&](std::size_t count) {
    const std::size_t size = text.size();
    text.resize(size + count);
    text.resize(size + file.read(origin + size, text.data() + size, count));
    return text.size() > size;
  };
  const auto fail = [&](Index line, const std::string& fault) {
    throw InvalidInput(describe({lines_before(file, origin) + line + 1, block.file}), ": ", fault);
  };
  text.clear();
  read_more(own);
  const std::size_t first = block.offset == 0 ? 0 : std::min(text.find('\n'), own) + 1;
  std::size_t end = first >= text.size() ? 0 : text.find('\n', own - 1);
  while (end == std::string::npos) {
    const std::size_t size = text.size();
    if (std::cmp_greater(size, longest_line)) {
      fail(std::ranges::count(text, '\n'), "it is over 256 MiB long, which is the limit");
    }
    if (!read_more(std::max<std::size_t>(4096, size - std::min(size, own)))) text += '\n';
    end = text.find('\n', text[size - 1] == '\n' ? size - 1 : size);
  }
  const bool has_lines = first < text.size() && first <= end;
  const std::string fault =
      buffer.parse(has_lines ? std::string_view(text).substr(first, end + 1 - first) : "");
  if (!fault.empty()) fail((first > 0 ? 1 : 0) + buffer.line_count, fault);
}

void Svmlight::parse_again(const Block& block, Buffer& buffer) const {
  const File& file = *files_[block.file];
  file.require_unchanged();
  parse(block, buffer);
  if (buffer.rows() != block.rows || std::ssize(buffer.entries) != block.entries)
    file.fail_changed();
}

Index Svmlight::rows() const {
  return std::transform_reduce(blocks_.begin(), blocks_.end(), Index{0}, std::plus(),
                               std::mem_fn(&Block::rows));
}

Index Svmlight::entries() const {
  return std::transform_reduce(blocks_.begin(), blocks_.end(), Index{0}, std::plus(),
                               std::mem_fn(&Block::entries));
}

table::SparseRows Svmlight::read_sparse(const std::vector<Index>& rows,
                                        const std::vector<std::int64_t>& features) const {
  Columns columns(features.size());
  for (Index at = 0; at < std::ssize(features); ++at) columns[features[at]] = at;
  std::vector<Index> first_rows{0}, first_entries{0};
  for (const Block& block : blocks_) {
    first_rows.push_back(first_rows.back() + block.rows);
    first_entries.push_back(first_entries.back() + block.entries);
  }
  table::SparseRows matrix{.columns = std::ssize(features)};
  matrix.indices.resize(first_entries.back());
  matrix.values.resize(first_entries.back());
  std::vector<std::pair<Index, Index>> extents(first_rows.back());
  std::vector<Buffer> buffers(threads_);
  linalg::parallel_for(std::ssize(blocks_), threads_, [&](Index number, int worker) {
    Buffer& buffer = buffers[worker];
    parse_again(blocks_[number], buffer);
    for (Index row = 0; row < buffer.rows(); ++row) {
      const Index first = first_entries[number] + buffer.starts[row];
      extents[first_rows[number] + row] = {first,
                                           matrix.write(buffer.entries_of(row), columns, first)};
    }
  });
  // Closes the gaps that other rows and features leave.
  for (const Index row : rows) {
    const auto [first, last] = extents[row];
    const Index to = matrix.starts.back();
    matrix.starts.push_back(to + last - first);
    if (to == first) continue;
    std::copy(matrix.indices.data() + first, matrix.indices.data() + last,
              matrix.indices.data() + to);
    std::copy(matrix.values.data() + first, matrix.values.data() + last, matrix.values.data() + to);
  }
  return matrix;
}

std::string Svmlight::name() const {
  const Index others = std::ssize(files_) - 1;
  return files_[0]->name() + (others > 0 ? " and " + counted(others, "more file") : "");
}

std::string Svmlight::describe(table::Place place) const {
  return report::join(files_[place.file]->name(), ", line ", place.line);
}

std::string Svmlight::advice_on_names() const {
  return "in svmlight the target is called label, and the feature with index 7 is f7";
}

/// A block whose rows would be too many cells is several pieces.
class Svmlight::DenseReader final : public table::Reader {
 public:
  DenseReader(Svmlight& source, const std::vector<table::Wanted>& wanted)
      : source_(source), width_(std::ssize(wanted)), piece_rows_(table::rows_a_piece(width_)) {
    for (Index at = 0; at < width_; ++at) {
      const std::string& name = source.headings()[wanted[at].column].name;
      if (wanted[at].column == 0) label_ = at;
      if (wanted[at].column > 0) columns_[*table::index_named(name)] = at;
    }
    if (!source.pieces_.empty()) return;
    for (Index block = 0; block < std::ssize(source.blocks_); ++block) {
      for (Index row = 0; row < source.blocks_[block].rows; row += piece_rows_) {
        source.pieces_.emplace_back(block, row);
      }
    }
  }

  bool claim() override {
    piece_ = source_.claimed_;
    if (piece_ == std::ssize(source_.pieces_)) return false;
    ++source_.claimed_;
    return true;
  }
  void seek(Index piece) override { piece_ = piece; }

  void decode(table::Batch& batch) override {
    const auto [number, first] = source_.pieces_[piece_];
    const Block& block = source_.blocks_[number];
    if (std::exchange(parsed_, -1) != number) source_.parse_again(block, buffer_);
    parsed_ = number;
    batch.start(std::min(piece_rows_, block.rows - first), width_);
    batch.set_entries(buffer_.entries.data(), buffer_.starts.data() + first);
    for (Index row = first; row < first + batch.rows(); ++row) {
      double* cells = batch.row(row - first);
      std::fill_n(cells, width_, 0.0);
      if (label_) cells[*label_] = buffer_.labels[row];
      for (const auto& [index, value] : buffer_.entries_of(row)) {
        const auto column = columns_.find(index);
        if (column != columns_.end()) cells[column->second] = value;
      }
      batch.set_place(row - first, {block.first_line + buffer_.lines[row] + 1, block.file});
    }
  }

 private:
  Svmlight& source_;
  Index width_;
  Index piece_rows_;
  std::optional<Index> label_;
  Columns columns_;
  Buffer buffer_;
  Index parsed_ = -1;  // The block that is in the buffer.
  Index piece_ = 0;
};

std::unique_ptr<table::Reader> Svmlight::reader(const std::vector<table::Wanted>& columns) {
  return std::make_unique<DenseReader>(*this, columns);
}

double Svmlight::share_claimed() const {
  return static_cast<double>(claimed_) /
         static_cast<double>(std::max<std::size_t>(pieces_.size(), 1));
}

}  // namespace ridgeback::io
