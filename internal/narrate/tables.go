package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/swarmspec/swarmspec/spec"
)

const rowsPerTable = 40

// Tables shows the cluster as it is now, much as `docker network ls`, `node
// ls`, `service ls` and `service ps` would. A table with no rows has no lines.
func (n *Narrator) Tables() [][]string {
	var all [][]string
	add := func(kind spec.Kind, header string, row func(spec.Object) []string) {
		all = append(all, table(header, n.sorted(kind), row))
	}
	add(spec.KindNetwork, "NETWORK\tSUBNETS", func(o spec.Object) []string {
		return []string{n.name(o.Ref()), list(o.Network.Subnets, subnet)}
	})
	add(spec.KindNode, "NODE\tSTATE\tAVAILABILITY\tADDRESSES", func(o spec.Object) []string {
		return []string{n.name(o.Ref()), o.Node.State.String(), o.Node.Spec.Availability.String(), n.attachments(o.Node.Attachments)}
	})
	running := map[spec.ServiceID]int{}
	for _, o := range n.objects {
		if o.Task != nil && o.Task.State == spec.TaskRunning {
			running[o.Task.Service]++
		}
	}
	add(spec.KindService, "SERVICE\tREPLICAS\tPORTS\tVIPS\tUPDATE", func(o spec.Object) []string {
		s := o.Service
		return []string{n.name(o.Ref()), fmt.Sprintf("%d/%s", running[s.ID], replicas(s)), ports(orZero(s.Endpoint).Ports), n.vips(s), unlessZero(s.Update)}
	})
	add(spec.KindTask, "TASK\tID\tIMAGE\tNODE\tDESIRED\tSTATE\tADDRESSES", func(o spec.Object) []string {
		t := o.Task
		return []string{n.name(o.Ref()), shortID(t.ID), word(orZero(t.Spec).Image), word(string(t.Node)), t.Desired.String(), t.State.String(), n.attachments(t.Attachments)}
	})
	return all
}

// sorted puts objects in the order of their names, and tasks in that of their
// service and slot, the live one first.
func (n *Narrator) sorted(kind spec.Kind) []spec.Object {
	var objects []spec.Object
	for ref, o := range n.objects {
		if ref.Kind == kind {
			objects = append(objects, o)
		}
	}
	owner := func(o spec.Object) string {
		if o.Task != nil {
			return n.name(spec.Ref{Kind: spec.KindService, ID: spec.ID(o.Task.Service)})
		}
		return n.name(o.Ref())
	}
	slices.SortFunc(objects, func(a, b spec.Object) int {
		s, t := orZero(a.Task), orZero(b.Task)
		return cmp.Or(cmp.Compare(owner(a), owner(b)), cmp.Compare(s.Slot, t.Slot), cmp.Compare(s.Desired, t.Desired), byKindAndID(a.Ref(), b.Ref()))
	})
	return objects
}

func table(header string, objects []spec.Object, row func(spec.Object) []string) []string {
	if len(objects) == 0 {
		return nil
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, header)
	for _, o := range objects[:min(len(objects), rowsPerTable)] {
		fmt.Fprintln(w, strings.Join(row(o), "\t"))
	}
	_ = w.Flush() // A builder takes anything.
	var lines []string
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	if more := len(objects) - rowsPerTable; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}
