# What ./dev sanitize and ./dev fuzz need beside the clang of environment.yml. Kept in .tools/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llvm-tools-22=22.1.0  # llvm-symbolizer
  - lld=22.1.0
