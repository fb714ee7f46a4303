package scheduler

import (
	"cmp"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/queue"
)

// ranking orders the nodes for one demand. It is a tree with a level for each
// label that the tasks are spread over, and the nodes as leaves. The best node
// is found by always taking the branch with the fewest copies.
type ranking struct {
	demand
	root branch
	// shunsUntil is when the first node that it shuns is forgiven, or zero.
	shunsUntil time.Duration
}

type branch struct {
	queue.Place
	parent *branch
	// copies counts the service's tasks on all nodes below, open or not.
	copies int
	// open are the branches below that may have a node with room.
	open queue.Heap[*branch]

	// A leaf has a node. Any other branch has a label's value.
	node    *node
	suits   bool
	shunned bool
	value   string
	byValue map[string]*branch
}

func (b *branch) Before(other *branch) bool {
	switch {
	case b.shunned != other.shunned:
		return other.shunned
	case b.copies != other.copies:
		return b.copies < other.copies
	case b.node != nil:
		return b.node.Before(other.node)
	}
	return b.value < other.value
}

// rank takes the nodes' leaves from any earlier ranking.
func (s *Scheduler) rank(d demand) *ranking {
	r := &ranking{demand: d}
	for _, n := range s.ring {
		parent := &r.root
		for _, key := range placementOf(d.task).Spread {
			value, _ := constraint.Label(key, &n.stored.Node)
			parent = parent.child(value)
		}
		n.leaf = branch{parent: parent, node: n, suits: n.suits(d.task)}
		if until := s.failures.shunnedUntil(d.service, n); until > s.now {
			n.leaf.shunned, r.shunsUntil = true, min(until, cmp.Or(r.shunsUntil, until))
		}
		r.move(n)
	}
	return r
}

func (b *branch) child(value string) *branch {
	if b.byValue == nil {
		b.byValue = map[string]*branch{}
	}
	if b.byValue[value] == nil {
		b.byValue[value] = &branch{parent: b, value: value}
	}
	return b.byValue[value]
}

func (r *ranking) lapsed(now time.Duration) bool { return r.shunsUntil != 0 && r.shunsUntil <= now }

// serves reports whether there is a ranking, and it holds for a demand.
func (r *ranking) serves(d demand) bool {
	return r != nil && r.service == d.service && r.networkDrivers == d.networkDrivers &&
		r.task.Equal(d.task) && r.endpoint.Equal(d.endpoint)
}

// move follows a change in a node's tasks, if there is a ranking.
func (r *ranking) move(n *node) {
	if r != nil && n.stored != nil {
		n.leaf.update(n.copies[r.service]-n.leaf.copies, n.leaf.suits)
	}
}

// update adds to the copies of a leaf and of all above it, and opens or closes it.
func (b *branch) update(delta int, open bool) {
	for ; b.parent != nil; b = b.parent {
		b.copies += delta
		if open {
			b.parent.open.Put(b)
		} else {
			b.parent.open.Remove(b)
		}
		open = b.parent.open.Len() > 0
	}
}

// firstThat returns the best node that fits, or nil. One that does not fit stays
// closed until its tasks change, so full nodes are not looked at again and again.
func (r *ranking) firstThat(fits func(*node) bool) *node {
	for r.root.open.Len() > 0 {
		b := &r.root
		for b.node == nil {
			b = b.open.First()
		}
		if fits(b.node) {
			return b.node
		}
		b.update(0, false)
	}
	return nil
}
