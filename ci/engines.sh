# Real Docker engines for the scripts in this folder. Source it after lib.sh, and call scratch.
#
# Each engine has network, mount, pid and uts namespaces of its own, and no route out. The network
# namespaces have no names and go with their last process, so any number of sets can run at once.
# The engine is Debian's 20.10. With SWARMSPEC_ENGINE=29 it is Docker 29, built on first use,
# and with 29-mended the same with all of adapters/swarmkit/mends.
# Any other value names a folder that holds a dockerd, and perhaps a runc.

engine_root=$tools/engine

# docker_client prints the path of Docker's client: conda-forge's, or else Debian's.
docker_client() {
  local prebuilt_client=$tools/docker-cli-29.5.2-prebuilt
  if [ ! -x "$prebuilt_client/bin/docker" ] && command -v micromamba >/dev/null; then
    micromamba create -qy -p "$prebuilt_client" --override-channels -c conda-forge docker-cli=29.5.2 >&2
  fi
  if [ -x "$prebuilt_client/bin/docker" ]; then
    echo "$prebuilt_client/bin/docker"
  else
    unpack_engine >&2 && echo "$engine_root/usr/bin/docker"
  fi
}

# docker_at HOST ARGUMENT... runs the client $docker with nothing of the user's: no default socket,
# DOCKER_HOST, context or credentials.
docker_at() {
  env -i DOCKER_CONFIG="$work/client" "$docker" -H "${1:?no host}" "${@:2}"
}

# unpack FOLDER PACKAGE... unpacks Debian's packages without installing them, so that no service starts.
unpack() {
  [ ! -d "$1" ] || return 0
  if ! command -v apt-get >/dev/null; then
    skip "what needs Debian's package $2, since there is no apt-get."
    exit
  fi
  local debs deb
  mkdir -p "$tools"
  debs=$(mktemp -d "$tools/debs.XXXX")
  ((EUID != 0)) || apt-get update -qq
  (cd "$debs" && apt-get download -qq -o APT::Sandbox::User=root "${@:2}") || die "cannot download $2"
  for deb in "$debs"/*.deb; do dpkg -x "$deb" "$debs/root"; done
  mv -T "$debs/root" "$1" || [ -d "$1" ]
  rm -rf "$debs"
}

unpack_engine() {
  unpack "$engine_root" docker.io containerd runc tini busybox-static \
    iptables libip4tc2 libip6tc2 libxtables12 libnetfilter-conntrack3 libnfnetlink0 libnftnl11 libmnl0
}

# mend_docker DIR mends a copy of Docker, and gives it a mended copy of its SwarmKit.
mend_docker() {
  local swarmkit=github.com/moby/swarmkit/v2
  go list -C "$1" -mod=mod $swarmkit/api &&
    cp -r --no-preserve=mode "$(go list -C "$1" -mod=mod -m -f '{{.Dir}}' $swarmkit)" "$work/swarmkit" &&
    adapters/swarmkit/mend --swarmkit "$work/swarmkit" all | git -C "$work/swarmkit" apply &&
    adapters/swarmkit/mend --moby "$1" all 2>/dev/null | git -C "$1" apply &&
    go mod edit -C "$1" -replace "$swarmkit=$work/swarmkit"
}

# build_docker_29 [-mended] prints a folder with Docker 29 and a runc that is new enough for it.
build_docker_29() {
  local module=github.com/moby/moby/v2@v2.0.0-beta.18 built=$tools/docker-29 runc source
  [ -z "$1" ] || built+=$1-$(cat adapters/swarmkit/mends/*.edit | cksum | cut -d' ' -f1)
  if [ ! -d "$built" ]; then
    runc=$(prebuilt runc 1.4.1) || die "Docker 29 needs the runc of conda-forge: put micromamba on PATH"
    source=$(cd "$work" && go mod download -json $module | sed -n 's/^\t"Dir": "\(.*\)",$/\1/p')
    cp -r --no-preserve=mode "${source:?cannot download $module}" "$work/moby" || return
    # The module's archive lacks the vendored code and the nested modules that these point at.
    rm -rf "$work/moby/vendor"
    sed -i '/=> \.\//d' "$work/moby/go.mod"
    [ -z "$1" ] || mend_docker "$work/moby" >&2 || die "cannot mend $module"
    CGO_ENABLED=0 go build -C "$work/moby" -mod=mod -o "$work/docker-29/" \
      -ldflags "-X ${module%@*}/dockerversion.Version=29.0.0-${module##*-}$1" \
      ./cmd/dockerd ./cmd/docker-proxy >&2 || die "cannot build $module"
    ln -s "$runc" "$work/docker-29/runc"
    mv -T "$work/docker-29" "$built" || return
  fi
  echo "$built"
}

# engines_possible says why not, and fails, where no engine can be started.
engines_possible() {
  if ((EUID == 0)) && unshare --net --mount --uts --pid --fork true 2>/dev/null; then return; fi
  skip "what needs a real engine, which takes root and namespaces of its own." >&2
  return 1
}

# engine_host N is the address of the Nth engine, whose hostname is nodeN.
engine_host() { echo "unix://$work/engines/$1/docker.sock"; }

# start_engines COUNT starts engines on one bridge, each with the image busybox and in no swarm.
# They end with the script, or by stop_engines.
start_engines() {
  local n
  command -v ip >/dev/null || apt_install iproute2
  unpack_engine
  [[ ! ${SWARMSPEC_ENGINE:-} =~ ^29(-mended)?$ ]] || SWARMSPEC_ENGINE=$(build_docker_29 "${SWARMSPEC_ENGINE#29}")
  docker=${docker:-$(docker_client)}
  trap 'stop_engines; chmod -R u+w "$work"; rm -rf "$work"' EXIT
  mkdir -p "$work"/engines/{hub,image/bin}

  unshare --net sleep infinity &
  echo $! >"$work/engines/hub/pid"
  await 60 has_own_network hub || die "the bridge's namespace did not start"
  ip_in hub link add br0 up type bridge

  cp "$engine_root/bin/busybox" "$work/engines/image/bin"
  for n in sh sleep true false; do ln -s busybox "$work/engines/image/bin/$n"; done
  for n in $(seq "$1"); do start_engine "$n"; done
  for n in $(seq "$1"); do
    await 180 docker_at "$(engine_host "$n")" info || die "engine $n did not start:"$'\n'"$(tail "$work/engines/$n/log")"
    tar -C "$work/engines/image" -c . | docker_at "$(engine_host "$n")" import \
      --change 'CMD ["sh", "-c", "trap exit TERM; sleep 99999 & wait"]' - busybox >/dev/null
  done
}

start_engine() {
  local dir=$work/engines/$1
  mkdir "$dir"
  # A session of its own lets the engine outlast a Ctrl-C while its clients tidy up.
  setsid unshare --net --mount --uts --pid --fork --kill-child --mount-proc \
    env -i bash "$PWD/ci/engine-init" "node$1" "$dir" "$engine_root" "$(engine_cgroup)-$1" "${SWARMSPEC_ENGINE:-}" \
    </dev/null >"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
  await 60 has_own_network "$1" || die "engine $1 has no namespace:"$'\n'"$(tail "$dir/log")"
  ip_in hub link add "v$1" type veth peer name eth0 netns "$(<"$dir/pid")"
  ip_in hub link set "v$1" master br0 up
  ip_in "$1" address add "$(engine_address "$1")/24" dev eth0
  ip_in "$1" link set eth0 up
  ip_in "$1" link set lo up
}

# start_swarm MANAGERS [WORKERS] starts engines, and makes one swarm of them, led by the first.
start_swarm() {
  local count=$(($1 + ${2:-0})) n role token
  start_engines "$count"
  docker_at "$(engine_host 1)" swarm init --advertise-addr "$(engine_address 1)" >/dev/null
  for ((n = 2; n <= count; n++)); do
    ((n <= $1)) && role=manager || role=worker
    token=$(docker_at "$(engine_host 1)" swarm join-token -q $role)
    docker_at "$(engine_host $n)" swarm join --advertise-addr "$(engine_address $n)" --token "$token" "$(engine_address 1):2377" >/dev/null
  done
}

# stop_engines ends each engine's first process, and with it the containers, mounts and links.
stop_engines() {
  local file pid
  for file in "$work"/engines/*/pid; do
    [ -f "$file" ] || continue
    pid=$(<"$file")
    # Once the first process is ended, unshare waits until its namespace is empty.
    kill -KILL $(ps -o pid= --ppid "$pid" || echo "$pid") 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  find /sys/fs/cgroup -depth -type d -path "*/$(engine_cgroup)-*" -delete 2>/dev/null || true
  rm -rf "$work/engines"
}

engine_address() { echo "192.168.77.$1"; }

engine_cgroup() { echo "swarmspec-${work##*[./]}"; }

has_own_network() {
  local own
  own=$(readlink "/proc/$(<"$work/engines/$1/pid")/ns/net") && [ "$own" != "$(readlink /proc/self/ns/net)" ]
}

ip_in() { nsenter --net --target "$(<"$work/engines/$1/pid")" ip "${@:2}"; }
