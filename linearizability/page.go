package linearizability

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// pageSize is how many operations a page shows before the one at fault.
const pageSize = 24

// page is a stretch of a history for porcupine to draw: the end of the longest
// legal order, and the operations that cannot come next.
type page struct {
	order       []stop
	misfits     []*operation
	annotations []porcupine.Annotation
}

// stop is an operation of a legal order, and the cluster after it.
type stop struct {
	op      *operation
	cluster model.Cluster
}

func (p *page) operations() []*operation {
	ops := slices.Clone(p.misfits)
	for _, s := range p.order {
		ops = append(ops, s.op)
	}
	return ops
}

// annotate shows a background commit, if it falls within the page.
func (p *page) annotate(at int64, commit *spec.Commit) {
	ops := p.operations()
	begun := func(op *operation) bool { return op.start <= at }
	open := func(op *operation) bool { return op.end >= at }
	if len(p.annotations) >= 4*pageSize || !slices.ContainsFunc(ops, begun) || !slices.ContainsFunc(ops, open) {
		return
	}
	var kept, deleted []spec.Object
	for _, change := range commit.Changes {
		if change.Deleted {
			deleted = append(deleted, change.Object)
		} else {
			kept = append(kept, change.Object)
		}
	}
	// Porcupine shows both fields as plain text.
	p.annotations = append(p.annotations, porcupine.Annotation{
		Tag:         "background",
		Start:       at,
		Description: fmt.Sprint("commit ", commit.Revision),
		Details:     fmt.Sprintf("writes %s; deletes %s", summarize(kept), summarize(deleted)),
	})
}

// write has porcupine retrace the order, since it draws only what it has searched.
// This model judges nothing. Its state is how many stops it has passed.
func (p *page) write(w io.Writer) error {
	m := porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, input, _ any) (bool, any) {
			passed := state.(int)
			return passed < len(p.order) && p.order[passed].op == input, passed + 1
		},
		DescribeOperation: func(input, _ any) string { return input.(*operation).String() },
		DescribeState:     func(state any) string { return describeCluster(p.order[state.(int)-1].cluster) },
	}
	_, info := porcupine.CheckOperationsVerbose(m, inLanes(asHistory(p.operations())), 0)
	info.AddAnnotations(p.annotations)
	return porcupine.Visualize(m, info, w)
}

// inLanes gives each operation the first lane that is free. A history does not
// say which client made a call.
func inLanes(history []porcupine.Operation) []porcupine.Operation {
	history = slices.SortedFunc(slices.Values(history), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i, op := range history {
		lane := slices.IndexFunc(busyUntil, func(end int64) bool { return end < op.Call })
		if lane < 0 {
			lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		history[i].ClientId, busyUntil[lane] = lane, op.Return
	}
	return history
}

// describeCluster is HTML, since porcupine puts a state in its page as it is.
func describeCluster(c model.Cluster) string {
	var lines []string
	for _, kind := range []spec.Kind{spec.KindService, spec.KindNetwork, spec.KindSecret, spec.KindConfig, spec.KindVolume} {
		if objects := c.List(kind); len(objects) > 0 {
			lines = append(lines, html.EscapeString(fmt.Sprintf("%ss: %s", kind, summarize(objects))))
		}
	}
	return cmp.Or(strings.Join(lines, "<br>"), "nothing")
}
