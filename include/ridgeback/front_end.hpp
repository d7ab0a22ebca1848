#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a front end needs beside the fitting, as the command and the Python package do.

namespace ridgeback {
struct MatrixView;
}

namespace ridgeback::report {

/// For a terminal: what would not show, or would do more than show, is spelled as an escape.
std::string spelled(std::string_view text);
/// For a message: spelled, in quotes, and cut short if long.
std::string quote(std::string_view text);

}  // namespace ridgeback::report

namespace ridgeback::table {

/// The nearest double, if all of the text is one finite number with a decimal point or none.
[[nodiscard]] std::optional<double> plain_number(std::string_view text);

}  // namespace ridgeback::table

namespace ridgeback::store {

/// Writes the file whole or not at all. Throws FileError.
void write_whole(const std::filesystem::path& file, std::string_view content);
/// Removes what there is of a file being written, for a signal handler that ends the process.
void discard_unfinished_file() noexcept;

}  // namespace ridgeback::store

namespace ridgeback::linalg {

/// For a program's .preinit_array. Under a limit on the address space, it starts the program anew
/// with no more threads of OpenBLAS than fit.
void fit_threads_under_limit(int count, char** arguments, char** environment);

/// For a host that has a BLAS and LAPACK of its own, and links ridgeback_borrowed_blas in place of
/// OpenBLAS. It finds each routine by its Fortran name, and has dlopen's handles of the libraries.
void borrow_blas(const std::function<void*(const char* name)>& routine,
                 const std::vector<void*>& handles);

/// The index of the card that holds an array. Throws InvalidInput unless it is the current one.
int card_holding(const MatrixView& array);

/// Waits for all work on the card, on every stream.
void wait_for_card() noexcept;

}  // namespace ridgeback::linalg
