package run

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// moveVolume plays the volume controller, which takes a volume through its
// stages on a node in order. A step out of order is skipped: the dispatcher
// promises nothing to a controller that takes one.
func (r *Run) moveVolume(step scenario.Step) Outcome {
	node := r.names.nodeID(string(scenario.Node.Get(step.Args)))
	if step.Verb == scenario.VolumeRelease {
		id := r.names.resolve(spec.KindVolume, step.Name)
		return outcomeOf(r.call(spec.Request{Op: spec.OpUnpublished, Object: id, Node: node}))
	}
	volume := r.read(spec.KindVolume, step.Name).object.Volume
	if volume == nil {
		return Outcome{Skipped: "there is no such volume"}
	}
	publications := slices.Clone(volume.Publications)
	i := slices.IndexFunc(publications, func(p spec.Publication) bool { return p.Node == node })
	fresh := i < 0
	if fresh {
		i, publications = len(publications), append(publications, spec.Publication{Node: node})
	}
	switch p := &publications[i]; {
	case step.Verb == scenario.VolumeAttach && fresh:
	case step.Verb == scenario.VolumePublish && p.State == spec.PendingPublish:
		p.State, p.Context = spec.Published, map[string]string{"device": string(node) + ":" + step.Name}
	case step.Verb == scenario.VolumeUnpublish && p.State == spec.Published:
		p.State = spec.PendingNodeUnpublish
	case step.Verb == scenario.VolumeDetach && p.State == spec.PendingUnpublish:
		publications = slices.Delete(publications, i, i+1)
	case fresh:
		return Outcome{Skipped: "the volume is not on that node"}
	default:
		return Outcome{Skipped: "the volume is " + p.State.String() + " on that node"}
	}
	return outcomeOf(r.call(spec.Request{
		Op: spec.OpPublish, Object: spec.ID(volume.ID), Publications: publications,
		Info: &spec.VolumeInfo{PluginID: "plugin-" + step.Name, Context: map[string]string{"volume": step.Name}},
	}))
}
