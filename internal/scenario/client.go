package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// The language applies flags in their order, and sends whatever they make.
// Docker's client has an order of its own, fills in defaults, and refuses some
// commands itself. This file does the same for a line that starts with docker.

// AsDocker names the flag that such a line brings, so that its step prints and
// reads back with the same meaning.
const AsDocker = "as-docker"

var createAsDocker, updateAsDocker = toggle(AsDocker), toggle(AsDocker)

func (a Args) asDocker() bool { return createAsDocker.In(a) || updateAsDocker.In(a) }

// clientDelay is the restart delay and the monitor of a block that the client adds.
const clientDelay = 5 * time.Second

var (
	// removedLast has the lists that the client adds to before it removes from
	// them. With all others it removes first.
	removedLast = strings.Fields("constraint mount group dns dns-option dns-search generic-resource")
	// deafOnUpdate has the flags that the client takes on an update, and never reads.
	deafOnUpdate = strings.Fields("max-concurrent memory-swap memory-swappiness health-start-interval")
)

// inClientOrder sorts the flags as the client applies them, and drops those that it does not.
func (a Args) inClientOrder(update bool) Args {
	turn := func(arg Arg) int {
		switch list, removes := strings.CutSuffix(arg.option.name, "-rm"); {
		case removes && slices.Contains(removedLast, list):
			return 1
		case removes, list == "log-driver":
			return -1
		}
		return 0
	}
	flags := slices.DeleteFunc(slices.Clone(a), func(arg Arg) bool {
		name := arg.option.name
		return update && slices.Contains(deafOnUpdate, name) || strings.HasPrefix(name, "log-") && a.last("log-driver") == ""
	})
	slices.SortStableFunc(flags, func(x, y Arg) int { return turn(x) - turn(y) })
	return flags
}

// values are those of the flags with a name, as they are typed.
func (a Args) values(name string) (all []string) {
	for _, arg := range a {
		if arg.option.name == name {
			all = append(all, arg.value.String())
		}
	}
	return all
}

func (a Args) last(name string) string {
	all := append([]string{""}, a.values(name)...)
	return all[len(all)-1]
}

func (a Args) has(prefixes ...string) bool {
	return slices.ContainsFunc(a, func(arg Arg) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(arg.option.name, p) })
	})
}

// clientService is the spec that Docker's client makes of the flags.
func (a Args) clientService(base serviceSpec, resolve Resolver) *serviceSpec {
	update := updateAsDocker.In(a)
	flags, s := a.inClientOrder(update), detached(base)
	flags.addClientDefaults(s)
	flags.dropReplacedMounts(s)
	for _, arg := range flags {
		switch name := arg.option.name; {
		case arg.option.edit == nil, arg.option == Force.option:
		case update && (name == "publish" || name == "publish-rm"):
		case arg.option == Network.option:
			// The client sends a network as often as it is named.
			NetworkAgain.edit(s, arg.value, resolve)
		case !editRestAsClient(s, arg):
			arg.option.edit(s, arg.value, resolve)
		}
	}
	flags.editCapabilities(s)
	flags.editHealth(s, update)
	flags.size(s, base.Mode)
	if update {
		flags.finishUpdate(&base, s)
	}
	// The API has no word for a monitor of zero.
	for _, block := range []**spec.UpdateConfig{&s.Update, &s.Rollback} {
		if c := *block; c != nil && c.Monitor != nil && *c.Monitor == 0 {
			own(block, *c).Monitor = nil
		}
	}
	// The client never leaves the placement out, so to it an empty one is no change.
	if empty := new(spec.Placement); s.Task.Placement.Equal(empty) && !base.Task.Placement.Equal(empty) {
		s.Task.Placement = nil
	}
	return s
}

func (a Args) addClientDefaults(s *serviceSpec) {
	if s.Task.Restart == nil && a.has("restart-") {
		restart(s).Delay = new(clientDelay)
	}
	if s.Update == nil && a.has("update-") {
		s.Update = &spec.UpdateConfig{Parallelism: 1, Monitor: new(clientDelay)}
	}
	if s.Rollback == nil && a.has("rollback-") {
		s.Rollback = &spec.UpdateConfig{Parallelism: 1, Monitor: new(clientDelay)}
	}
}

// finishUpdate sorts each list that a flag has touched.
func (a Args) finishUpdate(base, s *serviceSpec) {
	if Force.In(a) {
		s.Task.ForceUpdate++
	}
	if a.has("publish") {
		own(&s.Endpoint, spec.EndpointSpec{}).Ports = a.updatedPorts(portsOf(s))
	}
	if a.has("constraint") && s.Task.Placement != nil {
		p := placement(s)
		p.Constraints = slices.Sorted(slices.Values(p.Constraints))
	}
	if a.has("mount") {
		s.Task.Mounts = slices.SortedFunc(slices.Values(s.Task.Mounts), func(x, y spec.Mount) int {
			return cmp.Or(cmp.Compare(x.Source, y.Source), cmp.Compare(x.Target, y.Target))
		})
	}
	// The client sorts networks by their random IDs. So any order is right, as
	// long as the same networks keep theirs.
	byID := func(list []spec.NetworkRef) []spec.NetworkRef {
		return slices.SortedFunc(slices.Values(list), func(x, y spec.NetworkRef) int { return cmp.Compare(x.Network, y.Network) })
	}
	if slices.EqualFunc(byID(s.Task.Networks), byID(base.Task.Networks), spec.NetworkRef.Equal) {
		s.Task.Networks = base.Task.Networks
	}
}

func portsOf(s *serviceSpec) []spec.Port { return cmp.Or(s.Endpoint, &spec.EndpointSpec{}).Ports }

// updatedPorts removes by target, whatever number the flag gives. It does not
// add a port that the service had, even if the same command removes it.
func (a Args) updatedPorts(old []spec.Port) (ports []spec.Port) {
	had, removed := map[spec.Port]bool{}, map[Port]bool{}
	for _, p := range old {
		had[p] = true
	}
	for _, arg := range a {
		for _, p := range arg.ports() {
			if !arg.option.adds {
				removed[p.Bare()] = true
			} else if !had[spec.Port(p)] {
				ports = append(ports, spec.Port(p))
			}
		}
	}
	for p := range maps.Keys(had) {
		if !removed[Port(p).Bare()] {
			ports = append(ports, p)
		}
	}
	slices.SortFunc(ports, func(x, y spec.Port) int {
		return cmp.Or(cmp.Compare(x.Published, y.Published), cmp.Compare(x.Target, y.Target),
			cmp.Compare(x.Protocol.String(), y.Protocol.String()), cmp.Compare(x.Mode.String(), y.Mode.String()),
			cmp.Compare(x.Name, y.Name))
	})
	return ports
}

// ports are all that a flag adds or removes.
func (a Arg) ports() []Port {
	switch v := a.value.(type) {
	case Port:
		return []Port{v}
	case portRun:
		return v.ports()
	}
	return nil
}

// ClientRefusal says why Docker's client would send no request for the step, or
// one that is refused for what a target never sees. Old is the object that the
// step updates, and find gives any other by its name. Both are empty if there is none.
func (s Step) ClientRefusal(old spec.Object, find func(spec.Kind, string) spec.Object) string {
	a := s.Args
	switch {
	case !a.asDocker():
		return ""
	case old.Node != nil:
		return a.missingNodeLabel(old.Node)
	case s.Verb == ServiceRollback && len(a) > 1 && !LoseReply.In(a):
		return "other flags may not be combined with --rollback"
	case s.Verb == ServiceCreate:
		return cmp.Or(a.unfitForMode(), a.unfitRest())
	case old.Service == nil:
		return ""
	}
	mode := old.Service.Spec.Mode
	if Replicas.In(a) && mode != spec.Replicated && (s.Verb != ServiceScale || mode != spec.ReplicatedJob) {
		return "the replicas of a " + mode.String() + " service cannot be set in this way"
	}
	return cmp.Or(a.unfitNetworks(old.Service.Spec.Task.Networks, find), a.inClientOrder(true).unfitRest())
}

func (a Args) missingNodeLabel(n *spec.Node) string {
	labels := NodeLabelDrop.Dropped(a).NodeSpec(n.Spec).Labels
	for _, key := range a.values(NodeLabelDrop.name) {
		if _, ok := labels[key]; !ok {
			return "the node has no label " + key
		}
		delete(labels, key)
	}
	return ""
}

func (a Args) unfitForMode() string {
	mode := Mode.Or(a, spec.Replicated)
	switch global := mode == spec.Global || mode == spec.GlobalJob; {
	case global && (Replicas.In(a) || MaxPerNode.Get(a) > 0):
		return "a global service has no replicas"
	case MaxConcurrent.In(a) && mode != spec.ReplicatedJob:
		return "--max-concurrent is only for a replicated job"
	case mode.IsJob() && a.has("update-", "rollback-"):
		return "a job has no update or rollback settings"
	}
	return ""
}

func (a Args) unfitNetworks(attached []spec.NetworkRef, find func(spec.Kind, string) spec.Object) string {
	for _, name := range a.values(NetworkDrop.name) {
		n := find(spec.KindNetwork, name).Network
		if n == nil {
			return "network " + name + " not found"
		}
		attached = without(attached, func(r spec.NetworkRef) bool { return r.Network == n.ID })
	}
	for _, arg := range a {
		added, ok := Network.Of(arg)
		if n := find(spec.KindNetwork, added.Network).Network; ok && n != nil {
			if slices.ContainsFunc(attached, func(r spec.NetworkRef) bool { return r.Network == n.ID }) {
				return "the service is already attached to network " + added.Network
			}
			attached = append(slices.Clip(attached), spec.NetworkRef{Network: n.ID})
		}
	}
	return ""
}
