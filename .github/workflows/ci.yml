name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/ccache
            ~/.cache/ridgeback-tidy
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: .ci/run

  wheel:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip wheel --no-deps --wheel-dir wheels .
      - run: pip install wheels/*.whl && python -c "import ridgeback; ridgeback.RidgeCV().fit([[0], [1], [3]], [0, 1, 2])"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}
          path: wheels
