package run

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// volumeController plays the storage plugins and the loop that calls them. It
// takes a volume through its stages on a node when a step says so and, for a
// target that mounts volumes, whenever the cluster asks.
type volumeController struct {
	run *Run
	// changed are the volumes that may be asking for something.
	changed []spec.VolumeID
	// bySteps are the nodes that steps have put each volume on. Those stages are
	// left to steps.
	bySteps map[spec.VolumeID][]spec.NodeID
}

func (c *volumeController) notice(change spec.Change) {
	id := change.Volume.ID
	if change.Deleted {
		delete(c.bySteps, id)
	} else if c.run.hello.Covers(spec.AreaMounts) {
		c.changed = append(c.changed, id)
	}
}

func (c *volumeController) idle() bool { return len(c.changed) == 0 }

// work answers a settled cluster, and reports whether it wrote anything. A write
// replaces all of a volume's publications, so the cluster settles between two:
// else the second could undo what the first has led to.
func (c *volumeController) work() (wrote bool) {
	r := c.run

	due := slices.Compact(c.changed)
	c.changed = nil
	for _, id := range due {
		req, ok := c.answer(r.judge.State.Cluster().Volume(id))
		if !ok {
			continue
		}
		wrote = true
		if r.call(req).Code != spec.Accepted {
			c.changed = append(c.changed, id)
		}
		r.rest(0)
	}
	return wrote
}

// answer is the write that a volume asks for, if any.
func (c *volumeController) answer(v *spec.Volume) (req spec.Request, ok bool) {
	if v == nil {
		return req, false
	}
	if v.Removing && len(v.Publications) == 0 {
		return spec.Request{Op: spec.OpRemove, Kind: spec.KindVolume, Object: spec.ID(v.ID), Force: true}, true
	}
	ok = v.Info == nil
	var publications []spec.Publication
	for _, p := range v.Publications {
		switch {
		case slices.Contains(c.bySteps[v.ID], p.Node):
		case p.State == spec.PendingPublish:
			p, ok = published(v, p.Node), true
		case p.State == spec.PendingUnpublish:
			ok = true
			continue
		}
		publications = append(publications, p)
	}
	return publish(v, publications), ok
}

func published(v *spec.Volume, node spec.NodeID) spec.Publication {
	return spec.Publication{Node: node, State: spec.Published, Context: map[string]string{"device": string(node) + ":" + v.Spec.Name}}
}

// publish has the plugin make each volume just where it was asked to.
func publish(v *spec.Volume, publications []spec.Publication) spec.Request {
	name := v.Spec.Name
	return spec.Request{
		Op: spec.OpPublish, Object: spec.ID(v.ID), Publications: publications,
		Info: &spec.VolumeInfo{PluginID: "plugin-" + name, Context: map[string]string{"volume": name}, Topology: v.Spec.Topology},
	}
}

// take moves a volume one stage on. A step out of order is skipped: the
// dispatcher promises nothing to a controller that takes one.
func (c *volumeController) take(step scenario.Step) Outcome {
	r := c.run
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
		c.bySteps[volume.ID] = append(c.bySteps[volume.ID], node)
	case step.Verb == scenario.VolumePublish && p.State == spec.PendingPublish:
		*p = published(volume, node)
	case step.Verb == scenario.VolumeUnpublish && p.State == spec.Published:
		p.State = spec.PendingNodeUnpublish
	case step.Verb == scenario.VolumeDetach && p.State == spec.PendingUnpublish:
		publications = slices.Delete(publications, i, i+1)
		c.bySteps[volume.ID] = slices.DeleteFunc(c.bySteps[volume.ID], func(n spec.NodeID) bool { return n == node })
	case fresh:
		return Outcome{Skipped: "the volume is not on that node"}
	default:
		return Outcome{Skipped: "the volume is " + p.State.String() + " on that node"}
	}
	return outcomeOf(r.call(publish(volume, publications)))
}
