# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
export CFLAGS="$CFLAGS -fPIC" CXXFLAGS="$CXXFLAGS -fPIC"
# As arguments, these win over what the Makefile sets.
set -- "CC=$CC" "CXX=$CXX" "AR=$AR" "RANLIB=$RANLIB" "PREFIX=$TEPUI_PREFIX" "prefix=$TEPUI_PREFIX" "$@"
# The copy may hold what was built in the checkout.
step "$program" --always-make "$@"
[ -z "$TEPUI_TARGETS" ] || eval "step \"\$program\" \"\$@\" $TEPUI_TARGETS"
