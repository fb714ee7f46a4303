package spec

import "slices"

// Feature is a part of an area that a partial system may say it lacks. The
// tester then never asks for it, and no rule expects it.
type Feature string

// Values of [Feature].
const (
	// FeatureVIPs: services have virtual addresses.
	FeatureVIPs Feature = "vips"
	// FeatureDNSRR: the endpoint mode may be [EndpointDNSRR].
	FeatureDNSRR Feature = "dnsrr"
	// FeatureIngressPorts: ports may be published in [PublishIngress] mode.
	FeatureIngressPorts Feature = "ingress-ports"
	// FeatureHostPorts: ports may be published in [PublishHost] mode.
	FeatureHostPorts Feature = "host-ports"
	// FeatureGlobal: the mode may be [Global] or [GlobalJob].
	FeatureGlobal Feature = "global"
	// FeatureStartFirst: the order of an update may be [StartFirst].
	FeatureStartFirst Feature = "start-first"
	// FeatureRollback: a service keeps its previous spec, and goes back to it
	// on request or as a failure action.
	FeatureRollback Feature = "rollback"
)

// Features returns every [Feature].
func Features() []Feature {
	return []Feature{
		FeatureVIPs, FeatureDNSRR, FeatureIngressPorts, FeatureHostPorts,
		FeatureGlobal, FeatureStartFirst, FeatureRollback,
	}
}

// Features lists those that a spec asks for. [FeatureVIPs] is never among them:
// it is the mode of a spec that says nothing.
func (s *ServiceSpec) Features() (features []Feature) {
	asks := func(f Feature, asked bool) {
		if asked && !slices.Contains(features, f) {
			features = append(features, f)
		}
	}
	asks(FeatureGlobal, s.Mode == Global || s.Mode == GlobalJob)
	for _, c := range []*UpdateConfig{s.Update, s.Rollback} {
		asks(FeatureStartFirst, c != nil && c.Order == StartFirst)
		asks(FeatureRollback, c != nil && c.FailureAction == FailureRollback)
	}
	if e := s.Endpoint; e != nil {
		asks(FeatureDNSRR, e.Mode == EndpointDNSRR)
		for _, p := range e.Ports {
			asks(FeatureIngressPorts, p.Mode == PublishIngress)
			asks(FeatureHostPorts, p.Mode != PublishIngress)
		}
	}
	return features
}
