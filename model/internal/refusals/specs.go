package refusals

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// The reasons to refuse a spec whatever the cluster holds.

const (
	longestName     = 63
	longestFileName = 64
	longestTag      = 128
	longestImage    = 255
)

// imageReference is [host[:port]/]path[:tag][@digest], with the path in lower
// case. A first part counts as a host only if it could not be a path's. Lengths
// are left to validImage: counted repeats would make every match slow.
var imageReference = func() *regexp.Regexp {
	const (
		label = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`
		host  = `(?:` + label + `(?:\.` + label + `)*|\[[0-9a-fA-F:]+\])(?::[0-9]+)?`
		part  = `[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*`
	)
	return regexp.MustCompile(`^(?:` + host + `/)?` + part + `(?:/` + part + `)*` +
		`(?::(\w[\w.-]*))?(?:@sha(256|384|512):([0-9a-f]+))?$`)
}()

func validImage(image string) bool {
	match := imageReference.FindStringSubmatch(image)
	if match == nil {
		return false
	}
	tag, bits, hex := match[1], match[2], match[3]
	return len(tag) <= longestTag && (hex == "" || bits == strconv.Itoa(4*len(hex)))
}

func (r *refuser) invalid(format string, args ...any) *Refusal {
	return r.must(spec.RuleAPIValidate, spec.InvalidArgument, format, args...)
}

// wellNamed accepts letters and digits, and punctuation between them.
func wellNamed(name string, longest int, punctuation string) bool {
	for i, c := range name {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		inner := i > 0 && i < len(name)-1
		if !alphanumeric && (!inner || !strings.ContainsRune(punctuation, c)) {
			return false
		}
	}
	return name != "" && len(name) <= longest
}

func (r *refuser) validName(name string) {
	if !wellNamed(name, longestName, "-_") {
		r.invalid("%q is no valid name", name).is(BadName).of(name)
	}
}

func (r *refuser) validFileName(name string) {
	if !wellNamed(name, longestFileName, "-_.") {
		r.invalid("%q is no valid name", name).is(BadFileName).of(name)
	}
}

func (r *refuser) validPayload(p spec.Payload, limit int) {
	if size := SizeOf(p); size == 0 || size >= limit {
		r.invalid("it has %d bytes", size).is(BadPayload)
	}
}

func (r *refuser) validService(s *spec.ServiceSpec) {
	r.validName(s.Name)
	r.validTask(&s.Task)
	r.validPlacement(&s.Task)
	r.validNeeds(&s.Task)
	if s.Mode == spec.NoMode || s.Mode > spec.GlobalJob {
		r.invalid("it has no mode")
	}
	if s.Mode.IsJob() && s.Update != nil {
		r.invalid("it is a job, and has update settings").is(JobWithUpdate)
	}
	if flaw := updateConfigFlaw(s.Update); flaw != "" {
		r.invalid("its update %s", flaw).is(BadUpdate)
	}
	r.validEndpoint(OrEmpty(s.Endpoint))

	// A count that does not fit a signed integer is past anyone's limit.
	ceiling := uint64(1 << 63)
	if r.hello.Live != nil {
		ceiling = 1 << 16 // The Engine API has no way to declare a limit.
	}
	past := func(n, limit uint64) bool { return n >= ceiling || limit > 0 && n > limit }
	lanes := max(UpdateConfig(s.Update).Parallelism, UpdateConfig(s.Rollback).Parallelism)
	if past(max(s.Replicas, s.Completions, s.MaxConcurrent), r.hello.Limits.Replicas) || past(lanes, r.hello.Limits.Parallelism) {
		r.may(spec.RuleAPIAccept, anyCode, "it passes a limit of the system")
	}
}

func (r *refuser) validTask(t *spec.TaskSpec) {
	switch {
	case !validImage(t.Image):
		r.invalid("%q is no image reference", t.Image).is(BadImage).of(t.Image)
	case len(t.Image) > longestImage/2 || len(t.Image) == 64:
		// The limit counts a default host, and 64 hex digits are an image ID.
		r.may(spec.RuleAPIValidate, spec.InvalidArgument, "its image reference may be too long")
	case t.Image[0] == '[':
		r.may(spec.RuleAPIValidate, spec.InvalidArgument, "older parsers take no IPv6 address for an image's registry")
	}
	if policy := OrEmpty(t.Restart); OrEmpty(policy.Delay) < 0 || policy.Window < 0 {
		r.invalid("its restart delay or window is negative").is(NegativeRestart)
	}
	if _, twice := lists.Repeated(t.Networks, func(n spec.NetworkRef) spec.NetworkID { return n.Network }); twice {
		r.may(spec.RuleAPIValidate, anyCode, "it joins a network twice")
	}
	if file, twice := lists.Repeated(t.Secrets, func(s spec.SecretRef) string { return s.File }); twice {
		r.invalid("two secrets go to file %q", file).is(SameFile).of(file)
	}
	if file, twice := lists.Repeated(t.Configs, func(c spec.ConfigRef) string { return c.File }); twice {
		r.invalid("two configs go to file %q", file).is(SameFile).of(file)
	}
}

func (r *refuser) validPlacement(t *spec.TaskSpec) {
	for _, text := range OrEmpty(t.Placement).Constraints {
		if !ParseConstraint(text).WellFormed() {
			r.invalid("%q is no constraint", text).is(BadConstraint).of(text)
		}
	}
	tooLittle := func(reserved, least int64) bool { return reserved != 0 && reserved < least }
	if tooLittle(t.Reservations.NanoCPUs, spec.LeastNanoCPUs) || tooLittle(t.Reservations.Memory, spec.LeastMemory) {
		r.invalid("it reserves less than 0.001 CPUs or 4 MiB").is(SmallReservation)
	}
	if target, twice := lists.Repeated(t.Mounts, func(m spec.Mount) string { return m.Target }); twice {
		r.invalid("two volumes go to %q", target)
	}
}

func (r *refuser) validNeeds(t *spec.TaskSpec) {
	for _, g := range t.Generic {
		if g.Kind == "" || g.Name != "" || g.Count < 0 {
			r.invalid("%q is no count of a generic resource", g)
		}
	}
	if kind, twice := lists.Repeated(t.Generic, func(g spec.GenericResource) string { return g.Kind }); twice {
		r.invalid("it reserves %q twice", kind)
	}
	if slices.Contains(t.VolumeDrivers, "") {
		r.invalid("it has a volume driver without a name")
	}
	if t.Container != "" {
		r.may(spec.RuleAPIValidate, anyCode, "it has the spec of a plain container")
	}
}

func (r *refuser) validEndpoint(e spec.EndpointSpec) {
	var named []spec.Port
	for _, p := range e.Ports {
		if e.Mode == spec.EndpointDNSRR && IngressPort(p) {
			r.invalid("it has an ingress port in dnsrr mode").is(DNSRRWithIngress)
		}
		if p.Published != 0 {
			named = append(named, p)
		}
	}
	if number, twice := lists.Repeated(named, NumberOf); twice {
		r.invalid("it names port %s twice", number).is(SamePort)
	}
}

func updateConfigFlaw(c *spec.UpdateConfig) string {
	switch {
	case c == nil:
	case c.Delay < 0 || OrEmpty(c.Monitor) < 0:
		return "delay or monitor is negative"
	case c.MaxFailureRatio < 0 || c.MaxFailureRatio > 1:
		return "failure ratio is outside 0..1"
	}
	return ""
}

func (r *refuser) validNetwork(n *spec.NetworkSpec) {
	r.validName(n.Name)
	if n.Ingress && n.Attachable {
		r.invalid("it is an attachable ingress network")
	}
	if n.Driver != "" && (store.IsIngress(n) || strings.ContainsFunc(n.Driver, unicode.IsSpace)) {
		r.may(spec.RuleAPIValidate, anyCode, "it cannot have the driver %q", n.Driver)
	}
	for _, text := range n.Subnets {
		subnet, flaw := ParseSubnet(text)
		if flaw != "" {
			r.invalid("%s", flaw)
		} else if !subnet.Prefix.Addr().Is4() || subnet.Prefix.String() != text.Subnet || SizeOnly(subnet) {
			r.may(spec.RuleAPIValidate, anyCode, "%s is no plain IPv4 subnet", text.Subnet)
		}
	}
}

// No rule says what a volume's spec must look like.
func (r *refuser) validVolume(v *spec.VolumeSpec) {
	complete := lists.Every(v.Secrets, func(s spec.VolumeSecret) bool { return r.Secret(s.Secret) != nil })
	if !complete || v.Driver == "" || !wellNamed(v.Name, longestName, "-_") {
		r.may(spec.RuleAPIValidate, anyCode, "it lacks a name, a driver or a secret")
	}
}

// supported lets a system refuse what it has said that it lacks.
func (r *refuser) supported(req *spec.Request) {
	if len(r.hello.Without) == 0 || req.Service == nil {
		return
	}
	s, asked := req.Service, req.Service.Features()
	// Docker's client sends this mode and these settings unasked, so the tester
	// does not hold them back. A system without the feature may take them or not.
	if s.Endpoint != nil && s.Endpoint.Mode == spec.EndpointVIP {
		asked = append(asked, spec.FeatureVIPs)
	}
	if req.Rollback || s.Rollback != nil {
		asked = Including(asked, spec.FeatureRollback)
	}
	for _, f := range asked {
		if !r.hello.Has(f) {
			r.may(spec.RuleAPIAccept, anyCode, "it asks for %s, which the system lacks", f)
		}
	}
}
