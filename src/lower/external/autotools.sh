# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
export MAKE="$program"
regenerate() {
  [ ! -f configure.ac ] || step chatty autoreconf --force --install
}
configure() {
  step sh ./configure "--prefix=$TEPUI_PREFIX" "--libdir=$TEPUI_PREFIX/lib" \
    ${TEPUI_TRIPLE:+"--host=$TEPUI_TRIPLE"} "$@"
}

if [ "$TEPUI_ORIGIN" = pinned ]; then
  configure "$@"
  step "$program"
# In a folder, any generated file may be left from sources that were edited since.
elif (regenerate && configure "$@" && eval "outdate all $TEPUI_TARGETS" && step "$program") >"$TMPDIR/first" 2>&1; then
  cat "$TMPDIR/first"
elif [ "$TEPUI_ORIGIN" = autoreconf ] && [ ! -s "$TMPDIR/outdated" ]; then
  cat "$TMPDIR/first"
  exit 1
else
  # Projects ship such files so that nobody needs the maintainer's tools. Times are then all that
  # can show an edit. Git and `cp` write files in any order, so `configure` gets some slack.
  unpack
  find . -name aclocal.m4 -exec touch -r {} -d '2 seconds' {} \; \
    -o \( -name configure -o -name Makefile.in -o -name '*.h.in' \) -exec touch -r {} -d '4 seconds' {} \;
  # What bears a time in the future would have `make` configure for ever.
  find . -newermt now -exec touch -r "$TMPDIR/first" {} +
  [ "$TEPUI_ORIGIN" = shipped ] || regenerate
  configure "$@"
  step "$program"
fi
eval "set -- $TEPUI_TARGETS"
[ $# = 0 ] || step "$program" "$@"
