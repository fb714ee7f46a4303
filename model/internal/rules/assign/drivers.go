package assign

import (
	"math"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// answerKind is the way in which a secret driver answers.
type answerKind uint8

const (
	withholds answerKind = iota
	shares
	copiesPerTask
)

func kindOf(answer *spec.DriverAnswer) answerKind {
	switch size := SizeOf(answer.Value); {
	case answer.Fail || size == 0 || size >= spec.SecretSizeLimit:
		return withholds
	case answer.DoNotReuse:
		return copiesPerTask
	}
	return shares
}

// driver is all that a secret driver has answered. One that was never given an
// answer withholds.
type driver struct {
	kind answerKind
	// until is when it last stopped answering in each way.
	until [copiesPerTask + 1]evidence.Tick
	// given has the digests of the values that may be passed on.
	// Those in forAll were given to every task alike.
	given, forAll tree.Set[string]
}

// answered says whether the driver has answered so at any time since a tick.
func (d driver) answered(k answerKind, since evidence.Tick) bool {
	return d.kind == k || d.until[k] >= since && d.until[k] > 0
}

type drivers struct {
	byName tree.Map[string, driver]
}

// noteCall allows a new answer from its call on.
func (ds *drivers) noteCall(f *facts) {
	answer := f.Call.Answer
	if f.Call.Op != spec.OpDriver || answer == nil {
		return
	}
	d := ds.byName.Get(answer.Driver)
	d.until[kindOf(answer)] = math.MaxUint64
	if kindOf(answer) != withholds {
		d.given = d.given.Including(answer.Value.Digest)
	}
	if !answer.PerTask || SizeOf(answer.Value) >= spec.SecretSizeLimit/2 {
		d.forAll = d.forAll.Including(answer.Value.Digest)
	}
	ds.byName = ds.byName.With(answer.Driver, d)
}

// noteAnswer ends the old answer, which was allowed until the reply.
func (ds *drivers) noteAnswer(f *facts) {
	c := f.Answer.Call
	if c.Op != spec.OpDriver || c.Answer == nil || f.Answer.AheadOfLog || !f.Answer.Accepted() {
		return
	}
	d := ds.byName.Get(c.Answer.Driver)
	d.until[d.kind], d.kind = f.Tick, kindOf(c.Answer)
	ds.byName = ds.byName.With(c.Answer.Driver, d)
}
