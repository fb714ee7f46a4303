package translate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// Generic resources and plugins: what nodes offer, and what tasks need.

func readGeneric(d swarm.GenericResource) spec.GenericResource {
	if named := d.NamedResourceSpec; named != nil {
		return spec.GenericResource{Kind: named.Kind, Name: named.Value}
	}
	counted := orZero(d.DiscreteResourceSpec)
	return spec.GenericResource{Kind: counted.Kind, Count: counted.Value}
}

func writeGeneric(r spec.GenericResource) swarm.GenericResource {
	if r.Name != "" {
		return swarm.GenericResource{NamedResourceSpec: &swarm.NamedGenericResource{Kind: r.Kind, Value: r.Name}}
	}
	return swarm.GenericResource{DiscreteResourceSpec: &swarm.DiscreteGenericResource{Kind: r.Kind, Value: r.Count}}
}

// readReserved gives one count for each kind. Docker also accepts a reservation
// by name, and then finds no node for it. So that becomes a kind that no node has.
func readReserved(list []swarm.GenericResource) (reserved []spec.GenericResource) {
	counts := map[string]int64{}
	for _, r := range each(list, readGeneric) {
		if r.Name != "" || r.Kind == "" {
			r = spec.GenericResource{Kind: fmt.Sprintf("%s named %s", r.Kind, r.Name), Count: 1}
		}
		counts[r.Kind] += min(max(r.Count, 0), math.MaxInt64-counts[r.Kind])
	}
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		reserved = append(reserved, spec.GenericResource{Kind: kind, Count: counts[kind]})
	}
	return reserved
}

var pluginTypes = map[spec.PluginType]string{
	spec.VolumePlugin: "Volume", spec.NetworkPlugin: "Network", spec.LogPlugin: "Log",
}

// readPlugins leaves out the types that decide nothing about a task's node.
func readPlugins(list []swarm.PluginDescription) (plugins []spec.Plugin) {
	for _, d := range list {
		if kind := spec.PluginType(strings.ToLower(d.Type)); pluginTypes[kind] != "" {
			plugins = append(plugins, spec.Plugin{Type: kind, Name: d.Name})
		}
	}
	if slices.Equal(plugins, spec.BuiltinPlugins()) {
		return nil
	}
	return plugins
}

func writePlugins(plugins []spec.Plugin) []swarm.PluginDescription {
	if len(plugins) == 0 {
		plugins = spec.BuiltinPlugins()
	}
	return each(plugins, func(p spec.Plugin) swarm.PluginDescription {
		return swarm.PluginDescription{Type: pluginTypes[p.Type], Name: p.Name}
	})
}

// readVolumeDrivers lists, sorted, those that need a plugin.
func readVolumeDrivers(mounts []mount.Mount) (drivers []string) {
	for _, m := range mounts {
		name := cmp.Or(orZero(orZero(m.VolumeOptions).DriverConfig).Name, spec.LocalVolumeDriver)
		if m.Type == mount.TypeVolume && name != spec.LocalVolumeDriver {
			drivers = append(drivers, name)
		}
	}
	slices.Sort(drivers)
	return drivers
}

// writeVolumeDrivers makes up an anonymous volume for each.
func writeVolumeDrivers(drivers []string) (mounts []mount.Mount) {
	for i, name := range drivers {
		mounts = append(mounts, mount.Mount{
			Type: mount.TypeVolume, Target: fmt.Sprint("/volumes-of-plugins/", i),
			VolumeOptions: &mount.VolumeOptions{DriverConfig: &mount.Driver{Name: name}},
		})
	}
	return mounts
}
