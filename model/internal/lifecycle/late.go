package lifecycle

import (
	"cmp"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// defaultReaction is how long after it is due a write may come, unless the
// system declares otherwise. SwarmKit's scheduler gathers work for up to a second,
// and a time may be off by half of one.
const defaultReaction = 2 * time.Second

// Debt is something that was owed when the cluster came to rest, as it is done
// or still left undone.
type Debt struct {
	Owed
	// Waited is how long the cluster has rested since.
	Waited time.Duration
	// Overdue says that this is longer than the deadline and the reaction together.
	Overdue bool
}

// Debts lists, at the first commit after a rest, what was owed for the objects
// that it writes. A duty that is never done is left to the rules on a cluster
// that has converged, so nothing has to be searched for while time passes.
func (f *Facts) Debts() (debts []Debt) {
	if !f.showsWrites() || f.Commit.Cause != nil || !f.Before.Resting() {
		return nil
	}
	l, seen := f.Before.Ledger(), map[spec.ServiceID]bool{}
	if f.Now == f.Rest.Began {
		// Nothing can be late yet, so the slot of the first write stands for all.
		return f.slotDebts(l, f.Writes[:min(len(f.Writes), 1)])
	}
	debts = f.slotDebts(l, f.Writes)
	owed := func(service spec.ServiceID) {
		s := l.Service(service)
		// The rest looks at every slot, which no update that keeps its pace should cost.
		if s != nil && !seen[service] && f.Now-f.Rest.Began > After(RolloutConfig(s).Delay, Slack) {
			debts = append(debts, f.debts(l.OfUpdate(s))...)
		}
		seen[service] = true
	}
	scaled := map[spec.ServiceID]bool{}
	for _, w := range f.Writes {
		s := l.Service(w.Task.Service)
		if s != nil && !scaled[s.ID] && w.Causes.Has(Missing|NodeSuits|Completion|Surplus) {
			debts, scaled[s.ID] = append(debts, f.debts(l.ofScaling(s))...), true
		}
		if w.Causes.Has(Update) {
			owed(w.Task.Service)
		}
	}
	for _, s := range f.Commit.Services {
		owed(s.Latest().ID)
	}
	return debts
}

func (f *Facts) slotDebts(l Ledger, writes []Write) (debts []Debt) {
	for _, w := range writes {
		for _, t := range l.TasksIn(w.Task.Service, store.SlotOf(w.Task)) {
			debts = append(debts, f.debts(l.ofTask(t))...)
		}
	}
	return debts
}

// UnstartedDebts lists, at a rest, the new tasks that are still to be told to run.
func (f *Facts) UnstartedDebts() (debts []Debt) {
	if f.waiting.Len() == 0 || !f.AtRest(&f.Shown) {
		return nil
	}
	k := f.Knowledge
	if !f.Resting() {
		k = new(*k)
		k.Rest.Began = f.Now
	}
	l := k.Ledger()
	for b := range f.waiting.Values {
		t, s := f.Task(b.Task.ID), f.Service(b.Task.Service)
		if s != nil && !Paused(s) && Working(t) && !f.Evicted(t) {
			debts = append(debts, f.debt(l.start(t), k.Rest.Began))
		}
	}
	return debts
}

func (f *Facts) debts(owed []Owed) (debts []Debt) {
	for _, o := range owed {
		if o.WaitsFor == nil {
			debts = append(debts, f.debt(o, f.Rest.Began))
		}
	}
	return debts
}

func (f *Facts) debt(o Owed, since time.Duration) Debt {
	allowed := After(max(0, o.Within), f.reaction())
	if o.Duty == ToStart && f.Hello.Defaults.Reaction == 0 {
		allowed = After(o.Within, Slack) // A timer needs no time to react.
	}
	return Debt{o, f.Now - since, f.Now-since > allowed}
}

func (f *Facts) reaction() time.Duration { return cmp.Or(f.Hello.Defaults.Reaction, defaultReaction) }
