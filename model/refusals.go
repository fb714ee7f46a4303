package model

import (
	"github.com/swarmspec/swarmspec/model/internal/refusals"
	"github.com/swarmspec/swarmspec/spec"
)

// Refusal is one reason to turn a control call down: its Rule, the Code that goes
// with it, and the Reason in words. An Optional one only permits a refusal. For
// programs it has a Kind, the Subject at fault, and the object With which it clashes.
type Refusal = refusals.Refusal

// RefusalKind is a kind of [Refusal]. SwarmKit looks for lower ones first.
type RefusalKind = refusals.Kind

// Values of [RefusalKind].
const (
	BadName          = refusals.BadName
	BadFileName      = refusals.BadFileName
	BadPayload       = refusals.BadPayload
	SmallReservation = refusals.SmallReservation
	NegativeRestart  = refusals.NegativeRestart
	BadConstraint    = refusals.BadConstraint
	SameFile         = refusals.SameFile
	BadImage         = refusals.BadImage
	JobWithUpdate    = refusals.JobWithUpdate
	BadUpdate        = refusals.BadUpdate
	DNSRRWithIngress = refusals.DNSRRWithIngress
	SamePort         = refusals.SamePort
	JoinsIngress     = refusals.JoinsIngress
	PortTaken        = refusals.PortTaken
	NoIngress        = refusals.NoIngress
	SecondIngress    = refusals.SecondIngress
	Missing          = refusals.Missing
	NameTaken        = refusals.NameTaken
	ModeChanged      = refusals.ModeChanged
	Renamed          = refusals.Renamed
	NoPrevious       = refusals.NoPrevious
	NeededByService  = refusals.NeededByService
	UsedBy           = refusals.UsedBy
	NodeIsUp         = refusals.NodeIsUp
	StillPublished   = refusals.StillPublished
	Stale            = refusals.Stale
)

// Refusals lists every reason to refuse a control call on a cluster. A call
// with none must be accepted.
func Refusals(hello spec.Hello, c Cluster, req *spec.Request) []Refusal {
	return refusals.Of(&hello, storeOf(c), req)
}
