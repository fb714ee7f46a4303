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

// Tables show a cluster much as `docker network ls`, `node ls`, `volume ls`,
// `service ls` and `service ps` would, but only the rows that have changed.
type Tables struct {
	narrator *Narrator
	// written has each object that was written since the last look, as it was
	// last seen, and the service of each such task.
	written map[spec.Ref]spec.Object
	// shown has the row of each object as of the last look.
	shown  map[spec.Ref]string
	counts map[spec.ServiceID]taskCounts
}

type taskCounts struct {
	running int
	// completed counts by the run of a job.
	completed map[uint64]int
}

// Tables starts to keep tables. Call it before the first event.
func (n *Narrator) Tables() *Tables {
	n.tables = &Tables{
		narrator: n, written: map[spec.Ref]spec.Object{},
		shown: map[spec.Ref]string{}, counts: map[spec.ServiceID]taskCounts{},
	}
	return n.tables
}

// note takes one write. Before is empty for a new object, after for a deleted one.
func (t *Tables) note(before, after spec.Object) {
	object := cmp.Or(after, before)
	if object == (spec.Object{}) {
		return
	}
	t.written[object.Ref()] = object
	if object.Task == nil {
		return
	}
	was, is := orZero(before.Task), orZero(after.Task)
	counts := t.counts[object.Task.Service]
	if was.State == spec.TaskRunning {
		counts.running--
	}
	if is.State == spec.TaskRunning {
		counts.running++
	}
	// A completion still counts once its task is deleted.
	if is.State == spec.TaskComplete && was.State != spec.TaskComplete {
		if counts.completed == nil {
			counts.completed = map[uint64]int{}
		}
		counts.completed[is.Iteration]++
	}
	t.counts[object.Task.Service] = counts
	if service, ok := t.narrator.objects[serviceRef(object.Task.Service)]; ok {
		t.written[service.Ref()] = service
	}
}

var headers = []struct {
	kind    spec.Kind
	columns string
}{
	{spec.KindNetwork, "NETWORK\tSUBNETS"},
	{spec.KindNode, "NODE\tSTATE\tAVAILABILITY\tADDRESSES\tROLE\tLABELS"},
	{spec.KindVolume, "VOLUME\tGROUP\tAVAILABILITY\tPUBLICATIONS"},
	{spec.KindService, "SERVICE\tREPLICAS\tPORTS\tVIPS\tUPDATE"},
	{spec.KindTask, "TASK\tID\tIMAGE\tNODE\tDESIRED\tSTATE\tADDRESSES\tVOLUMES\tRESOURCES"},
}

// Changes returns the rows that differ from the last look, under their headers,
// and all objects that were written since, in the order of the rows.
func (t *Tables) Changes() (lines []string, written []spec.Ref) {
	byKind := map[spec.Kind][]spec.Object{}
	for _, object := range t.written {
		kind := object.Ref().Kind
		byKind[kind] = append(byKind[kind], object)
	}
	t.written = map[spec.Ref]spec.Object{}
	for _, header := range headers {
		var rows []string
		for _, object := range t.narrator.inOrder(byKind[header.kind]) {
			written = append(written, object.Ref())
			if row, changed := t.look(object); changed {
				rows = append(rows, row)
			}
		}
		lines = append(lines, table(header.columns, rows)...)
	}
	return lines, written
}

// List has the next look show the rows of a kind, changed or not. Those are what a
// filtered list among the events returned, or else all, or all tasks of a named service.
func (t *Tables) List(kind spec.Kind, service string, events []spec.Event) {
	returned, filtered := filteredList(events)
	for ref, o := range t.narrator.objects {
		ofService := service == "" || t.narrator.name(serviceRef(orZero(o.Task).Service)) == service
		if returned[ref] || !filtered && ref.Kind == kind && ofService {
			t.written[ref] = o
			delete(t.shown, ref)
		}
	}
}

func filteredList(events []spec.Event) (returned map[spec.Ref]bool, found bool) {
	var call spec.RequestID
	returned = map[spec.Ref]bool{}
	for _, e := range events {
		if e.Call != nil && e.Call.Filter != nil {
			call, found = e.Call.ID, true
		} else if found && e.Reply != nil && e.Reply.ID == call {
			for _, o := range e.Reply.Objects {
				returned[o.Ref()] = true
			}
		}
	}
	return returned, found
}

func (t *Tables) look(o spec.Object) (row string, changed bool) {
	ref := o.Ref()
	was, known := t.shown[ref]
	if _, exists := t.narrator.objects[ref]; !exists {
		delete(t.shown, ref)
		cells := []string{t.narrator.name(ref), "(removed)"}
		if o.Task != nil {
			cells = slices.Insert(cells, 1, shortID(o.Task.ID))
		}
		return strings.Join(cells, "\t"), known
	}
	t.shown[ref] = strings.Join(append([]string{t.narrator.name(ref)}, t.cells(o)...), "\t")
	return t.shown[ref], t.shown[ref] != was
}

func (t *Tables) cells(o spec.Object) []string {
	n := t.narrator
	switch {
	case o.Network != nil:
		return []string{list(o.Network.Subnets, subnet)}
	case o.Node != nil:
		node := o.Node
		return []string{
			node.State.String(), node.Spec.Availability.String(), n.attachments(node.Attachments),
			unlessZero(node.Spec.Role), pairs(node.Spec.Labels),
		}
	case o.Volume != nil:
		return []string{word(o.Volume.Spec.Group), availability(o.Volume), publications(o.Volume)}
	case o.Service != nil:
		s := o.Service
		return []string{t.progress(s), ports(orZero(s.Endpoint).Ports), n.vips(s), unlessZero(s.Update)}
	}
	task := o.Task
	return []string{
		shortID(task.ID), word(orZero(task.Spec).Image), n.node(task.Node),
		task.Desired.String(), task.State.String(), n.attachments(task.Attachments), n.volumes(task),
		list(task.Generic, func(r spec.GenericResource) string { return word(r.String()) }),
	}
}

// progress is the column REPLICAS of `docker service ls`.
func (t *Tables) progress(s *spec.Service) string {
	counts := t.counts[s.ID]
	completed := counts.completed[s.Iteration]
	switch s.Spec.Mode {
	case spec.ReplicatedJob:
		return fmt.Sprintf("%d/%d (%d/%d completed)", counts.running, s.Spec.MaxConcurrent, completed, s.Spec.Completions)
	case spec.GlobalJob:
		return fmt.Sprintf("%d/global (%d completed)", counts.running, completed)
	}
	return fmt.Sprintf("%d/%s", counts.running, replicas(s))
}

// inOrder sorts objects by their names, and tasks by their service and slot, the
// live one first.
func (n *Narrator) inOrder(objects []spec.Object) []spec.Object {
	type keyed struct {
		spec.Object
		owner   string
		slot    uint64
		desired spec.TaskState
	}
	keys := make([]keyed, len(objects))
	for i, o := range objects {
		if t := o.Task; t != nil {
			keys[i] = keyed{o, n.name(serviceRef(t.Service)), t.Slot, t.Desired}
		} else {
			keys[i] = keyed{Object: o, owner: n.name(o.Ref())}
		}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		return cmp.Or(cmp.Compare(a.owner, b.owner), cmp.Compare(a.slot, b.slot), cmp.Compare(a.desired, b.desired), cmp.Compare(a.Ref().ID, b.Ref().ID))
	})
	for i := range keys {
		objects[i] = keys[i].Object
	}
	return objects
}

// table lines up rows under their header, less the optional columns that are
// empty in every row. With no rows it has no lines.
func table(header string, rows []string) (lines []string) {
	if len(rows) == 0 {
		return nil
	}
	first := rows[:min(len(rows), rowsPerTable)]
	columns := 0
	for _, row := range first {
		columns = max(columns, strings.Count(strings.TrimRight(row, "\t"), "\t")+1)
	}
	names := strings.Split(header, "\t")
	for len(names) > columns && slices.Contains(optionalColumns, names[len(names)-1]) {
		names = names[:len(names)-1]
	}
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, strings.Join(names, "\t"))
	for _, row := range first {
		// A short row would end the columns that it lacks.
		fmt.Fprintln(w, row+strings.Repeat("\t", max(0, len(names)-1-strings.Count(row, "\t"))))
	}
	_ = w.Flush() // A builder takes anything.
	for line := range strings.Lines(b.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	if more := len(rows) - len(first); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// optionalColumns are of no interest in most scenarios.
var optionalColumns = []string{"ROLE", "LABELS", "VOLUMES", "RESOURCES"}
