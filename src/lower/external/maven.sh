# shellcheck shell=sh disable=SC2154 # start.sh sets the rest.
# Maven gets an empty local repository, and the user's as ones to download from. So it changes
# none of them, and the result depends on just the artifacts that it fetched.
local=$TMPDIR/repository
mkdir "$local"
inherit() {
  cp -R "$1/." "$local"
}
each inherit "$TEPUI_EARLIER"

libraries='' plugins='' count=0
seed() {
  count=$((count + 1))
  url=$(printf %s "$1" | sed 's/%/%25/g; s/ /%20/g; s/&/%26/g; s/</%3C/g; s/#/%23/g; s/?/%3F/g')
  policy='<checksumPolicy>ignore</checksumPolicy><updatePolicy>never</updatePolicy>'
  entry="<id>seed$count</id><url>file://$url</url><releases>$policy</releases><snapshots>$policy</snapshots>"
  libraries="$libraries<repository>$entry</repository>"
  plugins="$plugins<pluginRepository>$entry</pluginRepository>"
}
each seed "$TEPUI_SEEDS"
printf '%s\n' '<settings><profiles><profile><id>tepui</id>' \
  "<repositories>$libraries</repositories><pluginRepositories>$plugins</pluginRepositories>" \
  '</profile></profiles><activeProfiles><activeProfile>tepui</activeProfile></activeProfiles></settings>' \
  >"$TMPDIR/settings.xml"

# Every JVM reads this, and would otherwise write into /tmp and the real home.
export JAVA_TOOL_OPTIONS="-XX:-UsePerfData \"-Djava.io.tmpdir=$TMPDIR\" \"-Duser.home=$HOME\" ${JAVA_TOOL_OPTIONS:-}"
# Most runs end before the optimizing compiler would pay.
export MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}"
eval "set -- \"\$@\" $TEPUI_TARGETS"
step chatty "$program" --batch-mode --no-transfer-progress ${TEPUI_OFFLINE:+--offline} \
  -Daether.offline.protocols=file --settings "$TMPDIR/settings.xml" "-Dmaven.repo.local=$local" \
  "-Dproject.build.outputTimestamp=${SOURCE_DATE_EPOCH:-946684800}" "$@"

# Maven marks what it has installed, as opposed to fetched, with an empty origin.
keep() {
  version=${1%/*}
  for file in "$version"/* "${version%/*}/maven-metadata-local.xml"; do
    case $file in
      */_remote.repositories | *.lastUpdated | */resolver-status.properties) ;;
      *) [ ! -f "$file" ] || take "$file" "${file#"$local"/}" ;;
    esac
  done
}
each keep "$(find "$local" -name _remote.repositories -exec grep -l '>=$' {} + || :)"
find "$TEPUI_PREFIX" -name maven-metadata-local.xml \
  -exec sed -Ei 's/(<(lastUpdated|updated)>)[0-9]+/\120000101000000/' {} +
