# Save as .github/workflows/build.yml. The image needs tepui, the compilers and the libraries.
name: build
on: [push, pull_request]
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container: ${{ vars.BUILD_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      # An entry cannot be replaced, so each commit saves one and starts from the latest.
      - uses: actions/cache@v4
        with:
          path: results.tepui
          key: tepui-${{ github.sha }}
          restore-keys: tepui-
      - run: tepui cache import results.tepui || echo "starting cold"
      - run: tepui build --profile release
      - run: tepui cache export --profile release results.tepui
      - uses: actions/upload-artifact@v4
        with:
          name: results
          path: results.tepui
          compression-level: 0
          retention-days: 1

  test:
    needs: build
    runs-on: ubuntu-latest
    container: ${{ vars.BUILD_IMAGE }}
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: results
      - run: tepui cache import results.tepui
      - run: tepui test --profile release --shard ${{ matrix.shard }}/${{ strategy.job-total }} --junit junit.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: junit-${{ matrix.shard }}
          path: junit.xml
