package main

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/manager/allocator/networkallocator"
	"github.com/moby/swarmkit/v2/manager/drivers"
	"github.com/moby/swarmkit/v2/node/plugin"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/swarmspec/swarmspec/spec"
)

// secretPlugins has a secret driver of every name, which answers as the tester
// last told it to.
type secretPlugins struct {
	mu      sync.Mutex
	answers map[string]spec.DriverAnswer
}

func (p *secretPlugins) set(answer *spec.DriverAnswer) error {
	if answer == nil {
		return status.Error(codes.InvalidArgument, "driver needs an answer")
	}
	kept := *answer
	kept.Value.Bytes = bytes.Clone(answer.Value.Bytes)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answers == nil {
		p.answers = make(map[string]spec.DriverAnswer)
	}
	p.answers[answer.Driver] = kept
	return nil
}

// Get implements [plugin.Getter].
func (p *secretPlugins) Get(name, _ string) (plugin.Plugin, error) { return secretPlugin{p, name}, nil }

// GetAllManagedPluginsByCap implements [plugin.Getter].
func (*secretPlugins) GetAllManagedPluginsByCap(string) []plugin.Plugin { return nil }

type secretPlugin struct {
	all  *secretPlugins
	name string
}

func (p secretPlugin) Name() string                { return p.name }
func (secretPlugin) ScopedPath(path string) string { return path }
func (p secretPlugin) Client() plugin.Client       { return p }

func (p secretPlugin) Call(method string, args, result any) error {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	answer, known := p.all.answers[p.name]
	response, ok := result.(*drivers.SecretsProviderResponse)
	request, asked := args.(*drivers.SecretsProviderRequest)
	if !known || !ok || !asked {
		return fmt.Errorf("driver %s has no answer to %s", p.name, method)
	}
	response.Value, response.DoNotReuse = answer.ValueFor(spec.TaskID(request.TaskID)), answer.DoNotReuse
	if answer.Fail {
		response.Err = "the driver was told to fail"
	}
	return nil
}

const overlay = "overlay"

// networkPlugins gives the manager a network plugin of every name, each of which
// allocates as the overlay driver does. Nodes have only those that they list.
type networkPlugins struct{ networkallocator.Provider }

func (p networkPlugins) ValidateNetworkDriver(*api.Driver) error {
	return p.Provider.ValidateNetworkDriver(toDriver(overlay))
}

func (p networkPlugins) NewAllocator(config *networkallocator.Config) (networkallocator.NetworkAllocator, error) {
	inner, err := p.Provider.NewAllocator(config)
	return pluginAllocator{inner}, err
}

type pluginAllocator struct {
	networkallocator.NetworkAllocator
}

func (a pluginAllocator) Allocate(n *api.Network) error {
	return asOverlay(n, a.NetworkAllocator.Allocate)
}

func (a pluginAllocator) Deallocate(n *api.Network) error {
	return asOverlay(n, a.NetworkAllocator.Deallocate)
}

func asOverlay(n *api.Network, do func(*api.Network) error) error {
	driver := n.Spec.DriverConfig
	if driver == nil || driver.Name == overlay {
		return do(n)
	}
	// The network may be one that other loops are reading.
	disguised := n.Copy()
	disguised.Spec.DriverConfig = toDriver(overlay)
	err := do(disguised)
	if disguised.DriverState != nil && n.DriverState == nil {
		n.IPAM, n.DriverState = disguised.IPAM, disguised.DriverState.Copy()
		n.DriverState.Name = driver.Name
	}
	return err
}
