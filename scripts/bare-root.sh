# shellcheck shell=bash
# For checks that need a Debian 12 with nothing installed. They must run as root.

# usage: make_bare_root FOLDER
make_bare_root() {
  local root=$1 saved=build/bare-root.tar sources mirror setting
  if ((EUID != 0)); then
    echo "A bare root needs chroot: run this as root." >&2
    return 1
  fi
  scripts/install-dependencies bare-root
  mkdir -p build "$root"
  # shellcheck disable=SC2016
  sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(CODENAME) main' 'Origin: Debian' |
    grep ' bookworm' | sort -u) || true
  if [[ -f $saved ]]; then
    tar --extract --file $saved --directory "$root"
  else
    mirror=$(awk '$3 == "bookworm" { print $2; exit }' <<<"$sources")
    unshare --mount debootstrap --variant=minbase bookworm "$root" ${mirror:+"$mirror"} >/dev/null
    rm "$root"/var/cache/apt/archives/*.deb
    tar --create --file $saved.part --directory "$root" .
    mv $saved.part $saved
  fi

  # How this machine reaches its package mirrors.
  [[ -z $sources ]] || echo "$sources" >"$root/etc/apt/sources.list"
  for setting in /etc/{hosts,resolv.conf,pip.conf} /usr/local/share/ca-certificates \
    /root/{.config/pip,.m2/settings.xml}; do
    if [[ -e $setting ]]; then cp -rL --parents "$setting" "$root"; fi
  done
  apt-config dump | grep -E '^Acquire::(Check-|https?::)' >"$root/etc/apt/apt.conf.d/mirror" || true
  # The root is thrown away, so nothing need reach the disk.
  echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/unsafe-io"
}

# Runs a command with a clean environment. Its mounts and processes end with it. The machine's
# compiler cache is shared, if it has one.
#
# usage: in_bare_root FOLDER COMMAND...
in_bare_root() {
  local root=$1 cache settings
  shift
  cache=$(ccache --get-config cache_dir 2>/dev/null) || true
  mapfile -t settings < <(env | grep -iE '^(PIP_(CERT|INDEX_URL)|(https?|no)_proxy|CMAKE_BUILD_PARALLEL_LEVEL)=')
  # shellcheck disable=SC2016
  unshare --mount --pid --fork --kill-child sh -ec '
    root=$1 cache=$2
    shift 2
    mount -t proc proc "$root/proc"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
    if [ -d "$cache" ]; then mount --bind --mkdir "$cache" "$root/root/.cache/ccache"; fi
    chroot "$root" "$@"' sh "$root" "$cache" \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin "${settings[@]}" "$@"
}
