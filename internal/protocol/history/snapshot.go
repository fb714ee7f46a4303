package history

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Changes are those that lead from the objects before to a snapshot, as if one
// commit had made them: the writes in the snapshot's order, and then the deletions.
//
// It goes by versions, which is enough to follow a cluster. The model compares
// whole objects, since it must also see a write that forgot to raise one.
func Changes(before map[spec.Ref]spec.Object, s *spec.Snapshot) (changes []spec.Change) {
	gone := maps.Clone(before)
	for _, o := range s.Objects {
		if old, seen := gone[o.Ref()]; !seen || old.Version() != o.Version() {
			changes = append(changes, spec.Change{Object: o})
		}
		delete(gone, o.Ref())
	}
	byKindAndID := func(a, b spec.Ref) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) }
	for _, ref := range slices.SortedFunc(maps.Keys(gone), byKindAndID) {
		changes = append(changes, spec.Change{Object: gone[ref], Deleted: true})
	}
	return changes
}

// ByRef is objects in the form that [Changes] takes.
func ByRef(objects iter.Seq[spec.Object]) map[spec.Ref]spec.Object {
	byRef := map[spec.Ref]spec.Object{}
	for o := range objects {
		byRef[o.Ref()] = o
	}
	return byRef
}
