package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

func TestASpecAsksForEachFeatureThatItUses(t *testing.T) {
	ports := func(ports ...spec.Port) spec.ServiceSpec {
		return spec.ServiceSpec{Endpoint: &spec.EndpointSpec{Ports: ports}}
	}
	for want, s := range map[spec.Feature]spec.ServiceSpec{
		spec.FeatureGlobal:       {Mode: spec.GlobalJob},
		spec.FeatureStartFirst:   {Rollback: &spec.UpdateConfig{Order: spec.StartFirst}},
		spec.FeatureRollback:     {Update: &spec.UpdateConfig{FailureAction: spec.FailureRollback}},
		spec.FeatureDNSRR:        {Endpoint: &spec.EndpointSpec{Mode: spec.EndpointDNSRR}},
		spec.FeatureIngressPorts: ports(spec.Port{Target: 80}, spec.Port{Target: 81}),
		spec.FeatureHostPorts:    ports(spec.Port{Target: 80, Mode: spec.PublishHost}),
	} {
		assert.Equal(t, []spec.Feature{want}, s.Features())
	}
	plain := spec.ServiceSpec{Endpoint: &spec.EndpointSpec{}, Update: &spec.UpdateConfig{}, Rollback: &spec.UpdateConfig{}}
	assert.Empty(t, plain.Features())
}
