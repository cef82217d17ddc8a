name: CI
on: [push, pull_request]

jobs:
  colcon:
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    runs-on: ubuntu-latest
    container: ros:${{ matrix.distro }}
    env:
      # The real photos may not be redistributed, and Ubuntu's Chromium is a snap, which no
      # container runs; so the tests that need either skip here.
      GAM_ALLOW_SKIPS: "1"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install dependencies
        run: |
          apt-get update
          apt-get install -y python3-venv
          rosdep update --rosdistro ${{ matrix.distro }}
          rosdep install --from-paths . --ignore-src -y
      - name: Build and test
        run: |
          source /opt/ros/${{ matrix.distro }}/setup.bash
          make test
