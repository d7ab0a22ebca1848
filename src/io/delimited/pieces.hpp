#pragma once

#include <cstddef>
#include <memory>

#include "io/delimited/scanned_text.hpp"
#include "io/delimited/text_layout.hpp"
#include "io/input.hpp"

namespace ridgeback::io {

/// Some whole records of a file.
struct Piece {
  Index number = 0;
  ScannedText text;
  Index first_line = 1;
  /// It ends the file, and has at least `footnote_bytes` unless it is the only one.
  bool is_last = false;
  std::unique_ptr<Input> input;  ///< Just past it, if it was unpacked again.
};

constexpr std::size_t footnote_bytes = 32 << 10;

/// Cuts the rows of a file into pieces that can be parsed in any order, and finds them again.
class Pieces {
 public:
  virtual ~Pieces() = default;
  /// One thread at a time, for a piece that has been given the next number. False if none is left.
  virtual bool claim(Piece& piece) = 0;
  /// Reads and scans a piece that was claimed, if claim() has left that undone.
  virtual void load(Piece& /*piece*/) {}
  /// Reads and scans it again.
  virtual void reload(Piece& piece) = 0;
  [[nodiscard]] virtual double share_claimed() const = 0;
};

/// For a regular file that is neither compressed nor converted.
[[nodiscard]] std::unique_ptr<Pieces> plain_pieces(std::shared_ptr<const File> file,
                                                   const TextLayout& layout);
[[nodiscard]] std::unique_ptr<Pieces> streamed_pieces(std::unique_ptr<Input> input,
                                                      const TextLayout& layout);

/// About how much text a piece has: what stays in a core's cache, or a few long rows.
[[nodiscard]] std::size_t piece_bytes(const TextLayout& layout);

/// Where a piece was and what it held.
struct Extent {
  Boundary start;
  std::size_t size = 0;
  std::uint64_t checksum = 0;
  bool is_last = false;

  /// Of a piece that was scanned from `from`.
  static Extent of(const Piece& piece, std::size_t from, std::size_t offset);
  /// Scans the text of the piece, which has been read again. Throws FileError if it differs.
  void restore(Piece& piece, const Dialect& dialect, const File& file) const;
};

}  // namespace ridgeback::io
