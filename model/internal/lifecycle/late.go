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
// that it writes.
func (f *Facts) Debts() (debts []Debt) {
	if !f.showsWrites() || f.Commit.Cause != nil || !f.Before.Resting() || f.Now == f.Rest.Began {
		return nil
	}
	l := f.Before.Ledger()
	var whole []spec.ServiceID
	for _, w := range f.Writes {
		for _, t := range l.TasksIn(w.Task.Service, store.SlotOf(w.Task)) {
			debts = append(debts, f.debts(l.ofTask(t))...)
		}
		if w.Causes.Has(Missing | NodeSuits | Completion | Surplus | Update) {
			whole = Including(whole, w.Task.Service)
		}
	}
	for _, s := range f.Commit.Services {
		whole = Including(whole, s.Latest().ID)
	}
	for _, id := range whole {
		if s := l.Service(id); s != nil && !f.keepsPace(s) {
			debts = append(debts, f.debts(l.Of(spec.Object{Service: s}))...)
		}
	}
	return debts
}

// keepsPace spares an update that only waits out its delay a look at every slot.
func (f *Facts) keepsPace(s *spec.Service) bool {
	return InProgress(s) && f.Now-f.Rest.Began <= After(RolloutConfig(s).Delay, Slack)
}

// StandingDebts lists, when time has passed and nothing at all has happened, what
// is still owed for each service that has changed since the cluster converged.
func (f *Facts) StandingDebts() (byService [][]Debt) {
	// After a long time, the rules on a cluster that has converged say the same.
	const longTime = 5 * time.Minute
	waited := f.Now - f.Rest.Began
	if f.Barrier != spec.Settled || !f.Resting() || waited <= f.reaction() || waited > longTime {
		return nil
	}
	l := f.Ledger()
	for id := range f.recheck.services.All {
		s := f.Service(id)
		if s == nil || f.keepsPace(s) {
			continue
		}
		debts := f.debts(l.Of(spec.Object{Service: s}))
		for _, t := range f.TasksOf(id) {
			debts = append(debts, f.debts(l.ofTask(t))...)
		}
		byService = append(byService, debts)
	}
	return byService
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
