package scheduler

import (
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// holdings counts what tasks hold of a node's generic resources.
type holdings struct{ counts store.Counts[unit] }

// unit is a resource with a name, or all the counted ones of a kind.
type unit struct{ kind, name string }

func unitOf(r spec.GenericResource) unit { return unit{r.Kind, r.Name} }

func amountOf(r spec.GenericResource) int {
	if r.Name != "" {
		return 1
	}
	return int(r.Count)
}

func (h *holdings) add(resources []spec.GenericResource, delta int) {
	for _, r := range resources {
		h.counts.Add(unitOf(r), delta*amountOf(r))
	}
}

// free is how much of something that a node offers is not held.
func (h *holdings) free(offer spec.GenericResource) int {
	return amountOf(offer) - h.counts[unitOf(offer)]
}

// claim picks what a task reserves from what a node offers, if enough is free.
func (h *holdings) claim(offered, reserved []spec.GenericResource) (given []spec.GenericResource, enough bool) {
	for _, wanted := range reserved {
		missing := int(wanted.Count)
		for _, offer := range offered {
			share := min(missing, h.free(offer))
			if offer.Kind != wanted.Kind || share <= 0 {
				continue
			}
			if offer.Name == "" {
				offer.Count = int64(share)
			}
			given, missing = append(given, offer), missing-share
		}
		if missing > 0 {
			return nil, false
		}
	}
	return given, true
}

// leaves reports whether a node still has, beside these holdings, the very
// resources that a task was given.
func (h *holdings) leaves(offered, given []spec.GenericResource) bool {
	for _, r := range given {
		free := 0
		for _, offer := range offered {
			if unitOf(offer) == unitOf(r) {
				free = h.free(offer)
			}
		}
		if free < amountOf(r) {
			return false
		}
	}
	return true
}
