package scenario

import (
	"net/netip"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Flags that add to a service's lists, and remove from them.
var (
	Label = valued("label", parseText).or("l").adding("", func(s *serviceSpec, v Text, _ Resolver) {
		s.Labels = withLabel(s.Labels, v)
	})
	LabelDrop = valued("label-rm", parseText).editing(func(s *serviceSpec, key Text) {
		delete(s.Labels, string(key))
	})

	Network     = networkAddition("network", taskNetworks)
	NetworkDrop = networkRemoval("network", taskNetworks)
	// NetworkAgain adds a network even if the service is on it already.
	NetworkAgain      = valued("network-again", parseAttachment).naming(spec.KindNetwork).resolving(networkList(taskNetworks).add)
	LegacyNetwork     = networkAddition("legacy-network", legacyNetworks)
	LegacyNetworkDrop = networkRemoval("legacy-network", legacyNetworks)

	Secret = valued("secret", parseFile).adding(spec.KindSecret, func(s *serviceSpec, v File, id Resolver) {
		ref := spec.SecretRef{Secret: spec.SecretID(id(spec.KindSecret, v.Source)), Name: v.Source, File: v.Name()}
		s.Task.Secrets = append(s.Task.Secrets, ref)
	})
	SecretDrop = removal("secret", spec.KindSecret, func(s *serviceSpec, id spec.ID) {
		s.Task.Secrets = without(s.Task.Secrets, func(r spec.SecretRef) bool { return spec.ID(r.Secret) == id })
	})
	Config = valued("config", parseFile).adding(spec.KindConfig, func(s *serviceSpec, v File, id Resolver) {
		ref := spec.ConfigRef{Config: spec.ConfigID(id(spec.KindConfig, v.Source)), Name: v.Source, File: v.Name()}
		s.Task.Configs = append(s.Task.Configs, ref)
	})
	ConfigDrop = removal("config", spec.KindConfig, func(s *serviceSpec, id spec.ID) {
		s.Task.Configs = without(s.Task.Configs, func(r spec.ConfigRef) bool { return spec.ID(r.Config) == id })
	})

	SecretResource     = resourceAddition(spec.KindSecret)
	SecretResourceDrop = resourceRemoval(spec.KindSecret)
	ConfigResource     = resourceAddition(spec.KindConfig)
	ConfigResourceDrop = resourceRemoval(spec.KindConfig)
)

// Again is a flag that adds the same to one of a service's lists once more.
func (a Arg) Again() (Arg, bool) {
	if network, ok := Network.Of(a); ok {
		return NetworkAgain.Is(network), true
	}
	return a, a.option.adds && a.option != Label.option
}

type networkList func(*serviceSpec) *[]spec.NetworkRef

func taskNetworks(s *serviceSpec) *[]spec.NetworkRef   { return &s.Task.Networks }
func legacyNetworks(s *serviceSpec) *[]spec.NetworkRef { return &s.LegacyNetworks }

func (list networkList) drop(s *serviceSpec, id spec.ID) {
	*list(s) = without(*list(s), func(r spec.NetworkRef) bool { return spec.ID(r.Network) == id })
}

func (list networkList) add(s *serviceSpec, v Attachment, resolve Resolver) {
	id := spec.NetworkID(resolve(spec.KindNetwork, v.Network))
	*list(s) = append(*list(s), spec.NetworkRef{Network: id, Aliases: v.Aliases, Address: v.Address})
}

// networkAddition replaces the service's attachment to the network, if it has one.
func networkAddition(name string, list networkList) *Option[Attachment] {
	return valued(name, parseAttachment).adding(spec.KindNetwork, func(s *serviceSpec, v Attachment, resolve Resolver) {
		list.drop(s, resolve(spec.KindNetwork, v.Network))
		list.add(s, v, resolve)
	})
}

func networkRemoval(name string, list networkList) *Option[Text] {
	return removal(name, spec.KindNetwork, list.drop)
}

func resourceAddition(kind spec.Kind) *Option[Text] {
	return valued(string(kind)+"-resource", parseText).adding(kind, func(s *serviceSpec, v Text, id Resolver) {
		s.Task.Resources = append(s.Task.Resources, spec.Ref{Kind: kind, ID: id(kind, string(v))})
	})
}

func resourceRemoval(kind spec.Kind) *Option[Text] {
	return removal(string(kind)+"-resource", kind, func(s *serviceSpec, id spec.ID) {
		s.Task.Resources = without(s.Task.Resources, func(r spec.Ref) bool { return r == spec.Ref{Kind: kind, ID: id} })
	})
}

func removal(name string, kind spec.Kind, remove func(*serviceSpec, spec.ID)) *Option[Text] {
	return valued(name+"-rm", parseText).naming(kind).
		resolving(func(s *serviceSpec, v Text, id Resolver) { remove(s, id(kind, string(v))) })
}

// Attachment is a place on a network: back, or name=back,alias=db,ip=10.1.0.2.
type Attachment struct {
	Network string
	Aliases []string
	Address netip.Addr
}

// File is a secret or config in a file: db, or source=db,target=password.
type File struct {
	Source string
	// Target, if empty, is the source's name.
	Target string
}

func (a Attachment) String() string {
	if len(a.Aliases) == 0 && !a.Address.IsValid() && !strings.Contains(a.Network, "=") {
		return a.Network
	}
	f := fields{"name=" + a.Network}
	for _, alias := range a.Aliases {
		f.add(true, "alias", Text(alias))
	}
	f.add(a.Address.IsValid(), "ip", a.Address)
	return f.String()
}

func parseAttachment(s string) (Attachment, error) {
	if !strings.Contains(s, "=") {
		return Attachment{Network: s}, nil
	}
	var a Attachment
	err := parseFields(s,
		textField("name", &a.Network),
		field{"alias", func(s string) error {
			a.Aliases = append(a.Aliases, s)
			return nil
		}},
		field{"ip", func(s string) (err error) {
			a.Address, err = parseIPv4(s)
			return err
		}},
		ignoredField("driver-opt"), ignoredField("gw-priority"))
	return a, err
}

func (m File) String() string {
	if m.Target == "" && !strings.Contains(m.Source, "=") {
		return m.Source
	}
	f := fields{"source=" + m.Source}
	f.add(m.Target != "", "target", Text(m.Target))
	return f.String()
}

// Name is the file's name.
func (m File) Name() string {
	if m.Target == "" {
		return m.Source
	}
	return m.Target
}

func parseFile(s string) (File, error) {
	if !strings.Contains(s, "=") {
		return File{Source: s}, nil
	}
	var m File
	err := parseFields(s, textField("source|src", &m.Source), textField("target", &m.Target),
		ignoredField("uid"), ignoredField("gid"), ignoredField("mode"))
	return m, err
}
