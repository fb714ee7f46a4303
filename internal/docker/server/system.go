package server

import (
	"cmp"
	"io"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/system"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

// engineVersion is in the form that tools compare with Docker's own.
const engineVersion = "29.0.0-swarmspec"

func (c *call) ping() error {
	c.w.Header().Set("Swarm", "active/manager")
	if c.now.Left {
		c.w.Header().Set("Swarm", string(swarm.LocalNodeStateInactive))
	}
	c.w.Header().Set("Cache-Control", "no-cache, no-store, must-revalidate")
	c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(c.w, "OK")
	return nil
}

func (c *call) version() error {
	details := map[string]string{
		"ApiVersion": maxAPIVersion, "MinAPIVersion": minAPIVersion, "Os": "linux", "Arch": "amd64",
		"GoVersion": runtime.Version(), "Experimental": "false",
	}
	return reply(c, http.StatusOK, system.VersionResponse{
		Platform: system.PlatformInfo{Name: "swarmspec simulate, on " + cmp.Or(c.sim.Hello.Name, "a target")},
		Version:  engineVersion, APIVersion: maxAPIVersion, MinAPIVersion: minAPIVersion,
		Os: details["Os"], Arch: details["Arch"], GoVersion: details["GoVersion"],
		Components: []system.ComponentVersion{{Name: "Engine", Version: engineVersion, Details: details}},
	})
}

func (c *call) info() error {
	info := system.Info{
		ID: translate.LongID("engine"), ServerVersion: engineVersion, OperatingSystem: "swarmspec simulate",
		SystemTime: c.now.Now.Format(time.RFC3339Nano), IndexServerAddress: "https://index.docker.io/v1/",
		Warnings: []string{"WARNING: This swarm is simulated, and runs no containers."},
		Plugins:  system.PluginsInfo{Network: []string{translate.Overlay}},
		OSType:   "linux", Swarm: swarm.Info{LocalNodeState: swarm.LocalNodeStateInactive},
	}
	if c.now.Left {
		return reply(c, http.StatusOK, info)
	}
	info.Swarm = swarm.Info{LocalNodeState: swarm.LocalNodeStateActive, ControlAvailable: true}
	info.Swarm.Cluster = new(c.current().ClusterInfo)
	for _, node := range c.nodes() {
		info.Swarm.Nodes++
		status := node.ManagerStatus
		if status == nil {
			continue
		}
		info.Swarm.Managers++
		info.Swarm.RemoteManagers = append(info.Swarm.RemoteManagers, swarm.Peer{NodeID: node.ID, Addr: status.Addr})
		if machine := node.Description; node.ID == string(c.now.Managers.Self()) {
			info.Swarm.NodeID, info.Swarm.NodeAddr = node.ID, node.Status.Addr
			info.Name, info.OSType, info.Architecture = machine.Hostname, machine.Platform.OS, machine.Platform.Architecture
			info.NCPU, info.MemTotal = int(machine.Resources.NanoCPUs/1e9), machine.Resources.MemoryBytes
		}
	}
	if err := c.now.Unavailable(); err != nil {
		info.Swarm.Error, info.Swarm.Cluster = fromSimulator(err).Error(), &swarm.ClusterInfo{}
		info.Swarm.Nodes, info.Swarm.Managers = 0, 0
	}
	return reply(c, http.StatusOK, info)
}

// engineAPIs has the newest version of the API of each release before this one.
var engineAPIs = map[string]string{
	"20": "1.41", "23": "1.42", "24": "1.43", "25": "1.44", "26": "1.45", "27": "1.47", "28": "1.51",
}

// specVersion is the version by which a spec is read. In a copy that is at most
// its own engine's, which would drop what it does not know.
func (c *call) specVersion() string {
	self := c.now.Node(c.now.Managers.Self())
	if self == nil {
		return c.apiVersion()
	}
	release, _, _ := strings.Cut(c.tr.WriteNode(self).Description.Engine.EngineVersion, ".")
	if newest := engineAPIs[release]; newest != "" && !c.before(newest) {
		return newest
	}
	return c.apiVersion()
}
