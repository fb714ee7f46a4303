package dryrun

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/audit"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// TaskCounts says what becomes of a service's tasks.
type TaskCounts struct {
	Started  int `json:"started,omitempty"`
	Replaced int `json:"replaced,omitempty"`
	// Moved tasks are replaced only in order to change their node.
	Moved   int `json:"moved,omitempty"`
	Stopped int `json:"stopped,omitempty"`
}

func (a account) services() (changes []Change) {
	for old := range a.before.Services() {
		if a.after.Service(old.ID) == nil {
			stopped := len(placed(a.before, old.ID))
			changes = append(changes, Change{
				Kind: spec.KindService, Name: old.Spec.Name, Action: Removed,
				Tasks: TaskCounts{Stopped: stopped}, Summary: sentence("removed", tasks(stopped, "stopped")),
			})
		}
	}
	for s := range a.after.Services() {
		if c := a.service(s); c.Summary != "" {
			changes = append(changes, c)
		}
	}
	return byName(changes)
}

func (a account) service(s *spec.Service) Change {
	c, old := Change{Kind: spec.KindService, Name: s.Spec.Name, Action: Updated}, a.before.Service(s.ID)
	switch {
	case old == nil && s.Spec.Mode.IsJob():
		c.Action, c.Summary = Created, "created; the job runs"
		return c
	case old == nil:
		c.Action, c.Tasks.Started = Created, len(placed(a.after, s.ID))
		c.Summary = sentence("created", cmp.Or(tasks(c.Tasks.Started, "started"), "no task starts"), ports(nil, s.Endpoint))
		return c
	}
	c.Fields = a.fields(subject{c.Kind, c.Name})
	if s.Spec.Mode.IsJob() {
		if c.Summary = changed(c.Fields); s.Iteration != old.Iteration {
			c.Summary = sentence("the job runs again", c.Summary)
		}
		return c
	}

	var route string
	c.Tasks, route = a.taskChanges(s.ID)
	why := changed(c.Fields)
	if why != "" && c.Tasks == (TaskCounts{}) {
		why += ", which replaces no task"
	}
	c.Summary = sentence(
		why, tasks(c.Tasks.Replaced, "replaced"), tasks(c.Tasks.Moved, "moved "+route),
		tasks(c.Tasks.Started, "started"), tasks(c.Tasks.Stopped, "stopped"), ports(old.Endpoint, s.Endpoint),
	)
	return c
}

// slot is a number or, in a global service, a node.
type slot struct {
	number uint64
	node   spec.NodeID
}

// placed has the tasks that run or are about to: in each slot the newest.
func placed(c model.Cluster, id spec.ServiceID) map[slot]*spec.Task {
	found := map[slot]*spec.Task{}
	for t := range c.TasksOf(id) {
		if t.Desired > spec.TaskComplete || t.State < spec.TaskAssigned || t.State > spec.TaskRunning {
			continue
		}
		if t.Slot == 0 {
			found[slot{node: t.Node}] = t
		} else {
			found[slot{number: t.Slot}] = t
		}
	}
	return found
}

// taskChanges also says between which nodes tasks have moved.
func (a account) taskChanges(id spec.ServiceID) (counts TaskCounts, route string) {
	before, after := placed(a.before, id), placed(a.after, id)
	from, to := map[string]bool{}, map[string]bool{}
	samePorts := a.before.Service(id).Spec.Endpoint.Equal(a.after.Service(id).Spec.Endpoint)
	for key, t := range after {
		switch old := before[key]; {
		case old == nil:
			counts.Started++
		case old.ID == t.ID:
		case old.Node != t.Node && samePorts && sameButForPlacement(*old.Spec, *t.Spec):
			counts.Moved++
			from[a.before.Name(nodeRef(old.Node))], to[a.after.Name(nodeRef(t.Node))] = true, true
		default:
			counts.Replaced++
		}
	}
	for key := range before {
		if after[key] == nil {
			counts.Stopped++
		}
	}
	some := func(names map[string]bool) string { return audit.Some(slices.Sorted(maps.Keys(names))) }
	return counts, "from " + some(from) + " to " + some(to)
}

func sameButForPlacement(a, b spec.TaskSpec) bool {
	a.Placement = b.Placement
	return a.Equal(&b)
}

func nodeRef(id spec.NodeID) spec.Ref { return spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)} }

func tasks(n int, what string) string {
	if n == 0 {
		return ""
	}
	return report.Count(n, "task") + " " + what
}

func ports(before, after *spec.Endpoint) string {
	published := func(e *spec.Endpoint) (numbers []string) {
		for _, p := range cmp.Or(e, &spec.Endpoint{}).Ports {
			if p.Published != 0 {
				numbers = append(numbers, fmt.Sprintf("%d/%s", p.Published, p.Protocol))
			}
		}
		return numbers
	}
	var parts []string
	onlyIn := func(one, other *spec.Endpoint, what string) {
		others := published(other)
		if only := slices.DeleteFunc(published(one), func(p string) bool { return slices.Contains(others, p) }); len(only) > 0 {
			parts = append(parts, what+audit.Some(only))
		}
	}
	onlyIn(after, before, "publishes ")
	onlyIn(before, after, "no longer publishes ")
	return strings.Join(parts, "; ")
}
