package model

import (
	"github.com/swarmspec/swarmspec/model/internal/probes"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// Wait is an object that cannot go on, and why.
type Wait struct {
	Object spec.Ref
	// Cause is a clause for people, such as "network small has 0 of 5 addresses free".
	Cause string
	// Kind and On say the same for programs. [Due] has the whole [Blocker].
	Kind BlockerKind
	On   spec.Ref
}

// Blocker is what something waits for. It has a Kind, the object On which it
// waits if there is one, the Misfits of the nodes if none takes it, and a Text.
type Blocker = waits.Blocker

// BlockerKind is a kind of [Blocker].
type BlockerKind = waits.Kind

// Values of [BlockerKind].
const (
	NoSubnet      = waits.NoSubnet
	NoNetwork     = waits.NoNetwork
	NetworkFull   = waits.NetworkFull
	NoAddress     = waits.NoAddress
	NoNodeAddress = waits.NoNodeAddress
	NoPort        = waits.NoPort
	ServiceWaits  = waits.ServiceWaits
	NoNode        = waits.NoNode
	RestartsSpent = waits.RestartsSpent
)

// Misfit is why so many Nodes cannot take a task: a Kind, and a Detail for people.
type Misfit = waits.Misfit

// MisfitKind is a kind of [Misfit].
type MisfitKind = waits.MisfitKind

// Values of [MisfitKind].
const (
	NotAvailable    = waits.NotAvailable
	WrongConstraint = waits.WrongConstraint
	WrongPlatform   = waits.WrongPlatform
	NoPlugin        = waits.NoPlugin
	HostPortInUse   = waits.HostPortInUse
	AtCap           = waits.AtCap
	TooSmall        = waits.TooSmall
	NoVolume        = waits.NoVolume
)

// Waiting is the part of [Due] that waits for a cause which the model can name.
func Waiting(s State) []Wait { return waitsAmong(Due(s)) }

// WaitingAmong is [Waiting] for these objects alone, in this order.
func WaitingAmong(s State, refs []spec.Ref) []Wait { return waitsAmong(DueFor(s, refs)) }

func waitsAmong(owed []Owed) (list []Wait) {
	for _, o := range owed {
		if o.WaitsFor != nil {
			list = append(list, Wait{o.Object, o.WaitsFor.Text, o.WaitsFor.Kind, o.WaitsFor.On})
		}
	}
	return list
}

// Room counts All the addresses that a network hands out unasked, those that are
// Free, and those that VIPs, Tasks and Nodes hold. If [NodeAttachments] are
// unknown, Nodes is as many as they can hold.
type Room = waits.Room

// Rooms counts the addresses of every network that has a subnet.
func Rooms(s State) map[spec.NetworkID]Room {
	x := waits.New(&knowledgeOf(s).Evidence)
	for n := range x.Networks.Values {
		x.RoomOn(n.ID)
	}
	return x.Rooms
}

// Probes lists services that together ask for what nobody owns. A leak leaves
// the store looking perfect, and shows only when one of them has to wait.
// Create them in order after a [spec.Probing] barrier, then converge.
//
// For each small network the last probes ask for one address more than there
// is, which draws out any that the system wrongly believes to be free.
func Probes(s State) []spec.ServiceSpec {
	return probes.List(&knowledgeOf(s).Evidence, knowledgeOf(s).probes, false)
}

// ThoroughProbes is [Probes] for a run that can afford some hundred services. It
// also fills networks of the default size, if any address on them was freed.
func ThoroughProbes(s State) []spec.ServiceSpec {
	return probes.List(&knowledgeOf(s).Evidence, knowledgeOf(s).probes, true)
}
