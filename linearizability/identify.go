package linearizability

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// identify names the object of each operation, and lists the IDs that each lost
// create may have been given: those that no create returned, and that either
// were shown under its name or were used without ever being shown.
func identify(ops []*operation) map[*operation][]spec.ID {
	names, created := map[spec.Ref]string{}, map[spec.Ref]bool{}
	for _, op := range ops {
		if op.reply == nil {
			continue
		}
		for _, o := range op.reply.Objects {
			names[o.Ref()] = storedName(o)
			created[o.Ref()] = created[o.Ref()] || op.req.Op == spec.OpCreate
		}
	}
	strays := map[spec.Ref]bool{}
	for _, op := range ops {
		op.name = names[op.target()]
		for _, ref := range mentions(op) {
			if !created[ref] {
				strays[ref] = true
			}
		}
	}
	candidates := map[*operation][]spec.ID{}
	for _, op := range ops {
		if op.reply != nil || op.req.Op != spec.OpCreate {
			continue
		}
		for ref := range maps.Keys(strays) {
			if name, shown := names[ref]; ref.Kind == op.req.Kind && (!shown || name == requestedName(op.req)) {
				candidates[op] = append(candidates[op], ref.ID)
			}
		}
		slices.Sort(candidates[op])
	}
	return candidates
}

// mentions lists the objects whose existence an operation may depend on.
func mentions(op *operation) (refs []spec.Ref) {
	if op.reply != nil {
		if op.reply.Code == spec.NotFound {
			return nil
		}
		for _, o := range op.reply.Objects {
			refs = append(refs, o.Ref())
		}
	}
	if op.req.Object != "" {
		refs = append(refs, op.target())
	}
	if v := op.req.Volume; v != nil {
		for _, ref := range v.Secrets {
			refs = append(refs, spec.Ref{Kind: spec.KindSecret, ID: spec.ID(ref.Secret)})
		}
	}
	s := op.req.Service
	if s == nil {
		return refs
	}
	for _, ref := range slices.Concat(s.Task.Networks, s.LegacyNetworks) {
		refs = append(refs, spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(ref.Network)})
	}
	for _, ref := range s.Task.Secrets {
		refs = append(refs, spec.Ref{Kind: spec.KindSecret, ID: spec.ID(ref.Secret)})
	}
	for _, ref := range s.Task.Configs {
		refs = append(refs, spec.Ref{Kind: spec.KindConfig, ID: spec.ID(ref.Config)})
	}
	return append(refs, s.Task.Resources...)
}
