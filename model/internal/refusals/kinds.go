package refusals

import "github.com/swarmspec/swarmspec/spec"

// Kind says for programs what a [Refusal] says in words. It is zero for a
// reason that no program has had to tell from the others.
type Kind uint8

// Values of [Kind], in the order in which SwarmKit looks for them. Each comment
// names the fields that go with it.
const (
	BadName     Kind = iota + 1 // Subject
	BadFileName                 // Subject
	BadPayload
	SmallReservation
	NegativeRestart
	BadConstraint // Subject
	SameFile      // Subject
	BadImage      // Subject
	JobWithUpdate
	BadUpdate
	DNSRRWithIngress
	SamePort
	JoinsIngress // With
	PortTaken    // With, Port
	NoIngress
	SecondIngress // With
	Missing       // With, Subject
	NameTaken     // With
	ModeChanged
	Renamed
	NoPrevious
	NeededByService // With
	UsedBy          // With
	NodeIsUp
	StillPublished
	Stale
)

func (r *Refusal) is(kind Kind) *Refusal {
	r.Kind = kind
	return r
}

func (r *Refusal) of(subject string) { r.Subject = subject }

func (r *Refusal) with(other spec.Ref) *Refusal {
	r.With = other
	return r
}
