#!/usr/bin/env bash
# Builds each kind of package, installs it outside the checkout, and uses it there. Run it as ./dev release.
set -euo pipefail
root=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
python=$root/.venv/bin/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export TILEWRIGHT_CACHE=$work/cache

step() { printf '\033[1m== %s\033[0m\n' "$*" >&2; }

build_archive() {
  step "Building the source archive"
  rm -rf "$root/dist"
  "$python" -m build --sdist --no-isolation --outdir "$root/dist" "$root" >/dev/null
}

# Installs a requirement with nothing else, runs the demo, and then adds Jupyter for a notebook.
try_package() {
  local home
  home=$(mktemp -d -p "$work")
  cd "$home"
  "$python" -m venv venv
  # The same relative paths as in a checkout, for ccache.
  TMPDIR=$home CCACHE_BASEDIR=$home venv/bin/pip install --quiet --config-settings build-dir=build/dev "$1"
  venv/bin/tilewright demo
  venv/bin/pip install --quiet ipykernel nbclient
  PATH=$home/venv/bin:$PATH python "$root/tests/packages/use_installed.py"
}

check_wheel() {
  step "Building the wheel from the source archive"
  mkdir "$work/source"
  tar -xf "$root"/dist/*.tar.gz -C "$work/source" --strip-components=1
  CCACHE_BASEDIR=$work/source "$python" -m build --wheel --no-isolation -C build-dir=build/dev \
    --outdir "$root/dist" "$work/source" | sed -un '/^\[[0-9]*0\/\|rror\|Successfully/p'
  try_package "$root"/dist/*.whl
}

# With the compiler that a user's pip would find.
check_sdist() { CXX=g++ LDFLAGS= try_package "$root"/dist/*.tar.gz; }

check_git() { try_package "git+file://$root"; }

# A program that includes every header of docs/cpp.md but runtime/arrays.h, against the installation in $1.
check_without_xtensor() {
  local project=$work/without_xtensor
  mkdir "$project"
  cat >"$project/CMakeLists.txt" <<'CMAKE'
cmake_minimum_required(VERSION 3.25)
project(WithoutXtensor LANGUAGES CXX)
find_package(Tilewright REQUIRED)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE Tilewright::Tilewright)
CMAKE
  grep -oP '`\K[a-z_/]+\.h(?=`)' "$root/docs/cpp.md" | grep -v runtime/arrays.h | sed 's/.*/#include "&"/' >"$project/main.cpp"
  # The headers may still be on the system's include path.
  cat >>"$project/main.cpp" <<'CPP'
#ifdef XTENSOR_VERSION_MAJOR
#error "a public header includes xtensor"
#endif
int main() { return std::filesystem::is_directory(tilewright::resource_directory() / "library") ? 0 : 1; }
CPP
  cmake -S "$project" -B "$project/build" -DCMAKE_PREFIX_PATH="$1" -DCMAKE_DISABLE_FIND_PACKAGE_xtensor=ON --log-level=WARNING
  cmake --build "$project/build"
  "$project/build/program"
}

check_cmake() {
  cmake -S "$root" -B "$root/build/cpp" -DCMAKE_BUILD_TYPE=Release --log-level=WARNING
  cmake --build "$root/build/cpp"
  cmake --install "$root/build/cpp" --prefix "$work/installed" >/dev/null
  mv "$work/installed" "$work/moved"
  cp -r "$root/examples" "$work/example"
  cmake -S "$work/example" -B "$work/example/build" -DCMAKE_PREFIX_PATH="$work/moved" --log-level=WARNING
  cmake --build "$work/example/build"
  "$work/example/build/example_edges"
  check_without_xtensor "$work/moved"
}

(($#)) || set -- wheel sdist git cmake
build_archive
for kind in "$@"; do
  step "Checking: $kind"
  "check_$kind"
done
