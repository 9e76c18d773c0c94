# shellcheck shell=bash disable=SC2034
# What the scripts here share. They source it in the top folder.

# Installs the Debian packages that are missing.
need() {
  dpkg --status "$@" &>/dev/null && return
  apt-get update -qq && apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Puts ziglang's Clang and the build tools on the path, in an environment that is kept.
use_build_tools() {
  local tools
  tools=$PWD/build/tools/$(python3 -c 'import sysconfig; print(sysconfig.get_config_var("SOABI"))')
  [[ -d $tools ]] || python3 -m venv --upgrade-deps "$tools" >/dev/null
  "$tools/bin/pip" install --quiet --group cross
  PATH=$tools/bin:$PATH
}

# use_system <name>: sets the target of cmake/zig.cmake, and CMake's flags for that system's Python.
use_system() {
  local platform version home
  python_flags=()
  case $1 in
  linux) export ZIG_TARGET=x86_64-linux-gnu.2.28 && return ;;
  macos-arm64) export ZIG_TARGET=aarch64-macos.12.0 && platform=osx-arm64 ;;
  macos-x86_64) export ZIG_TARGET=x86_64-macos.12.0 && platform=osx-64 ;;
  windows) export ZIG_TARGET=x86_64-windows-gnu && platform=win-64 ;;
  *) echo "$1 is no system: see the top of $0." >&2 && exit 2 ;;
  esac
  version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
  home=$PWD/build/python/$platform-$version
  [[ -d $home ]] || micromamba create --quiet --yes --no-deps --platform $platform --prefix "$home" \
    --channel conda-forge "python=$version"
  python_flags=("-DPython_INCLUDE_DIR=$(dirname "$(find "$home" -name Python.h)")")
  if [[ $1 == windows ]]; then python_flags+=("-DPython_LIBRARY=$home/libs/python${version/./}.lib"); fi
}
