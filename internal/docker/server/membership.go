package server

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

var errInSwarm = unavailable(`This node is already part of a swarm. ` +
	`Use "docker swarm leave" to leave this swarm and join another one.`)

func (c *call) joinSwarm() error {
	if !c.now.Left {
		return errInSwarm
	}
	return notSupported("joining another swarm", "make a new one with docker swarm init")
}

func (c *call) initSwarm() error {
	d, err := decode[swarm.InitRequest](c)
	switch {
	case err != nil:
	case !c.now.Left && d.ForceNewCluster:
		err = c.sim.ForceNewCluster()
	case !c.now.Left:
		err = errInSwarm
	default:
		err = c.newSwarm(d)
	}
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, c.sim.Snapshot().Managers.Self())
}

func firstNode(d swarm.InitRequest) swarm.NodeSpec {
	return swarm.NodeSpec{Role: swarm.NodeRoleManager, Availability: d.Availability}
}

func checkInit(d swarm.InitRequest) error {
	const longestMask, firstPort, lastPort = 29, 1024, 49151
	switch {
	case d.ListenAddr == "":
		return badRequest(`invalid ListenAddr "": invalid empty address`)
	case d.SubnetSize > longestMask:
		return fmt.Errorf("subnet size is out of range: %d", d.SubnetSize)
	case d.DataPathPort < firstPort || d.DataPathPort > lastPort:
		return translate.Errorf(http.StatusInternalServerError,
			"Datapath port number is not in valid range (%d-%d) : %d", firstPort, lastPort, d.DataPathPort)
	case d.Availability != "" && translate.CheckNodeSpec(firstNode(d)) != nil:
		return fmt.Errorf("invalid Availability: %q", d.Availability)
	}
	for _, pool := range d.DefaultAddrPool {
		switch {
		case !pool.Addr().Is4() || d.SubnetSize < 8:
			return notSupported(fmt.Sprintf("the pool %s in subnets of /%d", pool, d.SubnetSize), "it takes IPv4, from /8 on")
		case int(d.SubnetSize) < pool.Bits():
			return fmt.Errorf("invalid CIDR: %q. Subnet size is too small for pool: %d", pool, d.SubnetSize)
		}
	}
	return checkSwarmSpec(d.Spec)
}

func (c *call) newSwarm(d swarm.InitRequest) error {
	if len(d.DefaultAddrPool) == 0 {
		d.DefaultAddrPool, d.SubnetSize = []netip.Prefix{scenario.DefaultPool}, 0
	}
	d.SubnetSize, d.DataPathPort = cmp.Or(d.SubnetSize, scenario.DefaultSubnetBits), cmp.Or(d.DataPathPort, defaultDataPort)
	if err := checkInit(d); err != nil {
		return err
	}
	s := newSettings(scenario.DefaultCluster, c.now.Now)
	s.DefaultAddrPool, s.SubnetSize, s.DataPathPort = d.DefaultAddrPool, d.SubnetSize, d.DataPathPort
	d.Spec.EncryptionConfig.AutoLockManagers = d.Spec.EncryptionConfig.AutoLockManagers || d.AutoLockManagers
	s.merge(d.Spec)
	err := c.sim.Init(scenario.Args{
		scenario.Pool.Is(d.DefaultAddrPool[0].Masked()), scenario.SubnetBits.Is(scenario.Count(d.SubnetSize)),
		scenario.HistoryLimit.Is(scenario.Count(s.forTarget().HistoryLimit)),
	})
	if err != nil {
		return err
	}
	c.keep(s)
	if availability := translate.ReadNodeSpec(firstNode(d)).Availability; availability != spec.Active {
		self := string(c.sim.Snapshot().Managers.Self())
		flags := scenario.Args{scenario.Availability.Is(availability)}
		err = c.sim.Take(scenario.Step{Verb: scenario.NodeUpdate, Name: self, Args: flags})
	}
	return cmp.Or(err, c.configure(s))
}

func (c *call) leaveSwarm() error {
	const asManager = "You are attempting to leave the swarm on a node that is participating as a manager. "
	switch {
	case c.now.Left:
		return unavailable("This node is not part of a swarm")
	case c.flag("force"):
	case len(c.now.Managers.All) <= 1:
		return unavailable(asManager + "Removing the last manager erases all current state of the swarm. " +
			"Use `--force` to ignore this message. ")
	default:
		return unavailable(asManager + "The only way to restore a swarm that has lost consensus is to reinitialize it with " +
			"`--force-new-cluster`. Use `--force` to suppress this message.")
	}
	c.mu.Lock()
	c.local = slices.DeleteFunc(c.local, func(n network.Network) bool {
		return n.Scope == translate.SwarmScope && !isBuiltin(n.Name)
	})
	c.mu.Unlock()
	return c.sim.Leave()
}
