package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
	"github.com/swarmspec/swarmspec/spec"
)

// Preference is a label over whose values tasks are spread: spread=node.labels.zone.
type Preference string

// Platform is an operating system and an architecture: linux/arm64.
type Platform spec.Platform

// Flags that say where a service's tasks go.
var (
	Constraint     = constraints.addition().needing(needPlacement)
	ConstraintDrop = constraints.removal().needing(needPlacement)
	Spread         = preferences.addition().needing(needPlacement)
	SpreadDrop     = preferences.removal().needing(needPlacement)
	OnPlatform     = platforms.addition().needing(needPlacement)
	OnPlatformDrop = platforms.removal().needing(needPlacement)

	MaxPerNode = counted("replicas-max-per-node", 0, unbounded).needing(needPlacement).
			editing(func(s *serviceSpec, v Count) { placement(s).MaxPerNode = uint64(v) })
	ReserveCPU = valued("reserve-cpu", parseCPUs).needing(needPlacement).
			editing(func(s *serviceSpec, v CPUs) { s.Task.Reservations.NanoCPUs = int64(v) })
	ReserveMemory = valued("reserve-memory", parseBytes).needing(needPlacement).
			editing(func(s *serviceSpec, v Bytes) { s.Task.Reservations.Memory = int64(v) })
)

func placement(s *serviceSpec) *spec.Placement { return own(&s.Task.Placement, spec.Placement{}) }

// placementList is one of a placement's lists, whose elements E are typed as T.
type placementList[T Value, E comparable] struct {
	flag    string
	parse   func(string) (T, error)
	element func(T) E
	in      func(*spec.Placement) *[]E
}

var (
	constraints = placementList[Text, string]{
		"constraint", parseText, Text.String,
		func(p *spec.Placement) *[]string { return &p.Constraints },
	}
	preferences = placementList[Preference, string]{
		"placement-pref", parsePreference, func(v Preference) string { return string(v) },
		func(p *spec.Placement) *[]string { return &p.Spread },
	}
	platforms = placementList[Platform, spec.Platform]{
		"platform", parsePlatform, func(v Platform) spec.Platform { return spec.Platform(v) },
		func(p *spec.Placement) *[]spec.Platform { return &p.Platforms },
	}
)

func (l placementList[T, E]) addition() *Option[T] {
	return valued(l.flag, l.parse).listed().editing(func(s *serviceSpec, v T) {
		all := l.in(placement(s))
		*all = append(*all, l.element(v))
	})
}

func (l placementList[T, E]) removal() *Option[T] {
	return valued(l.flag+"-rm", l.parse).editing(func(s *serviceSpec, v T) {
		if s.Task.Placement != nil {
			all := l.in(placement(s))
			*all = without(*all, func(e E) bool { return e == l.element(v) })
		}
	})
}

func (p Preference) String() string { return "spread=" + string(p) }

func parsePreference(s string) (Preference, error) {
	strategy, label, ok := strings.Cut(s, "=")
	if !ok || !strings.EqualFold(strategy, "spread") {
		return "", errors.New("want spread=LABEL, such as spread=node.labels.zone")
	}
	return Preference(label), nil
}

func (p Platform) String() string { return p.OS + "/" + p.Arch }

func parsePlatform(s string) (Platform, error) {
	os, arch, _ := strings.Cut(s, "/")
	if s == "" || strings.Contains(arch, "/") {
		return Platform{}, errors.New("want OS/ARCH, such as linux/arm64")
	}
	return Platform{OS: os, Arch: arch}, nil
}

// What nodes offer besides CPU and memory, and what tasks need of it.

type (
	// Generic is a generic resource: gpu=2, or on a node also gpu=GPU-1a2b.
	Generic spec.GenericResource
	// Plugin is a driver that a node has: volume=acme.
	Plugin spec.Plugin
)

// Flags of a service.
var (
	ReserveGeneric = valued("generic-resource", parseReserved).listed().needing(needGeneric).
			editing(func(s *serviceSpec, v Generic) {
			all := append(slices.Clone(withoutKind(s.Task.Generic, v.Kind)), spec.GenericResource(v))
			s.Task.Generic = slices.SortedFunc(slices.Values(all), func(a, b spec.GenericResource) int {
				return cmp.Compare(a.Kind, b.Kind)
			})
		})
	ReserveGenericDrop = valued("generic-resource-rm", parseText).needing(needGeneric).
				editing(func(s *serviceSpec, kind Text) { s.Task.Generic = withoutKind(s.Task.Generic, string(kind)) })

	// NeededVolumeDriver stands for a mount with that volume-driver.
	NeededVolumeDriver     = valued("volume-driver", parseDriver).listed().needing(needPlugins).editing(addVolumeDriver)
	NeededVolumeDriverDrop = valued("volume-driver-rm", parseText).needing(needPlugins).
				editing(func(s *serviceSpec, name Text) {
			s.Task.VolumeDrivers = without(s.Task.VolumeDrivers, func(d string) bool { return d == string(name) })
		})
)

// Flags of "node join".
var (
	NodeGeneric    = valued("generic-resource", parseGeneric).needing(needGeneric)
	NodePlugin     = valued("plugin", parsePlugin).needing(needPlugins)
	NodePluginDrop = valued("plugin-rm", parsePlugin).needing(needPlugins)
)

func withoutKind(resources []spec.GenericResource, kind string) []spec.GenericResource {
	return without(resources, func(r spec.GenericResource) bool { return r.Kind == kind })
}

// addVolumeDriver keeps the list sorted, so that the order of mounts replaces no task.
func addVolumeDriver(s *serviceSpec, name Text) {
	i, _ := slices.BinarySearch(s.Task.VolumeDrivers, string(name))
	s.Task.VolumeDrivers = slices.Insert(slices.Clone(s.Task.VolumeDrivers), i, string(name))
}

// offeredGeneric replaces each kind that a flag names. A count of 0 takes the kind away.
func (a Args) offeredGeneric(offered []spec.GenericResource) []spec.GenericResource {
	var given []spec.GenericResource
	for _, arg := range a {
		if r, ok := NodeGeneric.Of(arg); ok {
			offered = withoutKind(offered, r.Kind)
			if r.Count > 0 || r.Name != "" {
				given = append(given, spec.GenericResource(r))
			}
		}
	}
	return slices.Concat(offered, given)
}

// checkOffer refuses what Docker's daemon does in its node-generic-resources.
func checkOffer(a Args) error {
	counted, seen := map[string]bool{}, map[Generic]bool{}
	for _, arg := range a {
		r, ok := NodeGeneric.Of(arg)
		if !ok {
			continue
		}
		if wasCounted, again := counted[r.Kind]; again && (wasCounted || r.Name == "" || seen[r]) {
			return fmt.Errorf("--generic-resource %s: a kind has one count, or names that differ", paste.Excerpt(r.String()))
		}
		counted[r.Kind], seen[r] = r.Name == "", true
	}
	return nil
}

// offeredPlugins is empty if the node has just the built-in ones.
func (a Args) offeredPlugins(before []spec.Plugin) []spec.Plugin {
	if !NodePlugin.In(a) && !NodePluginDrop.In(a) {
		return before
	}
	plugins := slices.Clone(before)
	if len(plugins) == 0 {
		plugins = spec.BuiltinPlugins()
	}
	for _, arg := range a {
		if p, ok := arg.value.(Plugin); ok {
			plugins = slices.DeleteFunc(plugins, func(other spec.Plugin) bool { return other == spec.Plugin(p) })
			if arg.option == NodePlugin.option {
				plugins = append(plugins, spec.Plugin(p))
			}
		}
	}
	if slices.Equal(plugins, spec.BuiltinPlugins()) {
		return nil
	}
	return plugins
}

// namesPlugin reports whether a service's flag names a driver that Docker does not come with.
func (a Arg) namesPlugin() bool {
	needed := spec.Plugin{Type: spec.LogPlugin, Name: a.value.String()}
	if m, ok := a.value.(localMount); ok {
		needed = spec.Plugin{Type: spec.VolumePlugin, Name: m.driver}
	} else if a.option != LogDriver.option || needed.Name == spec.NoLogDriver {
		return false
	}
	return needed.Name != "" && !slices.Contains(spec.BuiltinPlugins(), needed)
}

func (g Generic) String() string { return spec.GenericResource(g).String() }
func (p Plugin) String() string  { return spec.Plugin(p).String() }

func parseGeneric(s string) (Generic, error) {
	kind, value, _ := strings.Cut(s, "=")
	kind, value = strings.TrimSpace(kind), strings.TrimSpace(value)
	count, err := strconv.ParseInt(value, 10, 64)
	switch {
	case kind == "" || value == "" || strings.Contains(value, "="):
		return Generic{}, errors.New("want KIND=COUNT, such as gpu=2")
	case errors.Is(err, strconv.ErrSyntax):
		return Generic{Kind: kind, Name: value}, nil
	case err != nil || count < 0:
		return Generic{}, errors.New("want a count of 0 or more that fits in 63 bits")
	}
	return Generic{Kind: kind, Count: count}, nil
}

func parseReserved(s string) (Generic, error) {
	r, err := parseGeneric(s)
	if r.Name != "" {
		err = errors.New("a service reserves by count, as in gpu=2: only a node has names")
	}
	return r, err
}

var driverName = regexp.MustCompile(`^[[:alnum:]][[:alnum:]_.:/@-]*$`)

func parseDriver(s string) (Text, error) {
	if !driverName.MatchString(s) {
		return "", errors.New("want a plugin's name, such as acme or vendor/acme:1.2")
	}
	return Text(s), nil
}

func parsePlugin(s string) (Plugin, error) {
	kind, name, _ := strings.Cut(s, "=")
	p := Plugin{Type: spec.PluginType(strings.ToLower(kind)), Name: name}
	if p.Type != spec.VolumePlugin && p.Type != spec.NetworkPlugin && p.Type != spec.LogPlugin {
		return p, errors.New("want TYPE=NAME, where the type is volume, network or log")
	}
	_, err := parseDriver(name)
	return p, err
}
