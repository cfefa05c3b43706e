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

# Moves on to a copy of these files. All get one time, so that times decide nothing.
copy() {
  mkdir "$TMPDIR/source"
  printf '%s\0' "$@" |
    tar -cf "$TMPDIR/source.tar" --null --no-recursion --dereference --hard-dereference \
      --numeric-owner --mtime=@946684800 --mode=u+rwX,go=rX -T -
  cd "$TMPDIR/source" || exit
  tar -xf ../source.tar --no-same-owner
  rm ../source.tar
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
  exit "$status"
}
