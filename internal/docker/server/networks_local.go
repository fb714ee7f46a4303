package server

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// Each node gives out the addresses of a network that is no overlay. A target
// never sees such a network, so the daemon keeps them.

const localScope = "local"

// builtinDrivers has the networks that every engine has.
var builtinDrivers = map[string]string{network.NetworkBridge: "bridge", network.NetworkHost: "host", network.NetworkNone: "null"}

func isBuiltin(name string) bool { return builtinDrivers[name] != "" }

// takesServices is also true of two built-in networks, which have twins in the swarm.
func takesServices(n network.Network) bool {
	return n.Scope == translate.SwarmScope || n.Name == network.NetworkHost || n.Name == network.NetworkBridge
}

func named(name string) func(network.Network) bool {
	return func(n network.Network) bool { return n.Name == name }
}

// hexID makes an ID in the form that an engine gives its own objects.
func hexID(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// startLocalNetworks prefers those of a swarm that was copied, which has its own
// IDs for "host" and "bridge".
func (d *daemon) startLocalNetworks(started time.Time) {
	d.local = slices.Clone(d.sim.LocalNetworks)
	for _, name := range []string{network.NetworkBridge, network.NetworkHost, network.NetworkNone} {
		if !slices.ContainsFunc(d.local, named(name)) {
			d.local = append(d.local, network.Network{
				Name: name, ID: hexID(name), Created: started, Scope: localScope, Driver: builtinDrivers[name], EnableIPv4: true,
				IPAM: network.IPAM{Driver: translate.DefaultIPAM}, Options: map[string]string{}, Labels: map[string]string{},
			})
		}
	}
	for _, n := range d.local {
		d.tr.NodeLocal(n.ID)
	}
}

func (d *daemon) localNetworks() []network.Network {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.local)
}

func (c *call) createLocalNetwork(d network.CreateRequest) error {
	n := network.Network{
		Name: d.Name, ID: hexID(rand.Text()), Created: c.now.Now,
		Scope: cmp.Or(d.Scope, localScope), Driver: cmp.Or(d.Driver, "bridge"),
		EnableIPv4: d.EnableIPv4 == nil || *d.EnableIPv4, EnableIPv6: d.EnableIPv6 != nil && *d.EnableIPv6,
		IPAM:     *cmp.Or(d.IPAM, &network.IPAM{}),
		Internal: d.Internal, Attachable: d.Attachable, Options: map[string]string{}, Labels: map[string]string{},
		ConfigOnly: d.ConfigOnly, ConfigFrom: *cmp.Or(d.ConfigFrom, &network.ConfigReference{}),
	}
	n.IPAM.Driver = translate.DefaultIPAM
	n.IPAM.Config = slices.DeleteFunc(n.IPAM.Config, func(c network.IPAMConfig) bool {
		return c.Subnet.Addr().Is4() && !n.EnableIPv4 || c.Subnet.Addr().Is6() && !n.EnableIPv6
	})
	maps.Copy(n.Options, d.Options)
	maps.Copy(n.Labels, d.Labels)
	switch {
	case n.ConfigOnly:
		n.Driver = "null"
	case n.Scope == translate.SwarmScope:
		// Each node has its own addresses and options, so the swarm shows none.
		n.ID, n.IPAM.Config, n.Options = translate.LongID(n.ID), nil, nil
	}
	if n.Scope == translate.SwarmScope {
		c.tr.NodeLocal(n.ID)
	}
	c.mu.Lock()
	c.local = append(c.local, n)
	c.mu.Unlock()
	return reply(c, http.StatusCreated, network.CreateResponse{ID: n.ID})
}

func (c *call) dropLocalNetwork(n network.Network) error {
	if isBuiltin(n.Name) {
		return forbidden("%s is a pre-defined network and cannot be removed", n.Name)
	}
	for s := range c.now.Services() {
		on := func(ref swarm.NetworkAttachmentConfig) bool { return ref.Target == n.ID }
		if slices.ContainsFunc(c.tr.WriteTaskSpec(&s.Spec.Task).Networks, on) {
			return translate.WriteRefusal(spec.FailedPrecondition, "network %s is in use by service %s", n.ID, c.id(spec.Object{Service: s}))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.local = slices.DeleteFunc(c.local, named(n.Name))
	return nil
}
