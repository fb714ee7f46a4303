package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func (g *Generator) createVolume() {
	name, ok := g.fresh(spec.KindVolume)
	if !ok {
		return
	}
	args := scenario.Args{scenario.Access.Is(pick(g, spec.MultiNodeWriter, spec.SingleNode, spec.MultiNodeReadOnly))}
	if g.has(mounts) {
		args = g.mountableVolume()
	}
	for _, key := range []string{"user", "password"}[:g.IntN(3)] {
		if secret, ok := g.usable(spec.KindSecret); ok {
			args = append(args, scenario.VolumeSecret.Is(scenario.File{Source: secret, Target: key}))
		}
	}
	if again, ok := args[len(args)-1].Again(); ok && g.sometimes(duplicates, 2) {
		args = append(args, again)
	}
	g.add(scenario.VolumeCreate, name, args...)
}

func (g *Generator) mountableVolume() scenario.Args {
	args := scenario.Args{
		scenario.Scope.Is(pick(g, scenario.MultiScope, scenario.SingleScope)),
		scenario.Sharing.Is(pick(g, spec.ShareAll, spec.ShareNone, spec.ShareOneWriter, spec.ShareAll, spec.ShareReadOnly)),
	}
	if !g.oneIn(3) {
		args = append(args, scenario.Group.Is(volumeGroup))
	}
	if g.oneIn(10) {
		args = append(args, scenario.Availability.Is(pick(g, spec.Pause, spec.Drain)))
	}
	for i := 0; i < 2 && g.sometimes(topologies, 2); i++ {
		args = append(args, scenario.Required.Is(g.topology()))
	}
	return args
}

const volumeGroup = "pool"

func (g *Generator) topology() scenario.Topology {
	place := scenario.Topology{"zone": pick(g, "a", "b")}
	if g.oneIn(3) {
		place["rack"] = pick(g, "1", "2")
	}
	return place
}

func (g *Generator) updateVolume() {
	name, ok := g.existing(spec.KindVolume)
	if !ok {
		return
	}
	availability := pick(g, spec.Drain, spec.Pause, spec.Drain)
	if v := g.view.Object(spec.KindVolume, name).Volume; v != nil && v.Spec.Availability != spec.Active && !g.oneIn(4) {
		availability = spec.Active
	}
	args := scenario.Args{scenario.Availability.Is(availability)}
	if g.has(clashes, invalid) && g.oneIn(3) {
		args = append(args, pick(g, scenario.Version.Is(g.wrongVersion()), scenario.Group.Is("other"),
			scenario.Sharing.Is(spec.ShareReadOnly), scenario.VolumeDriver.Is("other"), scenario.Required.Is(g.topology())))
	}
	g.add(scenario.VolumeUpdate, name, args...)
}

func (g *Generator) removeVolume() {
	name, ok := g.existing(spec.KindVolume)
	switch {
	case !ok:
	case g.has(mounts) && !g.oneIn(4):
		g.add(scenario.VolumeRemove, name, scenario.ForceVolume.Is(false))
	default:
		g.add(scenario.VolumeRemove, name)
	}
}

// addMounts may name a volume that does not exist yet.
func (g *Generator) addMounts(d *draft) {
	first := g.IntN(2)
	for _, target := range []string{"/a", "/b", "/a"}[first : first+pick(g, 1, 1, 2)] {
		source, ok := g.usable(spec.KindVolume)
		switch {
		case g.oneIn(3):
			source = spec.GroupPrefix + volumeGroup
		case !ok || g.oneIn(10):
			source = pick(g, namesOf[spec.KindVolume]...)
		}
		d.set(scenario.Mounted.Is(scenario.Mount{Source: source, Target: target, ReadOnly: g.oneIn(3)}))
	}
}

func (g *Generator) dropMount(d *draft) {
	if held := d.spec().Task.Mounts; len(held) > 0 {
		d.set(scenario.MountDrop.Is(scenario.Text(pick(g, held...).Target)))
	}
}

// moveVolume takes a volume to its next stage on some node.
func (g *Generator) moveVolume() {
	name, _ := g.existing(spec.KindVolume)
	node, ok := g.existing(spec.KindNode)
	volume := g.view.Object(spec.KindVolume, name).Volume
	switch {
	case !ok:
		return
	case volume == nil && name != "":
		g.add(scenario.VolumeRelease, name, scenario.Node.Is(scenario.Text(node)))
		return
	case volume == nil:
		g.createVolume()
		return
	}
	verb := pick(g, scenario.VolumePublish, scenario.VolumePublish, scenario.VolumeAttach)
	for _, p := range volume.Publications {
		if nameOf(g, spec.KindNode, p.Node) == node {
			next := []scenario.Verb{scenario.VolumePublish, scenario.VolumeUnpublish, scenario.VolumeRelease, scenario.VolumeDetach}
			verb = next[min(int(p.State), len(next)-1)]
		}
	}
	if g.oneIn(12) {
		verb = scenario.VolumeRelease
	}
	g.add(verb, name, scenario.Node.Is(scenario.Text(node)))
}
