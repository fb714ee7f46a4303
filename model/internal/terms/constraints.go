package terms

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Constrained says that a task spec has constraints.
func Constrained(t *spec.TaskSpec) bool { return len(OrEmpty(t.Placement).Constraints) > 0 }

// What a placement asks of a node itself, whatever runs there.

// Constraint is one of a placement's, taken apart.
type Constraint struct {
	key, value string
	negated    bool
}

// ParseConstraint splits the text at its operator.
func ParseConstraint(text string) Constraint {
	key, value, equal := strings.Cut(text, "==")
	if !equal {
		key, value, _ = strings.Cut(text, "!=")
	}
	return Constraint{strings.TrimSpace(key), strings.TrimSpace(value), !equal}
}

var (
	constraintKey   = regexp.MustCompile(`^(?i)[a-z_][\w.-]+$`)
	constraintValue = regexp.MustCompile(`^(?i)[\w\s:.*()?+[\]\\^$|/-]+$`)
)

func (c Constraint) WellFormed() bool {
	return constraintKey.MatchString(c.key) && constraintValue.MatchString(c.value)
}

// holdsOf is false, with either operator, for a key that names nothing.
func (c Constraint) holdsOf(n *spec.Node) bool {
	if strings.EqualFold(c.key, "node.ip") {
		covered, valid := covers(c.value, OrEmpty(n.Description).Address)
		return valid && covered != c.negated
	}
	value, known := attribute(n, c.key)
	return known && strings.EqualFold(value, c.value) != c.negated
}

// covers reports whether some text is an address, or a subnet that has it. An
// IPv4 address is the same however it is written.
func covers(text string, address netip.Addr) (covered, valid bool) {
	const mappedBits = 96
	if subnet, err := netip.ParsePrefix(text); err == nil {
		if subnet.Addr().Is4In6() && subnet.Bits() >= mappedBits {
			subnet = netip.PrefixFrom(subnet.Addr().Unmap(), subnet.Bits()-mappedBits)
		}
		return subnet.Contains(address.Unmap()), true
	}
	other, err := netip.ParseAddr(text)
	return other.Unmap() == address.Unmap(), err == nil && other.Zone() == ""
}

func attribute(n *spec.Node, key string) (value string, known bool) {
	d := OrEmpty(n.Description)
	switch strings.ToLower(key) {
	case "node.id":
		return string(n.ID), true
	case "node.hostname":
		return d.Hostname, true
	case "node.role":
		return n.Spec.Role.String(), true
	case "node.platform.os":
		return d.Platform.OS, true
	case "node.platform.arch":
		return d.Platform.Arch, true
	}
	return Label(n, key)
}

// Label reads a key such as node.labels.zone. A label that is not set is empty.
func Label(n *spec.Node, key string) (value string, known bool) {
	parts := strings.SplitN(key, ".", 3)
	if len(parts) < 3 || !strings.EqualFold(parts[1], "labels") || parts[2] == "" {
		return "", false
	}
	switch strings.ToLower(parts[0]) {
	case "node":
		return n.Spec.Labels[parts[2]], true
	case "engine":
		return OrEmpty(n.Description).EngineLabels[parts[2]], true
	}
	return "", false
}

// UnmetConstraint is the first that does not hold of a node, or "".
func UnmetConstraint(t *spec.TaskSpec, n *spec.Node) string {
	for _, text := range OrEmpty(t.Placement).Constraints {
		if !ParseConstraint(text).holdsOf(n) {
			return text
		}
	}
	return ""
}

// MeetsConstraints says that all constraints of a task spec hold of a node.
func MeetsConstraints(t *spec.TaskSpec, n *spec.Node) bool { return UnmetConstraint(t, n) == "" }

var archAliases = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64")

// SupportsPlatform says that a task spec lists no platform, or the node's.
func SupportsPlatform(t *spec.TaskSpec, n *spec.Node) bool {
	platforms, own := OrEmpty(t.Placement).Platforms, OrEmpty(n.Description).Platform
	return len(platforms) == 0 || slices.ContainsFunc(platforms, func(p spec.Platform) bool {
		return (p.OS == "" || p.OS == own.OS) && (p.Arch == "" || archAliases.Replace(p.Arch) == archAliases.Replace(own.Arch))
	})
}
