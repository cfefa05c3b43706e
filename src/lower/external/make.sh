# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
# As arguments, these win over what the Makefile sets.
set -- "CC=$CC" "CXX=$CXX" "AR=$AR" "RANLIB=$RANLIB" "PREFIX=$TEPUI_PREFIX" "prefix=$TEPUI_PREFIX" "$@"

# The copy may hold what was built in the checkout. Only the project can tell that from objects
# which it ships.
if [ "$TEPUI_ORIGIN" != pinned ]; then
  [ -z "$(find . -name '*.[oa]' -print -quit)" ] || "$program" --keep-going "$@" clean >/dev/null 2>&1 || :
  outdate "$@"
  [ -z "$TEPUI_TARGETS" ] || eval "outdate \"\$@\" $TEPUI_TARGETS"

  # `ar` keeps the members that it is not given, so an archive from the copy must go before that.
  find "$(pwd -P)" -name '*.a' -exec stat -c '%Y %s %n' {} + >"$TMPDIR/archives"
  # shellcheck disable=SC2016
  anew='adds=; for word; do case $word in
    *.a) [ -z "$adds" ] || ! stat -c "%Y %s %n" "$(realpath -m "$word")" 2>/dev/null |
      grep -qxFf '$(quote "$TMPDIR/archives")' || rm "$word"; break ;;
    --* | */*) ;;
    *[qr]*) adds=1 ;;
  esac; done'
  wrap ar "$TEPUI_AR" "$anew"
  if plain=$(command -v ar); then
    wrap plain-ar "$(quote "$plain")" "$anew"
    mv "$TMPDIR/bin/tepui-plain-ar" "$TMPDIR/bin/ar"
  fi
fi

step "$program" --always-make "$@"
[ -z "$TEPUI_TARGETS" ] || eval "step \"\$program\" \"\$@\" $TEPUI_TARGETS"
