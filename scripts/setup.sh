# Sourced by the other scripts: moves to the top of the checkout, and gives them the functions below.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# need PACKAGE[:PROGRAM]...
# On Debian 12, installs the packages that are missing. Elsewhere it names the missing programs, and CMake the libraries.
need() {
  local item missing=()
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then
    for item in "${@%%:*}"; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$item" 2>/dev/null) == installed* ]] || missing+=("$item")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    as_root+=(flock scripts/setup.sh) # CI runs two scripts at once
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
  else
    for item; do
      [[ $item != *:* ]] || command -v "${item#*:}" >/dev/null || missing+=("${item#*:}")
    done
    ((${#missing[@]})) || return 0
    echo "Please install: ${missing[*]}" >&2
    return 1
  fi
}

need_for_browser() { need chromium chromium-driver python3-selenium poppler-utils; }
need_for_sanitizers() { need clang-16:clang++-16 libclang-rt-16-dev llvm-16 lld-16:ld.lld-16; }
need_for_server() { need mosquitto mosquitto-clients:mosquitto_pub prometheus-alertmanager; }
need_for_server_tests() { need_for_server && need python3-paho-mqtt prometheus:promtool openssl:openssl; }

need_for_library() {
  need g++:c++ cmake:cmake ninja-build:ninja libboost-dev libtbb-dev libfmt-dev libre2-dev libabsl-dev tzdata libprotozero-dev \
    libxxhash-dev
}

# from_conda_forge FOLDER PACKAGE...
# For what Debian 12 lacks. It leaves alone a folder that has just those packages.
from_conda_forge() {
  [[ $(cat "$1/.packages" 2>/dev/null) != "${*:2}" ]] || return 0
  rm -rf "$1"
  command -v micromamba >/dev/null || { echo "Please install: micromamba" >&2 && return 1; }
  micromamba create --quiet --yes --prefix "$PWD/$1" --channel conda-forge "${@:2}" >&2
  echo "${*:2}" >"$1/.packages"
}

need_for_python() {
  from_conda_forge build/python python=3.12 pip pybind11 scikit-build-core pyarrow pandas polars python-duckdb pyspark=4.1 \
    openjdk=17 pytest mypy
}

# These are the lower bounds of pyproject.toml and of docs/python.md.
need_for_oldest_python() {
  from_conda_forge build/python-oldest python=3.10 pip pybind11=2.13 scikit-build-core=0.11.0 pyarrow=18.0 pandas=1.5.0 'numpy<2' polars=1.26 \
    python-duckdb pyspark=3.5.0 openjdk=17 pytest
}

# build PRESET [TARGET...]
build() {
  need_for_library
  need python3:python3 libsimdjson-dev libicu-dev zlib1g-dev libzstd-dev libhwy-dev libjs-dygraphs libcli11-dev libxml2-dev \
    libbdd-dev catch2 pkgconf:pkg-config libmosquitto-dev libcpp-httplib-dev prometheus-cpp-dev
  cmake --preset "$1" --log-level=WARNING >/dev/null
  cmake --build "build/$1" --parallel "$(getconf _NPROCESSORS_ONLN)" ${2:+--target "${@:2}"} >&2
}
