// Package constraint says which nodes a placement allows.
package constraint

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Met reports whether a node meets every constraint of a placement, which may
// be nil.
func Met(p *spec.Placement, n *spec.Node) bool {
	return p == nil || !slices.ContainsFunc(p.Constraints, func(c string) bool { return !holds(c, n) })
}

// holds is false, whatever the operator, where there is nothing to compare.
func holds(text string, n *spec.Node) bool {
	c, ok := scan(text)
	if !ok {
		return false
	}
	if strings.EqualFold(c.key, "node.ip") {
		subnet, ok := subnetOf(c.value)
		return ok && subnet.Contains(Describe(n).Address.Unmap()) == c.equal
	}
	actual, known := Label(c.key, n)
	for _, field := range fields {
		if strings.EqualFold(field.key, c.key) {
			actual, known = field.read(n), true
		}
	}
	return known && strings.EqualFold(actual, c.value) == c.equal
}

var fields = []struct {
	key  string
	read func(*spec.Node) string
}{
	{"node.id", func(n *spec.Node) string { return string(n.ID) }},
	{"node.hostname", func(n *spec.Node) string { return Describe(n).Hostname }},
	{"node.role", func(n *spec.Node) string { return n.Spec.Role.String() }},
	{"node.platform.os", func(n *spec.Node) string { return Describe(n).Platform.OS }},
	{"node.platform.arch", func(n *spec.Node) string { return Describe(n).Platform.Arch }},
}

// subnetOf takes an address for the subnet that holds it alone, and an IPv4
// subnet in IPv6 form for the plain one.
func subnetOf(text string) (netip.Prefix, bool) {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()), true
	}
	subnet, err := netip.ParsePrefix(text)
	if addr := subnet.Masked().Addr(); addr.Is4In6() {
		subnet = netip.PrefixFrom(addr.Unmap(), subnet.Bits()-96)
	}
	return subnet, err == nil
}

// Label returns a node's value for node.labels.NAME or engine.labels.NAME, and
// reports whether the key has one of these forms.
func Label(key string, n *spec.Node) (value string, known bool) {
	if name, ok := nameAfter("node.labels.", key); ok {
		return n.Spec.Labels[name], true
	}
	if name, ok := nameAfter("engine.labels.", key); ok {
		return Describe(n).EngineLabels[name], true
	}
	return "", false
}

func nameAfter(prefix, key string) (name string, ok bool) {
	if len(key) <= len(prefix) {
		return "", false
	}
	return key[len(prefix):], strings.EqualFold(key[:len(prefix)], prefix)
}

// Supported reports whether a placement, which may be nil, allows a node's
// platform.
func Supported(p *spec.Placement, n *spec.Node) bool {
	if p == nil || len(p.Platforms) == 0 {
		return true
	}
	actual := Describe(n).Platform
	return slices.ContainsFunc(p.Platforms, func(wanted spec.Platform) bool {
		return (wanted.OS == "" || wanted.OS == actual.OS) &&
			(wanted.Arch == "" || goArch(wanted.Arch) == goArch(actual.Arch))
	})
}

// goArch turns the kernel's names for architectures into those of images.
func goArch(arch string) string {
	switch arch {
	case "x86_64":
		return "amd64"
	case "aarch64":
		return "arm64"
	}
	return arch
}

var undescribed spec.NodeDescription

// Describe reads an absent description as an empty one.
func Describe(n *spec.Node) *spec.NodeDescription {
	if n.Description == nil {
		return &undescribed
	}
	return n.Description
}
