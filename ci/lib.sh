# Sourced by the scripts in this folder, from the root of the repository.
set -euo pipefail

# in_modules COMMAND... runs a command in each Go module.
in_modules() {
  local mod
  for mod in go.mod adapters/*/go.mod; do
    [ ! -f "$mod" ] || (cd "$(dirname "$mod")" && "$@") || return
  done
}

# Tools stay out of go.mod so that importers do not inherit their modules.
tools=${SWARMSPEC_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/swarmspec}

# tool PACKAGE VERSION prints the path of a Go program, and builds it if need be.
tool() {
  local dir=$tools/${1##*/}-$2
  [ -x "$dir/${1##*/}" ] || GOBIN=$dir go install "$1@$2" >&2 || return
  echo "$dir/${1##*/}"
}

# prebuilt NAME VERSION prints the path of conda-forge's build of a program,
# and fetches it if need be. It fails where there is no micromamba.
prebuilt() {
  local dir=$tools/$1-$2-prebuilt
  if [ ! -x "$dir/bin/$1" ]; then
    command -v micromamba >/dev/null || return
    micromamba create -qy -p "$dir" --override-channels -c conda-forge "$1=$2" >&2 || return
  fi
  echo "$dir/bin/$1"
}

# scratch makes the folder $work, which goes when the script ends.
scratch() {
  work=$(mktemp -d)
  trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
}

# apt_install PACKAGE... installs what a script found missing, on Debian. Where it cannot, the rest of the script is skipped.
apt_install() {
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    skip "what needs $1: install it, or run this script as root on Debian."
    exit
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# await SECONDS COMMAND... repeats a command until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# skip WHAT says that a part of a gate cannot run here, and has .ci/run repeat it in its summary.
skip() {
  echo "$0: skipped $*" | tee -a "${SWARMSPEC_SKIPPED:-/dev/null}"
}

die() {
  echo "$0: $*" >&2
  exit 1
}

# finding NAME prints the path of the scenario that shows one of SwarmKit's faults.
finding() {
  local file
  for file in testdata/swarmkit/{,racy/}"$1".swarm; do
    [ ! -f "$file" ] || { echo "$file" && return; }
  done
  die "testdata/swarmkit has no $1.swarm"
}

# rules_of FILE prints the rules that such a scenario breaks, as a regular expression.
rules_of() { sed -n '/^# Breaks: /{s///; s/, /|/g; p}' "$1"; }

# measured NAME MEASURE VALUE keeps a result for docs/findings.md, in place of the last.
measured() {
  local file=testdata/swarmkit/measured.tsv
  { grep -v "^$1"$'\t'"$2"$'\t' $file; printf '%s\t%s\t%s\n' "$@"; } | LC_ALL=C sort -o $file
  echo "$1: $2: $3"
}
