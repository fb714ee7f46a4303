package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Leak is the addresses of a network that the allocator holds for nobody.
type Leak struct {
	Network   Object `json:"network"`
	Addresses int64  `json:"addresses"`
	// Counted says that the engine counts them as in use. Otherwise they look
	// free, and the leak is inferred from what waits for one.
	Counted bool `json:"counted"`
}

type leakList struct {
	*cluster
	rooms  []Room
	roomOn map[spec.NetworkID]Room
	list   []Leak
}

func newLeakList(c *cluster, rooms []Room) *leakList {
	l := &leakList{cluster: c, rooms: rooms, roomOn: map[spec.NetworkID]Room{}, list: []Leak{}}
	for _, r := range rooms {
		l.roomOn[spec.NetworkID(r.Network.ID)] = r
	}
	return l
}

// counted finds the leaks that an engine's counts show.
func (l *leakList) counted() []Finding {
	findings, moving := []Finding{}, l.moving()
	for _, r := range l.rooms {
		id := spec.NetworkID(r.Network.ID)
		if r.Partial || r.Unowned <= moving[id] || l.changed[r.Network.ID] && r.Unowned <= int64(len(l.changed)) {
			continue
		}
		l.list = append(l.list, Leak{r.Network, r.Unowned, true})
		f := Finding{
			Rule: spec.RuleAddrNoLeak, Level: Fail, Certainty: Certain, Objects: []Object{r.Network},
			Detail: fmt.Sprintf("network %s has %s in use with no owner, and %d of %d free", r.Network.Name, addresses(r.Unowned), r.Free, r.All),
		}
		if moving[id] > 0 || l.changed[r.Network.ID] {
			f.Certainty = PossiblyPassing
		}
		findings = append(findings, f)
	}
	return findings
}

// moving is by how much a count may be off on each network, since it was not
// taken at the same moment as the list of tasks.
func (l *leakList) moving() map[spec.NetworkID]int64 {
	const ownAndItsNodes = 2
	moving := map[spec.NetworkID]int64{}
	for _, o := range l.objects {
		if t := o.Task; t != nil && (l.unsettled(t) || ended(t) && l.age(l.updated[spec.ID(t.ID)]) < grace) {
			for _, on := range t.Attachments {
				moving[on.Network] += ownAndItsNodes
			}
		}
	}
	return moving
}

// wantedBy lists the networks on which a service or task waits for an address,
// the fullest first.
func (l *leakList) wantedBy(ref spec.Ref) (rooms []Room) {
	s := l.Service(l.serviceAt(ref))
	if s == nil {
		return nil
	}
	var ids []spec.NetworkID
	if t := l.taskAt(ref); t == nil {
		ids = model.PlanAddresses(&s.Spec, l.ingress(), cmp.Or(s.Endpoint, &spec.Endpoint{}).VIPs).Need
	} else if t.State == spec.TaskNew {
		ids = l.taskNetworks(s)
	}
	for _, id := range ids {
		if r, ok := l.roomOn[id]; ok {
			rooms = append(rooms, r)
		}
	}
	slices.SortStableFunc(rooms, func(a, b Room) int { return cmp.Compare(a.Free, b.Free) })
	return rooms
}

// cause explains a wait by addresses whose owners the model has not seen.
func (l *leakList) cause(ref spec.Ref) string {
	for _, r := range l.wantedBy(ref) {
		switch {
		case r.Counted && r.Free == 0 && r.Partial:
			return fmt.Sprintf("network %s has 0 of %d addresses free", r.Network.Name, r.All)
		case r.Counted && r.Free == 0:
			return fmt.Sprintf("network %s has 0 of %d addresses free, %d of them with no owner", r.Network.Name, r.All, r.Unowned)
		case !r.Counted && r.Partial:
			return fmt.Sprintf("network %s may be full: %s with no known owner may be leaked, or held by services or containers that the files do not show",
				r.Network.Name, addresses(r.Free))
		}
	}
	return ""
}

// suspects are the networks on which a leak would explain a wait that has no
// cause: those whose addresses the engine has not counted.
func (l *leakList) suspects(v violation) []Room {
	if v.Rule != spec.RuleAddrProgress || hasDroppedNetwork(l.cluster, v.offender()) {
		return nil
	}
	return slices.DeleteFunc(l.wantedBy(v.offender()), func(r Room) bool { return r.Counted })
}

// infer puts a finding down to a leak.
func (l *leakList) infer(f *Finding, suspects []Room) {
	waiting, r := f.Objects[0], suspects[0]
	f.Objects = append(f.Objects, r.Network)
	f.Detail = fmt.Sprintf("%s %s waits for an address, although network %s has %d with no visible owner: probably a leak",
		waiting.Kind, waiting.Name, r.Network.Name, r.Free)
	for _, other := range suspects[1:] {
		f.Detail += fmt.Sprintf(", or one on network %s", other.Network.Name)
	}
	if leak := (Leak{r.Network, r.Free, false}); !slices.Contains(l.list, leak) {
		l.list = append(l.list, leak)
	}
}

func addresses(n int64) string {
	if n == 1 {
		return "1 address"
	}
	return fmt.Sprintf("%d addresses", n)
}
