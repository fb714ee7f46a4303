package main

import (
	"bytes"
	"fmt"
	"sync"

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
	answers map[string]drivers.SecretsProviderResponse
}

func (p *secretPlugins) set(answer *spec.DriverAnswer) error {
	if answer == nil {
		return status.Error(codes.InvalidArgument, "driver needs an answer")
	}
	response := drivers.SecretsProviderResponse{Value: bytes.Clone(answer.Value.Bytes), DoNotReuse: answer.DoNotReuse}
	if answer.Fail {
		response.Err = "the driver was told to fail"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answers == nil {
		p.answers = make(map[string]drivers.SecretsProviderResponse)
	}
	p.answers[answer.Driver] = response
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

func (p secretPlugin) Call(method string, _, result any) error {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	answer, known := p.all.answers[p.name]
	response, ok := result.(*drivers.SecretsProviderResponse)
	if !known || !ok {
		return fmt.Errorf("driver %s has no answer to %s", p.name, method)
	}
	*response = answer
	return nil
}
