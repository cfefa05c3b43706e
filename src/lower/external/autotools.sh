# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
[ -z "${TEPUI_AUTORECONF:-}" ] || step sh -c 'autoreconf --force --install 2>&1'
export CFLAGS="$CFLAGS -fPIC" CXXFLAGS="$CXXFLAGS -fPIC" MAKE="$program"
step sh ./configure "--prefix=$TEPUI_PREFIX" "--libdir=$TEPUI_PREFIX/lib" \
  ${TEPUI_TRIPLE:+"--host=$TEPUI_TRIPLE"} "$@"
step "$program"
eval "set -- $TEPUI_TARGETS"
[ $# = 0 ] || step "$program" "$@"
