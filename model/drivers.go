package model

import (
	"math"

	"github.com/swarmspec/swarmspec/spec"
)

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

func moodOf(answer *spec.DriverAnswer) mood {
	switch size := sizeOf(answer.Value); {
	case answer.Fail || size == 0 || size >= spec.SecretSizeLimit:
		return withholds
	case answer.DoNotReuse:
		return copiesPerTask
	}
	return shares
}

// offerAnswer allows a new answer from its call on. The old one stays allowed
// until confirmAnswer, at the reply.
func (j *judge) offerAnswer(answer *spec.DriverAnswer) {
	if answer == nil {
		return
	}
	d := j.streams.drivers.get(answer.Driver)
	if d.left[moodOf(answer)] = math.MaxUint64; moodOf(answer) != withholds {
		d.given = d.given.including(answer.Value.Digest)
	}
	j.streams.drivers = j.streams.drivers.with(answer.Driver, d)
}

func (j *judge) confirmAnswer(answer *spec.DriverAnswer) {
	if answer == nil {
		return
	}
	d := j.streams.drivers.get(answer.Driver)
	d.left[d.mood], d.mood = j.tick, moodOf(answer)
	j.streams.drivers = j.streams.drivers.with(answer.Driver, d)
}
