# shellcheck shell=sh disable=SC2034 # The parts that follow use the variables.
# Starts in the project's folder, with a word for the key, its system's program and the recipe's
# arguments.
program=$2
shift 2
umask 022
newline='
'
export HOME="$TMPDIR/home" GIT_CEILING_DIRECTORIES="$TMPDIR"
mkdir "$HOME"

# The way to `$TMPDIR` that the project gets to see.
work=$TMPDIR
copied_at=946684800

# Moves on to a copy of these files. All get one time, so that times decide nothing.
copy() {
  printf '%s\0' "$@" |
    tar -cf "$TMPDIR/source.tar" --null --no-recursion --dereference --hard-dereference \
      --numeric-owner --mode=u+rwX,go=rX -T -
  unpack
  find . -exec touch -d "@$copied_at" {} +
}

# Moves on to a new copy, with the times of the originals.
unpack() {
  cd "$work" || exit
  rm -rf source
  mkdir source
  cd source || exit
  tar -xf ../source.tar --no-same-owner --warning=no-timestamp
}

# Installs a file of the build tree under another name.
take() {
  mkdir -p "$(dirname "$TEPUI_PREFIX/$2")"
  cp -L -- "$1" "$TEPUI_PREFIX/$2"
}

# Calls a function with each line of a list.
each() {
  rest=$2
  while [ -n "$rest" ]; do
    "$1" "${rest%%"$newline"*}"
    case $rest in *"$newline"*) rest=${rest#*"$newline"} ;; *) rest= ;; esac
  done
}

quote() {
  printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}

# What a step prints on stdout is of interest only if it fails.
step() {
  "$@" >"$TMPDIR/log" && return
  status=$?
  cat "$TMPDIR/log"
  [ "$1" != chatty ] || shift
  printf 'this step failed: %s\n' "$*"
  exit "$status"
}

# For a step whose stderr is no different.
chatty() {
  "$@" 2>&1
}
