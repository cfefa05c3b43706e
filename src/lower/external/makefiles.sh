# shellcheck shell=sh disable=SC2154,SC2030,SC2031 # start.sh sets the rest. The subshell is meant.
# For the systems that run `make` on a copy.

# Takes the freshness from each copied file that `make` has a recipe for on its way to these goals,
# and lists them in `outdated`. One that the recipe plainly writes is removed. Any other only becomes
# older than the sources, since a recipe may also just touch or check a source.
outdate() {
  cp -a "$TMPDIR/source" "$TMPDIR/trial"
  # Even a dry run runs some commands.
  (cd "$TMPDIR/trial" && MAKEFLAGS='' "$program" -npk "$@" 2>/dev/null) |
    TRIAL=$(cd "$TMPDIR/trial" && pwd -P) awk '
      /^CURDIR :?= / { folder = $0; sub(/^[^=]*= /, "", folder) }
      /^[^#\t]/ && name == "" { name = $0; sub(/::?( .*)?$/, "", name) }
      /^[^#\t].*: .*[:+?]?= / { name = "" }
      /^#  File has been updated/ { reached = 1 }
      /^\t/ { recipe = recipe $0 }
      /^$/ {
        if (name !~ /^\//) name = folder "/" name
        if (reached && recipe ~ /[^\t ]/ && index(name, ENVIRON["TRIAL"] "/") == 1)
          print (recipe ~ /(>|-o) *"?\$@"?([\t ;)&]|$)/ ? "remove" : "age"), "." substr(name, length(ENVIRON["TRIAL"]) + 1)
        name = recipe = reached = ""
      }' |
    while read -r verb file; do
      if [ ! -f "$file" ] || [ "$(stat -c %Y "$file")" != "$copied_at" ]; then continue; fi
      case $verb:${file##*/} in
        *:[Mm]akefile* | *:GNUmakefile | *:configure | *:aclocal.m4 | *.in) continue ;;
        remove:*) rm "$file" ;;
        *) touch -d "@$((copied_at - 60))" "$file" ;;
      esac
      printf '%s\n' "$file"
    done >>"$TMPDIR/outdated"
  rm -rf "$TMPDIR/trial"
}

# Makefiles and libtool seldom quote a path. So if ours need quotes, the build gets others, which lead
# through this shell's folder and end with it. If it keeps one of those, it has to run again without.
by_plain_paths() {
  odd=$(printf %s "$TEPUI_PREFIX" | tr -d 'A-Za-z0-9/._+@~\200-\377-' | cut -c1)
  if [ -n "$odd" ]; then
    trap '[ $? = 0 ] || printf "%s\n" "note: the path \`$TEPUI_PREFIX\` has a \`$odd\`, which many Makefiles cannot take; if that is the cause, use another build folder"' EXIT
    project=$PWD
    cd "$TMPDIR" || exit
    ln -s "$TEPUI_PREFIX" prefix
    (
      work=/proc/$$/cwd
      export TEPUI_PREFIX="$work/prefix"
      cd "$project" || exit
      "$@"
    )
    grep -rqF "/proc/$$/cwd" "$TEPUI_PREFIX" || return 0
    find "$TMPDIR" "$TEPUI_PREFIX" -mindepth 1 -delete
    mkdir "$HOME"
    cd "$project" || exit
  fi
  "$@"
}
