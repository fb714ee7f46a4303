package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/swarmspec/swarmspec/internal/docker/dial"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// oldestAPI is that of Docker 20.10, which brought jobs.
	oldestAPI = "1.41"
	// anySubnetAPI is that of Docker 29, where 0.0.0.0/26 asks for any /26.
	anySubnetAPI = "1.52"
	pingTimeout  = 10 * time.Second
)

// manager is an engine that can be reached, and its node.
type manager struct {
	*client.Client
	host, node, api string
}

// connect reaches each host by the address given, and by nothing else.
func (e *Engine) connect(ctx context.Context) error {
	for _, host := range e.opts.Hosts {
		c, err := dial.Client(host)
		if err != nil {
			return fmt.Errorf("--docker: %w", err)
		}
		m := manager{Client: c, host: host}
		err = m.ping(ctx)
		e.managers = append(e.managers, m)
		if err != nil {
			return err
		}
	}
	e.manager = e.managers[0]
	if versions.GreaterThanOrEqualTo(e.api, anySubnetAPI) {
		e.hello.Abilities = append(e.hello.Abilities, spec.AnySubnet)
	}
	return e.readClock(ctx)
}

func (m *manager) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	pong, err := m.Ping(ctx, client.PingOptions{})
	switch {
	case err != nil:
		return run.Unreachable(fmt.Sprintf("no engine answers at %s: %v", m.host, err))
	case pong.APIVersion == "":
		return run.Unreachable(fmt.Sprintf("what answers at %s names no version of the Engine API", m.host))
	case versions.LessThan(pong.APIVersion, oldestAPI):
		return fmt.Errorf("the engine at %s speaks API %s; %s (Docker 20.10) is the oldest that will do", m.host, pong.APIVersion, oldestAPI)
	}
	m.api = pong.APIVersion
	return nil
}

func (e *Engine) disconnect() (err error) {
	for _, m := range e.managers {
		err = errors.Join(err, m.Close())
	}
	return err
}

// meetSwarm fills in what the hello says of the swarm, which all hosts must manage.
func (e *Engine) meetSwarm(ctx context.Context) error {
	var first swarm.Info
	for i, m := range e.managers {
		got, err := m.Info(ctx, client.InfoOptions{})
		if err != nil {
			return err
		}
		info := got.Info.Swarm
		switch {
		case info.LocalNodeState != swarm.LocalNodeStateActive:
			return fmt.Errorf("the swarm of the engine at %s is %s", m.host, info.LocalNodeState)
		case !info.ControlAvailable || info.Cluster == nil:
			return fmt.Errorf("the engine at %s is a worker: name a manager of its swarm", m.host)
		case i == 0:
			first, e.hello.Name = info, "Docker Engine "+got.Info.ServerVersion
		case info.Cluster.ID != first.Cluster.ID || info.NodeID == first.NodeID:
			return fmt.Errorf("the engine at %s is not another manager of the swarm at %s", m.host, e.host)
		}
		e.managers[i].node = info.NodeID
	}
	if pools := first.Cluster.DefaultAddrPool; len(pools) > 1 {
		return fmt.Errorf("the swarm at %s has the address pools %v, and the model knows of one only", e.host, pools)
	}
	e.found.made = first.Cluster.Spec.Labels[ownerLabel]
	e.hello.Live = &spec.Live{Nodes: first.Nodes, Cluster: settingsOf(first.Cluster)}
	return nil
}

func settingsOf(c *swarm.ClusterInfo) spec.ClusterConfig {
	config := scenario.DefaultCluster
	if len(c.DefaultAddrPool) > 0 {
		config.Pool, config.SubnetBits = c.DefaultAddrPool[0], int(c.SubnetSize)
	}
	const unlimited = 1 << 30
	switch limit := c.Spec.Orchestration.TaskHistoryRetentionLimit; {
	case limit == nil:
	case *limit < 0:
		config.HistoryLimit = unlimited
	default:
		config.HistoryLimit = int(max(*limit, 1))
	}
	return config
}
