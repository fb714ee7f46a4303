package spec

// PluginType says what a plugin is a driver for.
type PluginType string

// Values of [PluginType].
const (
	VolumePlugin  PluginType = "volume"
	NetworkPlugin PluginType = "network"
	LogPlugin     PluginType = "log"
)

// Plugin is a driver that a node has. One that is called NAME:latest also
// answers to NAME. A node that lists no log plugin takes any log driver.
type Plugin struct {
	Type PluginType `json:"type"`
	Name string     `json:"name"`
}

func (p Plugin) String() string { return string(p.Type) + "=" + p.Name }

// Drivers that need no plugin.
const (
	LocalVolumeDriver = "local"
	NoLogDriver       = "none"
)

// BuiltinPlugins returns those that come with Docker on Linux.
func BuiltinPlugins() []Plugin {
	return []Plugin{
		{LogPlugin, "awslogs"}, {LogPlugin, "fluentd"}, {LogPlugin, "gcplogs"},
		{LogPlugin, "gelf"}, {LogPlugin, "journald"}, {LogPlugin, "json-file"},
		{LogPlugin, "local"}, {LogPlugin, "splunk"}, {LogPlugin, "syslog"},
		{NetworkPlugin, "bridge"}, {NetworkPlugin, "host"}, {NetworkPlugin, "ipvlan"},
		{NetworkPlugin, "macvlan"}, {NetworkPlugin, "null"}, {NetworkPlugin, "overlay"},
		{VolumePlugin, LocalVolumeDriver},
	}
}
