package scheduler

import (
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

var builtinPlugins = spec.BuiltinPlugins()

// hasPlugins reports whether a node has every driver that a demand names.
func (n *node) hasPlugins(d demand) bool {
	plugins := n.description().Plugins
	if len(plugins) == 0 {
		plugins = builtinPlugins
	}
	has := func(kind spec.PluginType, name string) bool {
		return slices.ContainsFunc(plugins, func(p spec.Plugin) bool {
			return p.Type == kind && (p.Name == name || strings.TrimSuffix(p.Name, ":latest") == name)
		})
	}
	for _, name := range d.task.VolumeDrivers {
		if name != spec.LocalVolumeDriver && !has(spec.VolumePlugin, name) {
			return false
		}
	}
	for name := range strings.FieldsSeq(d.networkDrivers) {
		if !has(spec.NetworkPlugin, name) {
			return false
		}
	}
	name := d.task.LogDriver
	return name == "" || name == spec.NoLogDriver || has(spec.LogPlugin, name) ||
		!slices.ContainsFunc(plugins, func(p spec.Plugin) bool { return p.Type == spec.LogPlugin })
}
