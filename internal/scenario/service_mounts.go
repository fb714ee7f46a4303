package scenario

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Mount is a cluster volume in a container: type=cluster,source=data,target=/data.
type Mount spec.Mount

// localMount is a mount of any other type, which is no business of the control plane.
type localMount struct{ text, target, driver string }

// Flags of a service's mounts.
var (
	Mounted   = mountFlag()
	MountDrop = valued("mount-rm", parseText).editing(func(s *serviceSpec, target Text) {
		s.Task.Mounts = without(s.Task.Mounts, func(m spec.Mount) bool { return m.Target == string(target) })
		dropLocalMount(s, string(target))
	})
)

func mountFlag() *Option[Mount] {
	local := valued("mount", func(s string) (localMount, error) {
		m, kind, err := parseMount(s)
		if err != nil || kind != "volume" {
			return localMount{text: s, target: m.Target}, err
		}
		driver, err := volumeDriverOf(s)
		return localMount{s, m.Target, driver}, err
	}).listed().needing(needOpaque).editing(addLocalMount)

	cluster := valued("mount", func(s string) (Mount, error) {
		m, _, err := parseMount(s)
		return m, err
	}).listed().needing(needMounts).editing(func(s *serviceSpec, v Mount) { s.Task.Mounts = append(s.Task.Mounts, spec.Mount(v)) })

	cluster.instead = func(text string) *option {
		if _, kind, _ := parseMount(text); kind != "cluster" {
			return local.option
		}
		return nil
	}
	return cluster
}

// volumeDriverOf is the plugin that a volume mount needs, if any.
func volumeDriverOf(mount string) (driver string, err error) {
	pairs, _ := splitFields(mount) // It has been parsed.
	for _, pair := range pairs {
		if key, value, _ := strings.Cut(pair, "="); strings.EqualFold(key, "volume-driver") {
			driver = value
		}
	}
	if driver == "" || driver == spec.LocalVolumeDriver {
		return "", nil
	}
	_, err = parseDriver(driver)
	return driver, err
}

// addLocalMount keeps the name of the driver in a word of the opaque value, where
// the mount's removal finds it.
func addLocalMount(s *serviceSpec, m localMount) {
	dropLocalMount(s, m.target)
	setOpaque(s, "mount", m.target, m.text)
	if m.driver != "" {
		setOpaque(s, "volume-driver", m.target, m.driver)
		addVolumeDriver(s, Text(m.driver))
	}
}

func dropLocalMount(s *serviceSpec, target string) {
	i := slices.IndexFunc(s.Task.VolumeDrivers, func(driver string) bool {
		return strings.Contains(s.Task.Opaque, opaquePrefix("volume-driver", target)+digest(driver))
	})
	if i >= 0 {
		s.Task.VolumeDrivers = slices.Concat(s.Task.VolumeDrivers[:i], s.Task.VolumeDrivers[i+1:])
	}
	dropOpaque(s, "volume-driver", target)
	dropOpaque(s, "mount", target)
}

// dropReplacedMounts makes room as Docker does: a new mount replaces an old one
// with its target, and two new ones with one target are both sent.
func (a Args) dropReplacedMounts(s *serviceSpec) {
	for _, arg := range a {
		switch m := arg.value.(type) {
		case Mount:
			MountDrop.edit(s, Text(m.Target), nil)
		case localMount:
			MountDrop.edit(s, Text(m.target), nil)
		}
	}
}

func (m localMount) String() string { return m.text }

func (m Mount) String() string {
	f := fields{"type=cluster", "source=" + m.Source, "target=" + m.Target}
	if m.ReadOnly {
		f = append(f, "readonly")
	}
	return f.String()
}

var mountTypes = []string{"cluster", "volume", "bind", "tmpfs", "image", "npipe"}

// bareField finds a source or target with no value, and the short form of "docker run".
var bareField = regexp.MustCompile(`(?i)(^|,)(target|dst|destination|source|src)(,|$)|^[^=]*$`)

func parseMount(s string) (m Mount, kind string, err error) {
	kind = "volume"
	if bareField.MatchString(s) {
		return m, kind, errors.New("want type=TYPE,source=NAME,target=PATH")
	}
	err = parseFields(s,
		textField("target|dst|destination", &m.Target),
		textField("source|src", &m.Source),
		field{"type", func(s string) error {
			if kind = strings.ToLower(s); !slices.Contains(mountTypes, kind) {
				return errors.New("want one of " + strings.Join(mountTypes, ", "))
			}
			return nil
		}},
		field{"readonly|ro", func(s string) (err error) {
			if m.ReadOnly, err = strconv.ParseBool(cmp.Or(s, "true")); err != nil {
				return errors.New("want true or false")
			}
			return nil
		}},
		ignoredField("consistency"),
		ignoredField("bind-propagation|bind-recursive|bind-nonrecursive|bind-create-src"),
		ignoredField("volume-driver|volume-opt|volume-label|volume-nocopy|volume-subpath"),
		field{"tmpfs-size", func(s string) error {
			_, err := parseBytes(s)
			return err
		}},
		ignoredField("tmpfs-mode"),
		ignoredField("image-subpath"))
	return m, kind, err
}
