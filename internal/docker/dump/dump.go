// Package dump gets the state of a real swarm: from an engine, or from what
// people saved of one. It also saves a state without what is confidential.
package dump

import (
	"net/netip"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Dump is what is known of a swarm. Tasks with equal specs share their parts,
// so nothing behind a pointer may be modified.
type Dump struct {
	translate.Cluster
	Facts
	// Source says where it came from.
	Source string
	// Notes say what was passed over.
	Notes []string
}

// Facts is all but the objects.
type Facts struct {
	// Kinds are those that were listed, if only as empty. The rest are unknown.
	Kinds []spec.Kind
	// Unfiltered says that the lists are the API's own, and not a person's
	// choice of objects.
	Unfiltered bool `json:",omitempty"`
	// Standalone says that the tasks include those that stand for containers
	// outside any service, on attachable networks.
	Standalone bool `json:",omitempty"`
	// Redacted says that the specs have been through [Dump.Save].
	Redacted bool `json:",omitempty"`
	// Changed has the IDs of the objects that changed while they were read.
	Changed []string `json:",omitempty"`
	// Time is the latest that the swarm's own clocks showed.
	Time time.Time `json:",omitzero"`
	// Clock says that Time is when the swarm was read. Otherwise it is only the last write.
	Clock    bool      `json:",omitempty"`
	Engine   string    `json:",omitempty"`
	Settings *Settings `json:",omitempty"`
}

// Settings are those of the swarm as a whole.
type Settings struct {
	Pools        []netip.Prefix `json:",omitempty"`
	SubnetBits   int            `json:",omitempty"`
	HistoryLimit int            `json:",omitempty"`
}

// Config is the settings as package spec has them. It is nil if they are
// unknown, or if it cannot say them: several pools, or a history without end.
func (f *Facts) Config() *spec.ClusterConfig {
	s := f.Settings
	if s == nil || len(s.Pools) > 1 || s.HistoryLimit < 0 {
		return nil
	}
	config := new(scenario.DefaultCluster)
	config.HistoryLimit = max(s.HistoryLimit, 1)
	if len(s.Pools) == 1 {
		config.Pool = s.Pools[0]
	}
	if s.SubnetBits != 0 {
		config.SubnetBits = s.SubnetBits
	}
	if !config.Pool.Addr().Is4() || config.SubnetBits < config.Pool.Bits() || config.SubnetBits > 32 {
		return nil
	}
	return config
}

// Command is the one that prints every object of a kind.
func Command(kind spec.Kind) string {
	switch kind {
	case spec.KindTask:
		return "docker inspect $(docker service ps -q $(docker service ls -q))"
	case spec.KindNetwork:
		// Only by name does Docker 29 count the addresses in use.
		return "docker network inspect $(docker network ls --format '{{.Name}}')"
	case spec.KindVolume:
		return "docker volume inspect $(docker volume ls --cluster -q)"
	}
	return "docker " + string(kind) + " inspect $(docker " + string(kind) + " ls -q)"
}
