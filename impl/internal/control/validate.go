package control

import (
	"cmp"
	_ "crypto/sha256" // Package reference accepts the digests of the hashes that are linked.
	_ "crypto/sha512"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/distribution/reference"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// The largest values that a spec may hold. They are far above real use, and
// keep a slip of the finger from filling the memory with tasks.
const (
	MaxReplicas    = 250_000
	MaxParallelism = MaxReplicas
)

func require(ok bool, otherwise string) error {
	if ok {
		return nil
	}
	return refusal.Invalid("%s", otherwise)
}

func atMost(what string, value, limit uint64) error {
	if value > limit {
		return refusal.Invalid("%s %d is over the limit of %d", what, value, limit)
	}
	return nil
}

func validKind(kind spec.Kind) error { return require(store.KnownKind(kind), "the kind is unknown") }

func validDNSName(name string) error  { return validName(name, 63, "-_") }
func validFileName(name string) error { return validName(name, 64, "-_.") }

func validName(name string, longest int, inner string) error {
	ok := name != "" && len(name) <= longest
	for i, c := range name {
		plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		ok = ok && (plain || i > 0 && i < len(name)-1 && strings.ContainsRune(inner, c))
	}
	if !ok {
		return refusal.Invalid("a name must be 1 to %d letters and digits, with any of %q inside", longest, inner)
	}
	return nil
}

func validService(s *spec.ServiceSpec) error {
	return cmp.Or(
		validDNSName(s.Name),
		validMode(s),
		require(!s.Mode.IsJob() || s.Update == nil, "a job cannot have update settings"),
		validTask(&s.Task),
		validEndpoint(s.Endpoint),
		validUpdate(s.Update),
		validUpdate(s.Rollback),
	)
}

func validMode(s *spec.ServiceSpec) error {
	return cmp.Or(
		require(s.Mode != spec.NoMode && s.Mode <= spec.GlobalJob, "a service must be replicated, global or a job"),
		atMost("replica count", s.Replicas, MaxReplicas),
		atMost("a job's count", max(s.Completions, s.MaxConcurrent), MaxReplicas),
	)
}

func validImage(image string) bool {
	_, err := reference.ParseNormalizedNamed(image)
	return err == nil
}

func validTask(t *spec.TaskSpec) error {
	return cmp.Or(
		require(validImage(t.Image), "the image reference is missing or malformed"),
		require(t.Restart == nil || !negative(t.Restart.Delay) && t.Restart.Window >= 0, "a restart delay or window is negative"),
		require(distinct(t.Secrets, func(r spec.SecretRef) (string, bool) { return r.File, true }), "two secrets have one file"),
		require(distinct(t.Configs, func(r spec.ConfigRef) (string, bool) { return r.File, true }), "two configs have one file"),
		require(distinct(t.Mounts, func(m spec.Mount) (string, bool) { return m.Target, true }), "two mounts have one target"),
		require(t.Container == "", "a service cannot be a plain container"),
		require(!slices.Contains(t.VolumeDrivers, ""), "a volume driver has no name"),
		require(!slices.ContainsFunc(t.Generic, named), "a generic resource is reserved by count, not by name"),
		validGeneric(t.Generic),
		validPlacement(t.Placement),
		validReservation("billionths of a CPU", t.Reservations.NanoCPUs, spec.LeastNanoCPUs),
		validReservation("bytes of memory", t.Reservations.Memory, spec.LeastMemory),
	)
}

func validPlacement(p *spec.Placement) error {
	if p == nil {
		return nil
	}
	for _, text := range p.Constraints {
		if err := constraint.Check(text); err != nil {
			return refusal.Invalid("%w", err)
		}
	}
	return nil
}

func validReservation(unit string, amount, least int64) error {
	if amount != 0 && amount < least {
		return refusal.Invalid("a task cannot reserve %d %s: the least is %d", amount, unit, least)
	}
	return nil
}

func named(r spec.GenericResource) bool { return r.Name != "" }

// validGeneric allows one count, or distinct names, for each kind.
func validGeneric(resources []spec.GenericResource) (err error) {
	for i, r := range resources {
		clashes := func(o spec.GenericResource) bool { return o.Kind == r.Kind && (o == r || !named(o) || !named(r)) }
		err = cmp.Or(err,
			require(r.Kind != "" && r.Count >= 0 && (r.Count == 0 || !named(r)), "a generic resource is malformed"),
			require(!slices.ContainsFunc(resources[:i], clashes), "a generic resource is given twice"),
		)
	}
	return err
}

func validPlugin(p spec.Plugin) bool {
	return p.Name != "" && (p.Type == spec.VolumePlugin || p.Type == spec.NetworkPlugin || p.Type == spec.LogPlugin)
}

func negative(d *time.Duration) bool { return d != nil && *d < 0 }

// distinct reports whether those items that have a key all have different ones.
func distinct[T any, K comparable](items []T, key func(T) (K, bool)) bool {
	seen := map[K]bool{}
	for _, item := range items {
		k, ok := key(item)
		if ok && seen[k] {
			return false
		}
		seen[k] = ok
	}
	return true
}

func validEndpoint(e *spec.EndpointSpec) (err error) {
	if e == nil {
		return nil
	}
	for _, p := range e.Ports {
		err = cmp.Or(err,
			require(p.Protocol <= spec.SCTP && p.Mode <= spec.PublishHost, "a port's protocol or mode is unknown"),
			atMost("port", uint64(max(p.Published, p.Target)), math.MaxUint16),
			require(e.Mode != spec.EndpointDNSRR || p.Mode == spec.PublishHost, "a dnsrr service cannot have an ingress port"),
		)
	}
	named := func(p spec.Port) (store.PortNumber, bool) { return store.NumberOf(p), p.Published != 0 }
	return cmp.Or(err, require(distinct(e.Ports, named), "a port is published twice"))
}

func validUpdate(c *spec.UpdateConfig) error {
	if c == nil {
		return nil
	}
	return cmp.Or(
		atMost("parallelism", c.Parallelism, MaxParallelism),
		require(c.Delay >= 0 && !negative(c.Monitor), "an update delay or monitor period is negative"),
		require(c.MaxFailureRatio >= 0 && c.MaxFailureRatio <= 1, "a failure ratio must be from 0 to 1"),
	)
}

func validNetwork(n *spec.NetworkSpec) error {
	if _, err := store.ParseSubnets(n); err != nil {
		return refusal.Invalid("%w", err)
	}
	return cmp.Or(
		validDNSName(n.Name),
		require(!n.Attachable || !n.Ingress, "the ingress network cannot be attachable"),
		require(n.Driver == "" || !store.IsIngress(n), "the ingress network must be an overlay"),
		require(!strings.ContainsFunc(n.Driver, unicode.IsSpace), "the driver's name is malformed"),
	)
}

func validNode(n *spec.NodeSpec) error {
	return require(n != nil && n.Availability <= spec.Drain && n.Role <= spec.Manager, "a node needs a spec with a known availability and role")
}

// ValidJoin checks what a node brings when it joins.
func ValidJoin(req *spec.Request) error {
	says := cmp.Or(req.Description, &spec.NodeDescription{})
	capacity := says.Capacity
	return cmp.Or(
		require(req.Node != "", "a node must bring an ID"),
		validNode(cmp.Or(req.NodeSpec, &spec.NodeSpec{})),
		require(capacity.NanoCPUs >= 0 && capacity.Memory >= 0, "a node's CPUs or memory are negative"),
		validGeneric(says.Generic),
		require(!slices.ContainsFunc(says.Plugins, func(p spec.Plugin) bool { return !validPlugin(p) }), "a plugin is malformed"),
	)
}

func validVolume(v *spec.VolumeSpec) error {
	return cmp.Or(
		require(v.Name != "" && v.Driver != "", "a volume needs a name and a driver"),
		require(v.Access <= spec.SingleNodeExclusive && v.Availability <= spec.Drain, "a volume's access mode or availability is unknown"),
	)
}

func validSecret(s *spec.SecretSpec) error {
	if s.Driver != "" {
		return validFileName(s.Name)
	}
	return cmp.Or(validFileName(s.Name), validData(s.Data, spec.SecretSizeLimit))
}

func validConfig(c *spec.ConfigSpec) error {
	return cmp.Or(validFileName(c.Name), validData(c.Data, spec.ConfigSizeLimit))
}

func validData(data spec.Payload, limit int) error {
	if len(data.Bytes) == 0 || len(data.Bytes) >= limit {
		return refusal.Invalid("the data must be from 1 to %d bytes", limit-1)
	}
	return nil
}
