package dump

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/volume"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// collector makes one dump of many streams, in which an object may come twice.
type collector struct {
	Dump
	kept    map[spec.Ref]kept
	sharing json.Options
	swarmID string
	// savedIn names the stream of a saved state, once that has been read to its end.
	savedIn string
	bytes   int64
	count   int
}

// kept is where in its list an object is, and at what version.
type kept struct {
	index   int
	version uint64
}

func newCollector() *collector {
	return &collector{
		kept:    map[spec.Ref]kept{},
		sharing: json.JoinOptions(lenient, json.WithUnmarshalers(json.JoinUnmarshalers(times, shared[swarm.TaskSpec](), shared[swarm.Network]()))),
	}
}

func (c *collector) listed(kind spec.Kind) bool { return slices.Contains(c.Kinds, kind) }

func (c *collector) list(kinds ...spec.Kind) {
	for _, kind := range kinds {
		if !c.listed(kind) {
			c.Kinds = append(c.Kinds, kind)
		}
	}
}

func (c *collector) sawTime(t time.Time) {
	if t.After(c.Time) {
		c.Time = t
	}
}

// keep adds an object to its list. Of two versions it keeps the later.
func keep[T any](c *collector, list *[]T, object T, kind spec.Kind, id string, meta swarm.Meta) {
	c.list(kind)
	c.sawTime(meta.UpdatedAt)
	ref, version := spec.Ref{Kind: kind, ID: spec.ID(id)}, meta.Version.Index
	old, again := c.kept[ref]
	if !again {
		c.kept[ref] = kept{len(*list), version}
		*list = append(*list, object)
		return
	}
	if version != old.version {
		c.Changed = append(c.Changed, id)
	}
	if version > old.version {
		c.kept[ref] = kept{old.index, version}
		(*list)[old.index] = object
	}
}

func (c *collector) addService(s translate.Service) error {
	keep(c, &c.Services, s, spec.KindService, s.ID, s.Meta)
	return nil
}

func (c *collector) addNode(n swarm.Node) error {
	keep(c, &c.Nodes, n, spec.KindNode, n.ID, n.Meta)
	return nil
}

func (c *collector) addSecret(s swarm.Secret) error {
	keep(c, &c.Secrets, s, spec.KindSecret, s.ID, s.Meta)
	return nil
}

func (c *collector) addConfig(config swarm.Config) error {
	keep(c, &c.Configs, config, spec.KindConfig, config.ID, config.Meta)
	return nil
}

func (c *collector) addVolume(v volume.Volume) error {
	if v.ClusterVolume != nil {
		keep(c, &c.Volumes, v, spec.KindVolume, v.ClusterVolume.ID, v.ClusterVolume.Meta)
	}
	return nil
}

func (c *collector) addVolumes(body struct{ Volumes []volume.Volume }) error {
	c.list(spec.KindVolume)
	for _, v := range body.Volumes {
		if err := c.addVolume(v); err != nil {
			return err
		}
	}
	return nil
}

// swarmNetwork is a network without its peers, whose addresses may be words.
type swarmNetwork struct {
	network.Network
	Peers      []struct{}                          `json:",omitempty"`
	Containers map[string]network.EndpointResource `json:",omitempty"`
	Status     *network.Status                     `json:",omitempty"`
}

// addNetwork keeps one that has no version. A list lacks its containers and
// the engine's count of addresses, so it may come again with them.
func (c *collector) addNetwork(n swarmNetwork) error {
	keep(c, &c.Networks, network.Inspect{Network: n.Network}, spec.KindNetwork, n.ID, swarm.Meta{UpdatedAt: n.Created})
	kept := &c.Networks[c.kept[spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(n.ID)}].index]
	kept.Status = cmp.Or(n.Status, kept.Status)
	if n.Containers != nil {
		kept.Containers = n.Containers
	}
	return nil
}

// info is the part of /info that is about the swarm.
type info struct {
	ServerVersion string
	SystemTime    time.Time
	Swarm         struct{ Cluster *swarm.ClusterInfo }
	// ClientInfo is added by `docker info`, which people paste beside a choice of objects.
	ClientInfo *struct{}
}

func (c *collector) addInfo(i info) error {
	c.Engine, c.Unfiltered = i.ServerVersion, c.Unfiltered || i.ClientInfo == nil
	c.sawTime(i.SystemTime)
	c.Clock = c.Clock || !i.SystemTime.IsZero()
	if i.Swarm.Cluster == nil {
		return nil
	}
	return c.addSettings(*i.Swarm.Cluster)
}

var errTwoSwarms = errors.New("the files are of more than one swarm; name those of one")

// addSettings also takes the output of /swarm, and has no field for its tokens.
func (c *collector) addSettings(cluster swarm.ClusterInfo) error {
	if c.swarmID = cmp.Or(c.swarmID, cluster.ID); c.swarmID != cluster.ID {
		return errTwoSwarms
	}
	c.Settings = &Settings{Pools: cluster.DefaultAddrPool, SubnetBits: int(cluster.SubnetSize), HistoryLimit: -1}
	if limit := cluster.Spec.Orchestration.TaskHistoryRetentionLimit; limit != nil {
		c.Settings.HistoryLimit = int(*limit)
	}
	return nil
}

func (c *collector) finish() (*Dump, error) {
	ingress := 0
	for _, n := range c.Networks {
		if n.Ingress && n.Driver != "" {
			ingress++
		}
	}
	leaders := 0
	for _, n := range c.Nodes {
		if n.ManagerStatus != nil && n.ManagerStatus.Leader {
			leaders++
		}
	}
	if ingress > 1 && leaders > 1 {
		return nil, fmt.Errorf("%s: %w", c.Source, errTwoSwarms)
	}
	slices.Sort(c.Kinds)
	return new(c.Dump), nil
}
