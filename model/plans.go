package model

import (
	"github.com/swarmspec/swarmspec/model/internal/plans"
	"github.com/swarmspec/swarmspec/spec"
)

// PortPlan says what a service's endpoint may list for a spec: the Fixed entries,
// which are copied as they are, and a [PortGroup] for each key among the Dynamic ones.
type PortPlan = plans.PortPlan

// PortGroup is the dynamic entries that share a Key. Keep of them must have a
// number from Held, and Free of them may have any that nobody has.
type PortGroup = plans.PortGroup

// PlanPorts takes the ports of a spec, and the endpoint's ports that got their
// numbers as dynamic entries. It says which numbers stay, and which are free choices.
func PlanPorts(want, held []spec.Port) PortPlan { return plans.PlanPorts(want, held) }

// AddressPlan says which of a service's VIPs to Keep and to Drop, and on which
// networks it has Need of one.
type AddressPlan = plans.AddressPlan

// PlanAddresses takes a spec, the ingress network if there is one, and the VIPs
// that the service holds.
func PlanAddresses(s *spec.ServiceSpec, ingress spec.NetworkID, held []spec.VIP) AddressPlan {
	return plans.PlanAddresses(s, ingress, held)
}

// Slot is a filled slot as scaling sees it: its Number, the Node of its one live
// task, and whether that is Running.
type Slot = plans.Slot

// SlotPlan says how a service may get from its filled slots to its replicas: which
// to Add, how many to Drop, and which victims are Balanced and Preferred.
type SlotPlan = plans.SlotPlan

// PlanSlots takes the number of replicas and the filled slots.
func PlanSlots(replicas uint64, filled []Slot) SlotPlan { return plans.PlanSlots(replicas, filled) }

// Holding is a set of assignments: what a node holds, or must. It is persistent,
// and the zero value is empty.
type Holding = plans.Holding

// Assignments is what a node must hold: its tasks from assigned on, the
// volumes published there, and the secrets and configs that these need, as far
// as they exist. A driver secret stands as it is stored, without a value.
func Assignments(c Cluster, node spec.NodeID) Holding { return plans.Assignments(storeOf(c), node) }

// Diff lists the fewest changes that turn one holding into another. A task's
// status and version are no difference: the node knows those best.
func Diff(from, to Holding) []spec.Assignment { return plans.Diff(from, to) }
