# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
# Cargo writes into its home, so it gets one that borrows what the user has downloaded. Reads
# through the links go unseen, but `Cargo.lock` pins all of that.
theirs=$CARGO_HOME
export CARGO_HOME="$TMPDIR/cargo" CARGO_TARGET_DIR="$TMPDIR/build" CARGO_INCREMENTAL=0
mkdir -p "$CARGO_HOME/registry" "$CARGO_HOME/git"
for folder in registry/index registry/cache git/db; do
  [ -z "$TEPUI_OFFLINE" ] || [ ! -d "$theirs/$folder" ] || ln -s "$theirs/$folder" "$CARGO_HOME/$folder"
done
[ ! -f "$theirs/config.toml" ] || cp "$theirs/config.toml" "$CARGO_HOME"

case $TEPUI_OPTIMIZATION in
  0 | g) profile=dev built=debug ;;
  *) profile=release built=release ;;
esac
export CARGO_PROFILE_DEV_DEBUG="$TEPUI_DEBUG" CARGO_PROFILE_RELEASE_DEBUG="$TEPUI_DEBUG"
[ "$profile" = dev ] || export CARGO_PROFILE_RELEASE_OPT_LEVEL="$TEPUI_OPTIMIZATION"
if [ -n "${CARGO_BUILD_TARGET:-}" ]; then
  built=$CARGO_BUILD_TARGET/$built
  set -- --config "target.$CARGO_BUILD_TARGET.linker='$CC'" "$@"
  # Build scripts are compiled for this machine.
  export TARGET_CC="$CC" TARGET_CXX="$CXX" TARGET_AR="$AR"
  unset CC CXX AR RANLIB
else
  set -- --config "target.'cfg(all())'.linker='$CC'" "$@"
fi
maps="['''--remap-path-prefix=$PWD=.''', '''--remap-path-prefix=$TMPDIR=.''']"
eval "set -- \"\$@\" $TEPUI_TARGETS"
step "$program" build --quiet --locked ${TEPUI_OFFLINE:+--offline} --profile "$profile" \
  --config "build.rustflags=$maps" "$@"

cd "$CARGO_TARGET_DIR/$built" || exit
for file in *; do
  case $file in
    *.a | *.so) take "$file" "lib/$file" ;;
    *) [ ! -f "$file" ] || [ ! -x "$file" ] || take "$file" "bin/$file" ;;
  esac
done
