package waits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// PendingCause says why no node takes a pending task, or is nil if one would.
func (x *Explainer) PendingCause(t *spec.Task) *Blocker {
	// A service's tasks are listed together, and mostly wait for the same.
	last := x.lastPending.task
	if last == nil || last.Service != t.Service || last.Node != t.Node || !SameDemand(last, t) {
		x.lastPending.task, x.lastPending.cause = t, x.noSuitableNode(t)
	}
	return x.lastPending.cause
}

func (x *Explainer) noSuitableNode(t *spec.Task) *Blocker {
	b, candidates := &Blocker{Kind: NoNode}, x.Nodes.Values
	if t.Node != "" {
		b.On, candidates = NodeRef(t.Node), slices.Values([]*spec.Node{x.Node(t.Node)})
	}
	for n := range candidates {
		m := x.MisfitOf(n, t)
		if m == (Misfit{}) {
			return nil
		}
		i := slices.IndexFunc(b.Misfits, func(o Misfit) bool { return o.Kind == m.Kind && o.Detail == m.Detail })
		if i < 0 {
			i, b.Misfits = len(b.Misfits), append(b.Misfits, m)
		}
		b.Misfits[i].Nodes++
	}
	b.Text = x.wordMisfits(b)
	return b
}

func (x *Explainer) wordMisfits(b *Blocker) string {
	switch others := lists.Without(b.Misfits, func(m Misfit) bool { return m.Kind == NotAvailable }); {
	case len(others) == 0 && b.On.ID != "":
		return fmt.Sprintf("node %s is not ready and active", x.Name(b.On))
	case len(others) == 0:
		return "no node is ready and active"
	case lists.Every(others, func(m Misfit) bool { return m.Kind == HostPortInUse }):
		return fmt.Sprintf("host port %s is taken on every node that it could have", others[len(others)-1].Detail)
	}
	clauses := make([]string, len(b.Misfits))
	for i, m := range b.Misfits {
		clauses[i] = m.words()
	}
	return "no suitable node: " + strings.Join(clauses, "; ")
}

func (m Misfit) words() string {
	nodes := fmt.Sprint(m.Nodes, " nodes")
	if m.Nodes == 1 {
		nodes = "1 node"
	}
	if m.Kind == NotAvailable {
		return nodes + " " + string(m.Kind)
	}
	return fmt.Sprintf("%s on %s (%s)", m.Kind, nodes, m.Detail)
}

// Misfit is why nodes cannot take a task. The zero value says that one can.
type Misfit struct {
	Kind MisfitKind
	// Detail names, for people, the constraint, port or volume.
	Detail string
	Nodes  int
}

// MisfitKind is a kind of [Misfit]. Its values are the words of docker service ps.
type MisfitKind string

// Values of [MisfitKind].
const (
	NotAvailable    MisfitKind = "not available for new tasks"
	WrongConstraint MisfitKind = "scheduling constraints not satisfied"
	WrongPlatform   MisfitKind = "unsupported platform"
	NoPlugin        MisfitKind = "missing plugin"
	HostPortInUse   MisfitKind = "host-mode port already in use"
	AtCap           MisfitKind = "max replicas per node limit reached"
	TooSmall        MisfitKind = "insufficient resources"
	NoVolume        MisfitKind = "cannot fulfill requested volume mounts"
)

// MisfitOf judges a node, which may be nil, for one more task. It counts all
// that any system may count, so where it finds nothing, the task surely fits.
func (x *Explainer) MisfitOf(n *spec.Node, t *spec.Task) Misfit {
	if !Available(n) {
		return Misfit{Kind: NotAvailable}
	}
	if unmet := UnmetConstraint(t.Spec, n); unmet != "" {
		return Misfit{Kind: WrongConstraint, Detail: unmet}
	}
	if !SupportsPlatform(t.Spec, n) {
		own := OrEmpty(n.Description).Platform
		return Misfit{Kind: WrongPlatform, Detail: own.OS + "/" + own.Arch}
	}
	if m := cmp.Or(x.lackOfPlugin(n, t), x.lackOfRoom(n, t), x.lackOfGeneric(n, t)); m != (Misfit{}) {
		return m
	}
	if lack := x.unservedMount(n, t.Spec.Mounts); lack != "" {
		return Misfit{Kind: NoVolume, Detail: lack}
	}
	return Misfit{}
}

func (x *Explainer) lackOfRoom(n *spec.Node, t *spec.Task) Misfit {
	ports, limit, wanted := NamedHostPorts(t), OrEmpty(t.Spec.Placement).MaxPerNode, t.Spec.Reservations
	if len(ports) == 0 && limit == 0 && !Reserves(t.Spec) {
		return Misfit{}
	}
	if x.loads[n.ID] == nil {
		x.loads[n.ID] = LoadOf(x.Store, n, TakesRoom)
	}
	l := x.loads[n.ID]
	switch taken := slices.IndexFunc(ports, func(p store.PortNumber) bool { return l.HostPorts[p] }); {
	case taken >= 0:
		return Misfit{Kind: HostPortInUse, Detail: ports[taken].String()}
	case limit > 0 && l.Copies[t.Service] >= limit:
		return Misfit{Kind: AtCap, Detail: fmt.Sprint(limit, " per node")}
	case Reserves(t.Spec) && wanted.NanoCPUs > l.Free.NanoCPUs:
		return Misfit{Kind: TooSmall, Detail: fmt.Sprintf("it reserves %g CPUs", float64(wanted.NanoCPUs)/1e9)}
	case Reserves(t.Spec) && wanted.Memory > l.Free.Memory:
		return Misfit{Kind: TooSmall, Detail: fmt.Sprintf("it reserves %.6g MiB of memory", float64(wanted.Memory)/(1<<20))}
	}
	return Misfit{}
}

// lackOfPlugin also counts the cluster's default log driver, and the driver of a
// network that is gone, whatever that was.
func (x *Explainer) lackOfPlugin(n *spec.Node, t *spec.Task) Misfit {
	if !x.Hello.Can(spec.Plugins) {
		return Misfit{}
	}
	needed := PluginsNeeded(x.Store, t)
	if t.LogDriver != "" {
		needed = append(needed, spec.Plugin{Type: spec.LogPlugin, Name: t.LogDriver})
	}
	if p, missing := MissingPlugin(n, needed); missing {
		return Misfit{Kind: NoPlugin, Detail: string(p.Type) + " plugin " + p.Name}
	}
	if x.Sees(evidence.Networks) && slices.ContainsFunc(t.Attachments, func(a spec.Attachment) bool { return x.Network(a.Network) == nil }) {
		return Misfit{Kind: NoPlugin, Detail: "perhaps that of a network that was removed"}
	}
	return Misfit{}
}

// lackOfGeneric takes each task to hold what it was given or what it reserves,
// whichever is more, and a reservation of 0 to need 1.
func (x *Explainer) lackOfGeneric(n *spec.Node, t *spec.Task) Misfit {
	for _, wanted := range t.Spec.Generic {
		free := AmountsOf(OrEmpty(n.Description).Generic).OfKind(wanted.Kind)
		for _, o := range x.TasksOn(n.ID) {
			if TakesRoom(o) && Reserves(o.Spec) {
				held := max(AmountsOf(o.Generic).OfKind(wanted.Kind), AmountsOf(o.Spec.Generic).OfKind(wanted.Kind))
				free = max(free-held, 0)
			}
		}
		if free < max(wanted.Count, 1) {
			return Misfit{Kind: TooSmall, Detail: "it reserves " + wanted.String()}
		}
	}
	return Misfit{}
}

// unservedMount says why a node cannot give a task one of its volumes.
func (x *Explainer) unservedMount(n *spec.Node, mounts []spec.Mount) string {
	if len(mounts) > 0 && !x.Sees(evidence.Volumes) {
		return "the volumes are unknown"
	}
	for i, m := range mounts {
		lack := "there is no volume " + m.Source
		for v := range x.Volumes.Values {
			if lack != "" && AnswersTo(v, m.Source) {
				lack = x.volumeLack(v, n, mounts, i)
			}
		}
		if lack != "" {
			return lack
		}
	}
	return ""
}

// volumeLack says why a volume may not serve the mount with an index. The
// task's other mounts count as users, since they may have been served first.
func (x *Explainer) volumeLack(v *spec.Volume, n *spec.Node, mounts []spec.Mount, index int) string {
	users := UsersOf(x.Store, v.ID, TakesRoom)
	for i, other := range mounts {
		if i != index && AnswersTo(v, other.Source) {
			users = append(users, VolumeUser{Node: n.ID, ReadOnly: other.ReadOnly})
		}
	}
	lack := OfferFlaw(v, n)
	if lack == "" {
		lack = AccessFlaw(v.Spec.Access, VolumeUser{Node: n.ID, ReadOnly: mounts[index].ReadOnly}, users)
	}
	for _, p := range v.Publications {
		switch {
		case lack != "":
		case p.Node == n.ID && p.State > spec.Published:
			lack = "is being withdrawn"
		case p.Node != n.ID && !v.Spec.Access.MultiNode():
			lack = "is still published on another node"
		}
	}
	if lack == "" {
		return ""
	}
	return "volume " + v.Spec.Name + " " + lack
}
