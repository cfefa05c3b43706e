# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
# The toolchain, as programs with fixed names. A project may drop flags, but not these.
mkdir "$TMPDIR/bin"
wrap() {
  printf '#!/bin/sh\n%s\nexec %s "$@"\n' "${3:-}" "$2" >"$TMPDIR/bin/tepui-$1"
  chmod +x "$TMPDIR/bin/tepui-$1"
}

# The last map that matches counts.
flags=$(quote "-ffile-prefix-map=$PWD=.")
found=
use() {
  flags="$flags $(quote "-ffile-prefix-map=$1=${1##*/}") -isystem $(quote "$1/include")"
  found="$found $(quote "-L$1/lib") $(quote "-Wl,-rpath-link,$1/lib")"
  packages="${packages:-}$1/lib/pkgconfig:$1/share/pkgconfig:"
  # What is built for another machine cannot run here.
  [ -n "${TEPUI_TRIPLE:-}" ] || PATH="$1/bin:$PATH"
}
each use "$TEPUI_EARLIER"
flags="$flags $(quote "-ffile-prefix-map=$TMPDIR=.") $(quote "-ffile-prefix-map=$work=.")"

# Clang warns of a linker's flag where nothing is linked.
compiler() {
  wrap "$1" "$2 $flags $found $LDFLAGS" \
    "for word; do case \$word in -[cESM] | -MM) exec $2 $flags \"\$@\" ;; esac; done"
}
export CFLAGS="$CFLAGS -fPIC" CXXFLAGS="$CXXFLAGS -fPIC"
compiler cc "$TEPUI_CC $CFLAGS"
compiler c++ "$TEPUI_CXX $CXXFLAGS"
wrap ar "$TEPUI_AR"
wrap ranlib "$TEPUI_AR s"
export PATH="$TMPDIR/bin:$PATH" CC=tepui-cc CXX=tepui-c++ AR=tepui-ar RANLIB=tepui-ranlib LDFLAGS=
export PKG_CONFIG_PATH="${packages:-}${PKG_CONFIG_PATH:-}"
