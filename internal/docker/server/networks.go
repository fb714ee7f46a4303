package server

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/network"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

func (c *call) showNetwork(o spec.Object) network.Network {
	d := c.tr.WriteNetwork(o.Network)
	d.Created = c.now.Times(o.Ref()).Created
	return d
}

// networks are only the daemon's own while the swarm does not answer.
func (c *call) networks() []network.Network {
	networks := c.localNetworks()
	if c.now.Unavailable() == nil {
		for _, o := range c.now.List(spec.KindNetwork) {
			networks = append(networks, c.showNetwork(o))
		}
	}
	return networks
}

func (c *call) findNetwork(text string) (network.Network, error) {
	o, err := c.find(spec.KindNetwork, text)
	if err == nil && !isBuiltin(text) {
		return c.showNetwork(o), nil
	}
	for _, n := range c.localNetworks() {
		if n.Name == text || text != "" && strings.HasPrefix(n.ID, text) {
			return n, nil
		}
	}
	return network.Network{}, err
}

func (c *call) listNetworks() error {
	f, err := c.filters("name", "id", "label", "driver", "scope", "type", "dangling")
	if err != nil {
		return err
	}
	for _, value := range f["type"] {
		if value != "builtin" && value != "custom" {
			return badRequest("invalid filter: 'type'='%s'", value)
		}
	}
	networks := c.networks()
	return replyList(c, slices.Values(slices.DeleteFunc(networks, func(n network.Network) bool {
		kind := "custom"
		if isBuiltin(n.Name) {
			kind = "builtin"
		}
		// No network here has a container on it.
		dangling := func(value string) bool { return (value == "true" || value == "1") == (kind == "custom") }
		passes := f.matches("name", n.Name) && f.matches("id", n.ID) && f.labels("label", n.Labels) &&
			f.is("driver", n.Driver) && f.is("scope", n.Scope) && f.is("type", kind) && f.test("dangling", dangling)
		return !passes
	})))
}

func (c *call) inspectNetwork() error {
	n, err := c.findNetwork(c.r.PathValue("id"))
	if err != nil {
		return err
	}
	// Docker's client asks in this way whether a service may join the network.
	if scope := c.query.Get("scope"); scope != "" && scope != n.Scope && (scope != translate.SwarmScope || !takesServices(n)) {
		return notFound("network %s not found", c.r.PathValue("id"))
	}
	return reply(c, http.StatusOK, network.Inspect{Network: n, Containers: map[string]network.EndpointResource{}})
}

func (c *call) createNetwork() error {
	d, err := decode[network.CreateRequest](c)
	if err != nil {
		return err
	}
	if c.before("1.48") {
		d.EnableIPv4 = nil
	}
	if err := c.checkNetwork(d); err != nil {
		return err
	}
	if d.Driver != translate.Overlay || d.ConfigOnly {
		return c.createLocalNetwork(d)
	}
	req := spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: new(translate.ReadNetworkSpec(d))}
	id, err := c.write(req, func(o spec.Object) { c.tr.KeepNetwork(o.Network.ID, d) })
	if err != nil {
		return err
	}
	return reply(c, http.StatusCreated, network.CreateResponse{ID: id})
}

// checkNetwork has the daemon's checks, in its order.
func (c *call) checkNetwork(d network.CreateRequest) error {
	_, taken := c.now.Named(spec.KindNetwork, d.Name)
	inSwarm := func(n network.Network) bool { return n.Name == d.Name && takesServices(n) && !c.now.Left }
	overlay := d.Driver == translate.Overlay
	ipam, template := cmp.Or(d.IPAM, &network.IPAM{}), cmp.Or(d.ConfigFrom, &network.ConfigReference{})
	noIPv4, ipv6 := d.EnableIPv4 != nil && !*d.EnableIPv4, d.EnableIPv6 != nil && *d.EnableIPv6
	ownSettings := noIPv4 || ipv6 || len(d.Labels)+len(d.Options)+len(ipam.Config)+len(ipam.Options) > 0
	isTemplate := func(n network.Network) bool { return n.ConfigOnly && n.Name == template.Network }
	switch badSubnet := translate.CheckSubnets(ipam.Config); {
	case taken, slices.ContainsFunc(c.localNetworks(), inSwarm):
		return errNetworkExists(d.Name)
	case d.Name == network.NetworkDefault || isBuiltin(d.Name):
		return forbidden("operation is not permitted on predefined %s network ", d.Name)
	case overlay && c.now.Left:
		return forbidden("%v", simulator.ErrNoSwarm)
	case badSubnet != nil:
		return badSubnet
	case strings.TrimSpace(d.Name) == "":
		return badRequest("invalid name: name is empty")
	case slices.ContainsFunc(c.localNetworks(), named(d.Name)):
		return errNetworkExists(d.Name)
	case d.ConfigOnly && (d.Ingress || d.Internal || d.Attachable || d.Scope != "" || template.Network != ""):
		return forbidden("configuration network can only contain network specific fields. " +
			"Network operator fields like [ ingress | internal | attachable | scope ] are not supported.")
	case template.Network != "" && ownSettings:
		return forbidden("user-specified configurations are not supported if the network depends on a configuration network")
	case d.ConfigOnly:
		return nil
	case d.Driver == "null", d.Driver == network.NetworkHost && d.Scope != translate.SwarmScope:
		return forbidden("only one instance of %q network is allowed", d.Driver)
	case !slices.Contains([]string{"", "bridge", "host", "macvlan", "ipvlan", translate.Overlay}, d.Driver):
		return notFound("plugin %q not found", d.Driver)
	case overlay && d.Scope == localScope:
		return forbidden("cannot downgrade network scope for overlay networks")
	case !overlay && d.Ingress:
		return forbidden("Ingress network can only be global scope network")
	case template.Network != "" && !slices.ContainsFunc(c.localNetworks(), isTemplate):
		return notFound("configuration network %q does not exist", template.Network)
	case (overlay || d.Scope == translate.SwarmScope) && noIPv4:
		return badRequest("IPv4 cannot be disabled in a Swarm scoped network")
	case d.Scope == translate.SwarmScope && c.now.Left:
		return forbidden("cannot create a swarm scoped network when swarm is not active")
	case d.Scope == translate.SwarmScope && d.Driver == "":
		return translate.WriteRefusal(spec.InvalidArgument, "driver name: if driver is specified name is required")
	case noIPv4 && !ipv6 && cmp.Or(d.Driver, "bridge") == "bridge":
		return badRequest("IPv4 or IPv6 must be enabled")
	case ipam.Driver != "" && ipam.Driver != translate.DefaultIPAM:
		return notSupported(fmt.Sprintf("the IPAM driver %q", ipam.Driver), "it has no plugins")
	case d.Ingress && d.Attachable:
		return translate.WriteRefusal(spec.InvalidArgument, "ingress network cannot be attachable")
	}
	return nil
}

func errNetworkExists(name string) error {
	return translate.Errorf(http.StatusConflict, "network with name %s already exists", name)
}

func (c *call) removeNetwork() error {
	n, err := c.findNetwork(c.r.PathValue("id"))
	if err != nil {
		return err
	}
	if err := c.dropNetwork(n); err != nil {
		return err
	}
	c.w.WriteHeader(http.StatusNoContent)
	return nil
}

func (c *call) dropNetwork(n network.Network) error {
	if !translate.IsOverlay(n) {
		return c.dropLocalNetwork(n)
	}
	_, err := c.write(spec.Request{Op: spec.OpRemove, Kind: spec.KindNetwork, Object: c.tr.ReadID(n.ID)}, nil)
	return err
}

// pruneNetworks tries to remove each network but ingress, as the daemon does.
func (c *call) pruneNetworks() error {
	f, err := c.filters("label", "label!", "until")
	if err != nil {
		return err
	}
	if len(f["until"]) > 0 {
		return notSupported("the filter until", "prune by label")
	}
	var pruned network.PruneReport
	for _, n := range c.networks() {
		spared := n.Ingress || !f.labels("label", n.Labels) || len(f["label!"]) > 0 && f.labels("label!", n.Labels)
		if !spared && c.dropNetwork(n) == nil {
			pruned.NetworksDeleted = append(pruned.NetworksDeleted, n.Name)
		}
	}
	return reply(c, http.StatusOK, pruned)
}
