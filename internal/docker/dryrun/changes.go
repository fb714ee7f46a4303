package dryrun

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// rest is a copy that has done all that it can.
type rest struct {
	*simulator.Snapshot
	specs specs
}

func bringToRest(sim *simulator.Simulator, api http.Handler) (rest, error) {
	if err := sim.Do("converge"); err != nil {
		return rest{}, err
	}
	now := sim.Snapshot()
	specs, err := readSpecs(api)
	return rest{now, specs}, err
}

// Action is what becomes of an object.
type Action string

// Values of [Action].
const (
	Created Action = "created"
	Removed Action = "removed"
	Updated Action = "updated"
)

// Change is what would become of one object.
type Change struct {
	Kind   spec.Kind `json:"kind"`
	Name   string    `json:"name"`
	Action Action    `json:"action"`
	// Fields names those of Docker's spec that change.
	Fields []string   `json:"fields,omitempty"`
	Tasks  TaskCounts `json:"tasks,omitzero"`
	// Summary says all of it in words.
	Summary string `json:"summary"`
}

func (c Change) String() string { return fmt.Sprintf("%s %s: %s", c.Kind, c.Name, c.Summary) }

// account compares two states of a swarm at rest.
type account struct {
	before, after model.Cluster
	// Either of these may be nil, and then no fields are named.
	oldSpecs, newSpecs specs
}

func compare(before, after rest) account {
	return account{before.Cluster, after.Cluster, before.specs, after.specs}
}

func (a account) changes() []Change {
	changes := append([]Change{}, a.services()...)
	for _, kind := range []spec.Kind{spec.KindNode, spec.KindNetwork, spec.KindSecret, spec.KindConfig, spec.KindVolume} {
		changes = append(changes, a.others(kind)...)
	}
	settings := subject{kindSwarm, "settings"}
	if fields := a.fields(settings); len(fields) > 0 {
		changes = append(changes, Change{Kind: settings.kind, Name: settings.name, Action: Updated, Fields: fields, Summary: changed(fields)})
	}
	return changes
}

func (a account) fields(of subject) []string {
	if a.oldSpecs[of] == nil || a.newSpecs[of] == nil {
		return nil
	}
	return differences(a.oldSpecs[of], a.newSpecs[of])
}

func changed(fields []string) string {
	if len(fields) == 0 {
		return ""
	}
	return strings.Join(fields, ", ") + " changed"
}

func sentence(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// byName puts the removal of an object before the creation of its namesake.
func byName(changes []Change) []Change {
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Name, b.Name) })
	return changes
}

func (a account) others(kind spec.Kind) (changes []Change) {
	add := func(o spec.Object, action Action, fields []string, summary string) {
		if summary != "" {
			changes = append(changes, Change{Kind: kind, Name: simulator.NameOf(o), Action: action, Fields: fields, Summary: summary})
		}
	}
	for _, old := range a.before.List(kind) {
		if _, kept := a.after.Get(old.Ref()); !kept {
			add(old, Removed, nil, string(Removed))
		}
	}
	for _, o := range a.after.List(kind) {
		switch old, existed := a.before.Get(o.Ref()); {
		case !existed:
			add(o, Created, nil, string(Created))
		case o.Node != nil:
			fields := a.fields(subject{kind, string(o.Node.ID)})
			add(o, Updated, fields, nodeChange(old.Node, o.Node, fields))
		case o.Volume != nil && o.Volume.Spec.Availability != old.Volume.Spec.Availability:
			add(o, Updated, []string{"Availability"}, "availability "+o.Volume.Spec.Availability.String())
		default:
			fields := a.fields(subject{kind, o.Name()})
			add(o, Updated, fields, changed(fields))
		}
	}
	return byName(changes)
}

func nodeChange(old, n *spec.Node, fields []string) string {
	var parts []string
	if n.State != old.State {
		parts = append(parts, n.State.String())
	}
	if n.Spec.Availability != old.Spec.Availability {
		parts = append(parts, "availability "+n.Spec.Availability.String())
	}
	if n.Spec.Role != old.Spec.Role {
		parts = append(parts, "role "+n.Spec.Role.String())
	}
	rest := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return field == "Availability" || field == "Role" })
	return sentence(append(parts, changed(rest))...)
}
