package export

import (
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// A script may be run on an engine that has things of its user's. It touches only
// what it has made: it stops before its first step if a name is taken, and then
// removes by whole names alone, where docker would also take the start of an ID.

const guards = `stop() { printf '%s\n' "$1" >&2; exit 2; }
exists() { docker "$1" ls --format '{{.Name}}' 2>/dev/null | {
  while IFS= read -r name; do [ "$name" != "$2" ] || exit 0; done; exit 1; }; }
unused() { ! exists "$1" "$2" || stop "There is a $1 named $2 already, and this script would use or remove it."; }
in_swarm=$(docker info --format '{{.Swarm.ControlAvailable}}') || stop 'The engine does not answer.'
[ -z "$(docker service ls -q 2>/dev/null)" ] || stop 'This swarm has services. Use an empty one.'
`

const throwawayGuard = `[ "$in_swarm" != true ] || [ "$THROWAWAY" = yes ] ||
  stop 'This script changes the nodes, settings or ingress of its swarm. Set THROWAWAY=yes if this one is for that.'
`

var namedKinds = []spec.Kind{spec.KindNetwork, spec.KindVolume, spec.KindSecret, spec.KindConfig}

var ingress = scenario.Name{Kind: spec.KindNetwork, Text: spec.LegacyIngressName}

// builtIn has the names that are nobody's own.
var builtIn = []scenario.Name{
	ingress, {Kind: spec.KindNetwork, Text: "host"}, {Kind: spec.KindNetwork, Text: "bridge"},
	{Kind: spec.KindNetwork, Text: "none"},
}

func (s *script) guard(sc scenario.Scenario) {
	s.text.WriteString(guards)
	if scenario.NoIngress.In(sc.Settings) || scenario.IngressSubnet.In(sc.Settings) || slices.ContainsFunc(sc.Steps, changesSwarm) {
		s.text.WriteString(throwawayGuard)
	}
	seen := map[scenario.Name]bool{}
	for _, step := range sc.Steps {
		for _, name := range step.Names() {
			if !seen[name] && slices.Contains(namedKinds, name.Kind) && !slices.Contains(builtIn, name) && printable(name.Text) {
				s.line("unused", string(name.Kind), shellescape.Quote(name.Text))
			}
			seen[name] = true
		}
	}
}

// changesSwarm reports whether a step writes to what a swarm comes with.
func changesSwarm(step scenario.Step) bool {
	if op := step.Verb.Op(); op != spec.OpUpdate && op != spec.OpRemove {
		return op == spec.OpConfigure
	}
	name := scenario.Name{Kind: step.Verb.Kind(), Text: step.Name}
	return name == ingress || name.Kind != spec.KindService && !slices.Contains(namedKinds, name.Kind)
}

// ifItExists goes before a command that changes an object.
func ifItExists(step scenario.Step) []string {
	if step.Verb.Op() == spec.OpCreate || !slices.Contains(namedKinds, step.Verb.Kind()) {
		return nil
	}
	return []string{"exists", string(step.Verb.Kind()), shellescape.Quote(step.Name), "&&"}
}
