package model

import "github.com/swarmspec/swarmspec/spec"

// mood is the way in which a secret driver answers.
type mood uint8

const (
	withholds mood = iota
	shares
	copiesPerTask
)

// driver is all that a secret driver has answered. One that was never given an
// answer withholds.
type driver struct {
	mood mood
	// left is when it last stopped being in each mood.
	left [copiesPerTask + 1]tick
	// given has the digests of the values that may be passed on.
	given set[string]
}

// was says whether the driver has been in a mood at any time since a tick.
func (d driver) was(m mood, since tick) bool {
	return d.mood == m || d.left[m] >= since && d.left[m] > 0
}

func (j *judge) setDriver(answer *spec.DriverAnswer) {
	if answer == nil {
		return
	}
	d := j.streams.drivers.get(answer.Driver)
	d.left[d.mood] = j.tick
	switch size := sizeOf(answer.Value); {
	case answer.Fail || size == 0 || size >= spec.SecretSizeLimit:
		d.mood = withholds
	case answer.DoNotReuse:
		d.mood = copiesPerTask
	default:
		d.mood = shares
	}
	if d.mood != withholds {
		d.given = d.given.including(answer.Value.Digest)
	}
	j.streams.drivers = j.streams.drivers.with(answer.Driver, d)
}
