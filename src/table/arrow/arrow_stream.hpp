#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ridgeback/arrow.hpp"
#include "table/source.hpp"

namespace ridgeback::table {

/// The table in a stream of record batches, which is read once and trusted to be well formed. Takes
/// over the stream and leaves `*stream` released, also if it throws. Its arrays are released on any
/// thread; for the stream's own callbacks, see fetch_pieces().
[[nodiscard]] std::unique_ptr<Source> arrow_source(ArrowArrayStream* stream, std::string name);

/// Record batches that may be read in part and again, as a file's are.
class ArrowTable {
 public:
  virtual ~ArrowTable() = default;

  virtual void describe(ArrowSchema* schema) = 0;
  /// Starts a stream with these columns, which rise, or with all. It may give any of them as a
  /// dictionary. The first pass starts at row 0 and has the threads to itself; streams of later
  /// passes start at an entry_before() and are read side by side.
  virtual void read(const std::vector<int>& columns, Index first_row, bool is_first_pass,
                    ArrowArrayStream* stream) = 0;
  [[nodiscard]] virtual bool can_reread() const = 0;
  /// After the first pass: the last row up to this one at which a stream can start. Throws
  /// FileError if the table has changed.
  [[nodiscard]] virtual Index entry_before(Index row) const = 0;
  /// See Source.
  [[nodiscard]] virtual Index bytes_needed() const { return 0; }
  [[nodiscard]] virtual std::vector<std::string> notes() const { return {}; }
  /// From 0 to 1, once the first pass has had this many rows; NaN if unknown.
  [[nodiscard]] virtual double share_read(Index rows) const = 0;
};

/// Throws InvalidInput for a table that a library cannot read.
[[noreturn]] void fail_to_read(const std::string& name, const std::string& reason, bool is_file);

[[nodiscard]] std::unique_ptr<Source> arrow_source(std::unique_ptr<ArrowTable> table,
                                                   std::string name);

/// A caller's stream may work only on the caller's thread, as one over an SQLite connection does.
/// So that thread fetches the next `count` pieces, for readers of this many columns. Returns how
/// many claims need no further call of the stream, which for any other source is all of them.
[[nodiscard]] Index fetch_pieces(Source& source, Index columns, Index count);

/// A category's levels in the order that the user gave them, as for a factor or a Categorical, once
/// the source has been read. None if it has no such order.
[[nodiscard]] std::vector<std::string> declared_levels(const Source& source, Index column);

}  // namespace ridgeback::table
