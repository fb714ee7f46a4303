package dryrun

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/internal/docker/audit"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Mishap is the sort of a [Trouble].
type Mishap string

// Values of [Mishap].
const (
	Waiting    Mishap = "waiting"
	RunsOut    Mishap = "runs-out"
	Unfinished Mishap = "unfinished"
	// Unmanaged is for a manager that has left its swarm, or lost its quorum.
	Unmanaged Mishap = "unmanaged"
)

// Trouble is something that would not go well.
type Trouble struct {
	Kind spec.Kind `json:"kind"`
	Name string    `json:"name"`
	What Mishap    `json:"what"`
	// Tasks names those of a service that would wait.
	Tasks   []string `json:"tasks,omitempty"`
	Summary string   `json:"summary"`
}

func (t Trouble) String() string { return fmt.Sprintf("%s %s: %s", t.Kind, t.Name, t.Summary) }

// troubles leaves out those that the swarm had already.
func troubles(before, after rest) []Trouble {
	all := []Trouble{}
	for _, some := range [][]Trouble{newWaits(before, after), unfinished(before, after), shortages(before, after)} {
		slices.SortStableFunc(some, func(a, b Trouble) int { return cmp.Compare(a.Name, b.Name) })
		all = append(all, some...)
	}
	return all
}

func newWaits(before, after rest) (list []Trouble) {
	waited := map[spec.Ref]bool{}
	for _, w := range model.Waiting(before.State) {
		waited[w.Object] = true
	}
	type group struct {
		service spec.ServiceID
		cause   string
	}
	var groups []group
	tasks := map[group][]string{}
	for _, w := range model.Waiting(after.State) {
		switch o, _ := after.Get(w.Object); {
		case waited[w.Object]:
		case o.Task == nil:
			list = append(list, Trouble{Kind: w.Object.Kind, Name: after.Name(w.Object), What: Waiting, Summary: "WAITS: " + w.Cause})
		default:
			g := group{o.Task.Service, w.Cause}
			if tasks[g] == nil {
				groups = append(groups, g)
			}
			tasks[g] = append(tasks[g], after.Name(w.Object))
		}
	}
	for _, g := range groups {
		names := tasks[g]
		list = append(list, Trouble{
			Kind: spec.KindService, Name: after.Name(spec.Ref{Kind: spec.KindService, ID: spec.ID(g.service)}), What: Waiting, Tasks: names,
			Summary: fmt.Sprintf("%s LEFT WAITING (%s): %s", report.Count(len(names), "task"), audit.Some(names), g.cause),
		})
	}
	return list
}

func unfinished(before, after rest) (list []Trouble) {
	for s := range after.Services() {
		old, summary := before.Service(s.ID), ""
		switch {
		case old != nil && s.Update == old.Update && s.Spec.Equal(&old.Spec):
		case s.Update == spec.Updating, s.Update == spec.RollbackStarted:
			summary = "its update does NOT FINISH"
		case s.Update == spec.UpdatePaused, s.Update == spec.RollbackPaused:
			summary = "its update is PAUSED"
		}
		if summary != "" {
			list = append(list, Trouble{Kind: spec.KindService, Name: s.Spec.Name, What: Unfinished, Summary: summary})
		}
	}
	return list
}

// shortages lists the networks that have lost room, and have under a tenth left.
func shortages(before, after rest) (list []Trouble) {
	old, rooms := model.Rooms(before.State), model.Rooms(after.State)
	for _, o := range after.List(spec.KindNetwork) {
		was, now := old[o.Network.ID], rooms[o.Network.ID]
		if now.Free*10 < now.All && (now.Free < was.Free || was.All == 0) {
			summary := fmt.Sprintf("RUNS OUT, with %d of %d addresses free", now.Free, now.All)
			list = append(list, Trouble{Kind: spec.KindNetwork, Name: o.Name(), What: RunsOut, Summary: summary})
		}
	}
	return list
}
