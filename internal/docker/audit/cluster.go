package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// swarmKit is what any Docker engine offers.
var swarmKit = spec.Hello{
	Protocol: spec.ProtocolVersion, Name: "Docker", Areas: spec.Areas(),
	Abilities: []spec.Ability{
		spec.Log, spec.Clock, spec.SecretDrivers, spec.Volumes, spec.OpaqueSpecs,
		spec.GenericResources, spec.Plugins,
	},
}

// cluster is the swarm as the model sees it, and what Docker says beyond that.
type cluster struct {
	model.Cluster
	dump    *dump.Dump
	objects []spec.Object
	gaps    map[spec.Kind]string

	ignored  map[spec.ID]bool
	changed  map[spec.ID]bool
	updated  map[spec.ID]time.Time
	tasks    map[spec.TaskID]*swarm.Task
	services map[spec.ServiceID]*translate.Service
	networks map[spec.NetworkID]*network.Inspect
	// hostnames puts them for the IDs of nodes in the details of violations. It decides nothing.
	hostnames *strings.Replacer

	// The rest is set by judge.
	state        model.State
	violations   []violation
	unjudged     []model.Unjudged
	activity     map[spec.ServiceID]activity
	movingSlots  map[slotKey]bool
	nodesUpdated time.Time
	// roomMayComeFree says that something will soon change what a waiting task can have.
	roomMayComeFree bool
	// explained has the cause of each wait: the model's, or one that it cannot see.
	explained map[spec.Ref]string
	// spent has the last task of each slot that its restart policy has given up.
	spent map[spec.TaskID]bool
	// accused has the services that a finding is about.
	accused map[spec.ServiceID]bool
	// leftovers are the violations that do no harm.
	leftovers   []Problem
	hasLeftover map[spec.ID]bool
	// tight has the networks that are nearly full.
	tight map[spec.ID]bool
}

func newCluster(d *dump.Dump) *cluster {
	c := &cluster{
		dump: d, objects: withDefaults(d).Objects(new(translate.Translator)), gaps: d.Gaps(),
		changed: map[spec.ID]bool{}, updated: map[spec.ID]time.Time{}, explained: map[spec.Ref]string{},
		accused: map[spec.ServiceID]bool{}, ignored: map[spec.ID]bool{}, tight: map[spec.ID]bool{},
		hasLeftover: map[spec.ID]bool{}, spent: map[spec.TaskID]bool{},
		tasks:    map[spec.TaskID]*swarm.Task{},
		services: map[spec.ServiceID]*translate.Service{},
		networks: map[spec.NetworkID]*network.Inspect{},
	}
	for _, id := range d.Changed {
		c.changed[spec.ID(id)] = true
	}
	var hostnames []string
	for _, n := range d.Nodes {
		c.updated[spec.ID(n.ID)] = n.UpdatedAt
		hostnames = append(hostnames, "node "+n.ID, "node "+cmp.Or(n.Description.Hostname, n.ID))
	}
	c.hostnames = strings.NewReplacer(hostnames...)
	for i, n := range d.Networks {
		c.networks[spec.NetworkID(n.ID)], c.updated[spec.ID(n.ID)] = &d.Networks[i], n.Created
	}
	for i, s := range d.Services {
		c.services[spec.ServiceID(s.ID)], c.updated[spec.ID(s.ID)] = &d.Services[i], s.UpdatedAt
	}
	for i, t := range d.Tasks {
		c.tasks[spec.TaskID(t.ID)], c.updated[spec.ID(t.ID)] = &d.Tasks[i], t.UpdatedAt
	}
	// The order of the files must not show in the report.
	slices.SortFunc(c.objects, func(a, b spec.Object) int {
		return cmp.Or(cmp.Compare(a.Version(), b.Version()), cmp.Compare(a.Ref().ID, b.Ref().ID))
	})
	return c
}

// withDefaults fills in all specs as "docker service inspect" fills in a
// service's. Its tasks would otherwise look out of date.
func withDefaults(d *dump.Dump) *dump.Dump {
	filled := *d
	filled.Services, filled.Tasks = slices.Clone(d.Services), slices.Clone(d.Tasks)
	for i := range filled.Services {
		s := &filled.Services[i]
		s.Spec = translate.WithDefaults(s.Spec)
		if s.PreviousSpec != nil {
			s.PreviousSpec = new(translate.WithDefaults(*s.PreviousSpec))
		}
	}
	for i := range filled.Tasks {
		filled.Tasks[i].Spec = translate.TaskWithDefaults(filled.Tasks[i].Spec)
	}
	return &filled
}

func (c *cluster) knows(kinds ...spec.Kind) bool {
	return !slices.ContainsFunc(kinds, func(kind spec.Kind) bool { return c.gaps[kind] != "" })
}

func (c *cluster) object(ref spec.Ref) Object { return Object{ref, c.Name(ref)} }

func (c *cluster) taskAt(ref spec.Ref) *spec.Task {
	if ref.Kind != spec.KindTask {
		return nil
	}
	return c.Task(spec.TaskID(ref.ID))
}

// serviceAt is the ID of a service, or of a task's service.
func (c *cluster) serviceAt(ref spec.Ref) spec.ServiceID {
	if t := c.taskAt(ref); t != nil {
		return t.Service
	}
	if ref.Kind == spec.KindService {
		return spec.ServiceID(ref.ID)
	}
	return ""
}

func serviceRef(id spec.ServiceID) spec.Ref { return spec.Ref{Kind: spec.KindService, ID: spec.ID(id)} }
func networkRef(id spec.NetworkID) spec.Ref { return spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(id)} }
func nodeRef(id spec.NodeID) spec.Ref       { return spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)} }
func taskRef(id spec.TaskID) spec.Ref       { return spec.Ref{Kind: spec.KindTask, ID: spec.ID(id)} }

func ended(t *spec.Task) bool { return t.State > spec.TaskRunning }

// wanted reports whether a task is to run, or to go on running.
func wanted(t *spec.Task) bool { return t.Desired <= spec.TaskComplete && !ended(t) }
