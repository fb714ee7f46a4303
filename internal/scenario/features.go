package scenario

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Features that are neither a verb nor a flag.
const (
	FeatureRace            = "race"
	FeatureClients         = "clients"
	featureDynamicPort     = "dynamic-port"
	featureNamedPort       = "named-port"
	featureHostPort        = "host-port"
	featureInvalidPort     = "invalid-port"
	featureUnknownProtocol = "unknown-protocol"
	featureAlias           = "alias"
	featureAddress         = "requested-address"
	featureBadImage        = "bad-image"
	featureInvalidValue    = "invalid-value"
	featureHugeValue       = "huge-value"
	featureVolumeGroup     = "volume-group"
	featureIPv6            = "ipv6-subnet"
	FeatureMissingObject   = "missing-object"
)

// FeatureCommitFail is the feature of a step that makes commits fail.
const FeatureCommitFail = "commit-fail"

// Features names what the scenario uses, sorted: its verbs (service-update),
// its flags (network, for --network and --network-add), their values where
// those are enumerated (endpoint-mode=dnsrr), and a few more such as
// dynamic-port and race.
func (s Scenario) Features() []string {
	all := s.Settings.features()
	for _, step := range s.Steps {
		all = append(all, step.Features()...)
	}
	if s.usesMissing() {
		all = append(all, FeatureMissingObject)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// usesMissing reports whether a flag adds a network, secret or config that no
// earlier step creates, or that one has removed since.
func (s Scenario) usesMissing() bool {
	present := map[spec.Ref]bool{{Kind: spec.KindNetwork, ID: spec.LegacyIngressName}: !NoIngress.In(s.Settings)}
	for _, step := range s.Steps {
		for _, arg := range step.Args {
			if o := arg.option; (o.adds || o == NetworkAgain.option || o == ContainerNetwork.option) && o.refers != "" && !present[spec.Ref{Kind: o.refers, ID: spec.ID(arg.referent())}] {
				return true
			}
		}
		if op := step.Verb.Op(); op == spec.OpCreate || op == spec.OpRemove {
			present[spec.Ref{Kind: step.Verb.Kind(), ID: spec.ID(step.Name)}] = op == spec.OpCreate
		}
	}
	return false
}

// Features names what the step uses, in its order.
func (s Step) Features() []string {
	all := append([]string{s.Verb.feature()}, s.Args.features()...)
	if s.Verb == ServiceScale {
		all[0] = ServiceUpdate.feature()
	}
	if s.Race {
		all = append(all, FeatureRace)
	}
	if s.Client != 0 {
		all = append(all, FeatureClients)
	}
	return all
}

// AllFeatures lists every name that [Scenario.Features] can give, sorted.
func AllFeatures() []string {
	all := []string{
		FeatureRace, FeatureClients, featureDynamicPort, featureNamedPort, featureHostPort,
		featureInvalidPort, featureUnknownProtocol, featureAlias, featureAddress, featureBadImage,
		featureInvalidValue, featureHugeValue, featureVolumeGroup, featureIPv6, FeatureMissingObject,
	}
	for verb, form := range forms {
		if verb != SwarmInit && verb != ServiceScale {
			all = append(all, verb.feature())
		}
		for _, o := range slices.Concat(form.operands, form.flags) {
			if o.incidental() {
				continue
			}
			all = append(all, o.name)
			for _, choice := range o.choices {
				all = append(all, o.name+"="+choice)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (v Verb) feature() string { return strings.ReplaceAll(string(v), " ", "-") }

// incidental options say nothing of a fault: they pick one schedule out of many,
// or do nothing.
func (o *option) incidental() bool {
	return o == Seed.option || o == Choice.option || o == netFlag.option || o.ignored || o.name == AsDocker
}

func (a Args) features() []string {
	var all []string
	note := func(used bool, feature string) {
		if used {
			all = append(all, feature)
		}
	}
	for _, arg := range a {
		note(!arg.option.incidental(), arg.option.name)
		if arg.option.choices != nil {
			all = append(all, arg.option.name+"="+arg.value.String())
		}
		for _, p := range arg.published() {
			note(p.Mode == spec.PublishHost, featureHostPort)
			note(p.Mode == spec.PublishIngress && p.Published == 0, featureDynamicPort)
			note(p.Mode == spec.PublishIngress && p.Published != 0, featureNamedPort)
			note(max(p.Published, p.Target) > math.MaxUint16, featureInvalidPort)
			note(p.Protocol > spec.SCTP, featureUnknownProtocol)
		}
		switch v := arg.value.(type) {
		case Attachment:
			note(len(v.Aliases) > 0, featureAlias)
			note(v.Address.IsValid(), featureAddress)
		case time.Duration:
			note(v < 0, featureInvalidValue)
			note(v > MaxAdvance, featureHugeValue)
		case Count:
			note(v >= math.MaxInt32 && !arg.option.incidental(), featureHugeValue)
		case CPUs:
			note(v != 0 && v < spec.LeastNanoCPUs, featureInvalidValue)
			note(v > math.MaxInt64/2, featureHugeValue)
		case Bytes:
			note(v != 0 && v < spec.LeastMemory, featureInvalidValue)
			note(v > math.MaxInt64/2, featureHugeValue)
		case Mount:
			note(strings.HasPrefix(v.Source, spec.GroupPrefix), featureVolumeGroup)
		case Ratio:
			note(v < 0 || v > 1, featureInvalidValue)
		}
		if subnet, ok := Subnet.Of(arg); ok {
			note(strings.Contains(string(subnet), ":"), featureIPv6)
		}
		if image, ok := Image.Of(arg); ok {
			note(Fate(string(image)) != spec.TaskRunning, featureBadImage)
		}
	}
	return all
}

// Name is what a scenario calls an object.
type Name struct {
	Kind spec.Kind
	Text string
}

// Names are those of the objects that the step acts on or uses, a node's own volumes included.
func (s Step) Names() (names []Name) {
	if s.Name != "" {
		names = append(names, Name{s.Verb.Kind(), s.Name})
	}
	for _, arg := range s.Args {
		if arg.option.refers != "" {
			names = append(names, Name{arg.option.refers, arg.referent()})
		} else if arg.option.name == Mounted.name {
			if m, kind, _ := parseMount(arg.value.String()); m.Source != "" && (kind == "volume" || kind == "cluster") {
				names = append(names, Name{spec.KindVolume, m.Source})
			}
		}
	}
	return names
}

func (a Arg) referent() string {
	switch v := a.value.(type) {
	case Attachment:
		return v.Network
	case File:
		return v.Source
	}
	return a.value.String()
}

// published is the port that a flag adds, or the first of its range.
func (a Arg) published() []Port {
	if p, ok := Publish.Of(a); ok {
		return []Port{p}
	}
	if run, ok := a.value.(portRun); ok && a.option.adds {
		return []Port{{Protocol: run.protocol, Target: run.target.First, Published: run.published.First}}
	}
	return nil
}
