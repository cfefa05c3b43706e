# shellcheck shell=sh
eval "$TEPUI_TAKE"

# Leaves a prefix that can be cached and moved: it has no links, no empty folders, and no path of
# its own in the files that tell others where it is.
cd "$TEPUI_PREFIX" || exit
find . -name '*.la' -delete -o -xtype l -delete
find . -type l -exec sh -ec 'for link; do cp -RL "$link" "$link.copy"; rm "$link"; mv "$link.copy" "$link"; done' sh {} +
pattern=$(printf %s "$TEPUI_PREFIX" | sed 's/[][\\.*^$|]/\\&/g')
for file in lib/pkgconfig/*.pc share/pkgconfig/*.pc; do
  [ ! -f "$file" ] || sed -i "s|$pattern|\${pcfiledir}/../..|g" "$file"
done
find . -mindepth 1 -type d -empty -delete
[ -n "$(ls -A)" ] || { echo "the project installed nothing; check \`targets\`, or add \`take\`" && exit 1; }
