package allocator

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

func unallocated(t *store.Task) bool { return t.Live() && t.State == spec.TaskNew }

// attached reports whether a task holds its addresses. One that has ended only
// lists them.
func attached(t *store.Task) bool { return t.Unended() && len(t.Attachments) > 0 }

func (a *Allocator) observeTask(before, after *store.Task) {
	if unallocated(before) || unallocated(after) {
		a.reconsider(cmp.Or(after, before).Ref(), unallocated(after))
	}
	switch was, is := attached(before), attached(after); {
	case is && !was:
		a.holdAll(after.Attachments, true)
		a.holdForTask(after.Attachments, true)
	case was && !is:
		a.holdAll(before.Attachments, false)
		a.holdForTask(before.Attachments, false)
	}
	switch was, is := attached(before) && before.Node != "", attached(after) && after.Node != ""; {
	case is && !was:
		a.countOnNode(after, +1)
	case was && !is:
		a.countOnNode(before, -1)
	}
}

func (a *Allocator) allocateTask(tx *store.Tx, t *store.Task) obstacle {
	if !unallocated(t) {
		return none
	}
	s := tx.Service(t.Service)
	if t.Service == "" {
		s = &store.Service{} // A plain container has only the network of its own spec.
	}
	if s == nil || !allocated(s, tx.Ingress()) {
		return at(serviceUnallocated, t.Service)
	}
	attachments := wantedAttachments(tx, t, s)
	if blocked := a.address(tx, attachments); blocked != none {
		// The next spec may not lead to that network at all.
		a.waiting.enter(t.Ref(), at(serviceUnallocated, t.Service))
		return blocked
	}
	after := *t
	after.State, after.Attachments, after.Endpoint = spec.TaskPending, attachments, s.Endpoint
	after.NetworkDrivers = store.DriversOf(attachments, tx.Network)
	tx.Update(t, &after)
	return none
}

// wantedAttachments has only those addresses that the task requests.
func wantedAttachments(tx *store.Tx, t *store.Task, s *store.Service) []spec.Attachment {
	var attachments []spec.Attachment
	ingress := store.NeedsIngress(&s.Spec)
	for _, ref := range store.NetworksOf(t.Spec, &s.Spec) {
		if tx.Network(ref.Network) != nil {
			attachments = append(attachments, spec.Attachment{Network: ref.Network, Address: ref.Address, Aliases: ref.Aliases})
			ingress = ingress && ref.Network != tx.Ingress()
		}
	}
	if ingress {
		attachments = append(attachments, spec.Attachment{Network: tx.Ingress()})
	}
	return attachments
}

// address checks the requested addresses and fills in the others.
func (a *Allocator) address(tx *store.Tx, attachments []spec.Attachment) obstacle {
	// A task may join a network twice, so each address is set aside until all
	// are found.
	var aside []spec.Attachment
	defer func() {
		for _, x := range aside {
			a.addresses[x.Network].taken.Release(toNumber(x.Address))
		}
	}()
	for _, requested := range [...]bool{true, false} {
		for i := range attachments {
			x := &attachments[i]
			switch {
			case x.Address.IsValid() != requested:
				continue
			case !tx.Network(x.Network).Allocated():
				return at(networkUnallocated, x.Network)
			case requested:
				if !a.addresses[x.Network].available(x.Address) {
					return at(addressTaken, x.Network)
				}
			default:
				var ok bool
				if x.Address, ok = a.addresses[x.Network].pick(); !ok {
					if slices.ContainsFunc(aside, func(y spec.Attachment) bool { return y.Network == x.Network }) {
						return at(addressTaken, x.Network)
					}
					return at(networkFull, x.Network)
				}
			}
			a.addresses[x.Network].taken.Take(toNumber(x.Address))
			aside = append(aside, *x)
		}
	}
	return none
}
