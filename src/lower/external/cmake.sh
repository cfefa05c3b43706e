# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
case $TEPUI_OPTIMIZATION-$TEPUI_DEBUG in
  0-*) type=Debug ;;
  *-true) type=RelWithDebInfo ;;
  [sz]-*) type=MinSizeRel ;;
  *) type=Release ;;
esac
upper=$(printf %s "$type" | tr '[:lower:]' '[:upper:]')
earlier=$(printf %s "$TEPUI_EARLIER" | tr '\n' ';')
if [ -n "${TEPUI_TRIPLE:-}" ]; then
  case $TEPUI_OS in
    linux | android) system=Linux ;;
    windows) system=Windows ;;
    freebsd) system=FreeBSD ;;
    *) system=Generic ;;
  esac
  set -- "-DCMAKE_SYSTEM_NAME=$system" "-DCMAKE_SYSTEM_PROCESSOR=$TEPUI_ARCH" \
    "-DCMAKE_FIND_ROOT_PATH=$earlier;${TEPUI_SYSROOT:-/usr/$TEPUI_TRIPLE}" \
    -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER -DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY \
    -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY "$@"
fi
# Makefiles, because every `make` joins a jobserver. The profile's flags are in CFLAGS already.
step "$program" -S . -B "$TMPDIR/build" -G "Unix Makefiles" --no-warn-unused-cli \
  "-DCMAKE_BUILD_TYPE=$type" "-DCMAKE_C_FLAGS_$upper=" "-DCMAKE_CXX_FLAGS_$upper=" \
  "-DCMAKE_AR=$TMPDIR/bin/tepui-ar" "-DCMAKE_RANLIB=$TMPDIR/bin/tepui-ranlib" \
  "-DCMAKE_INSTALL_PREFIX=$TEPUI_PREFIX" -DCMAKE_INSTALL_LIBDIR=lib "-DCMAKE_PREFIX_PATH=$earlier" \
  -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_BUILD_RPATH_USE_ORIGIN=ON \
  "-DCMAKE_INSTALL_RPATH=\$ORIGIN/../lib" "$@"
cd "$TMPDIR/build" || exit
eval "set -- $TEPUI_TARGETS"
step "$program" --build . ${1:+--target} "$@"
step "$program" --install .
