package scenario

import (
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// What Docker's client makes of the flags of the opaque value. All that matters
// is whether a command changes the value, since that replaces the tasks.

// unsetBy has the flags that one value unsets, with that value.
var unsetBy = map[string]string{
	"args": "", "entrypoint": "", "workdir": "", "user": "", "hostname": "", "stop-signal": "", "credential-spec": "",
	"isolation": "default", "limit-cpu": "0", "limit-memory": "0", "limit-pids": "0", "oom-score-adj": "0",
	"health-cmd": "", "health-retries": "0", "health-interval": "0s", "health-timeout": "0s",
	"health-start-period": "0s", "health-start-interval": "0s",
}

// editRestAsClient applies a flag that the client reads otherwise than the
// language does, and reports whether it was one.
func editRestAsClient(s *serviceSpec, arg Arg) bool {
	name, value := arg.option.name, arg.value.String()
	host, address, hasAddress := strings.Cut(value, ":")
	switch zero, unsets := unsetBy[name]; {
	case unsets && (value == zero || value == ""):
		dropOpaque(s, name, "")
	case name == "host":
		// A name may have several addresses.
		setOpaque(s, "host."+digest(host), address, "")
	case name == "host-rm" && hasAddress:
		dropOpaque(s, "host."+digest(host), address)
	case name == "host-rm":
		dropAllOpaque(s, "host."+digest(host))
	case name == "log-driver":
		dropAllOpaque(s, "log-opt")
		return false
	case name == "cap-add", name == "cap-drop", name == "no-healthcheck":
	default:
		return false
	}
	return true
}

func dropAllOpaque(s *serviceSpec, flag string) {
	kept := slices.DeleteFunc(strings.Fields(s.Task.Opaque), func(w string) bool { return strings.HasPrefix(w, flag) })
	s.Task.Opaque = strings.Join(kept, " ")
}

func hasOpaque(s *serviceSpec, flag, key string) bool {
	return strings.Contains(s.Task.Opaque, opaquePrefix(flag, key))
}

// editCapabilities follows the client, where adding what was dropped only undoes
// the drop, and the other way round.
func (a Args) editCapabilities(s *serviceSpec) {
	const all, reset = "ALL", "RESET"
	named := func(flag string) (names []string) {
		for _, name := range a.values(flag) {
			if name = strings.TrimPrefix(strings.ToUpper(name), "CAP_"); name == reset {
				dropAllOpaque(s, flag)
			} else if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return names
	}
	shift := func(name, from, to string) {
		if hasOpaque(s, from, name) {
			dropOpaque(s, from, name)
		} else {
			setOpaque(s, to, name, "")
		}
	}
	added, dropped := named("cap-add"), named("cap-drop")
	for _, name := range dropped {
		if !slices.Contains(added, name) {
			shift(name, "cap-add", "cap-drop")
		}
	}
	for _, name := range added {
		shift(name, "cap-drop", "cap-add")
	}
	for _, flag := range []string{"cap-add", "cap-drop"} {
		if hasOpaque(s, flag, all) {
			dropAllOpaque(s, flag)
			setOpaque(s, flag, all, "")
		}
	}
}

// editHealth keeps a word for the check itself, which outlasts its settings.
func (a Args) editHealth(s *serviceSpec, update bool) {
	switch {
	case a.last("no-healthcheck") == "true":
		dropAllOpaque(s, "health")
		setOpaque(s, "no-healthcheck", "", "")
	case a.setsHealth(update), update && a.has("no-healthcheck"):
		dropOpaque(s, "no-healthcheck", "")
		setOpaque(s, "health", "", "")
	}
}

func (a Args) setsHealth(update bool) bool {
	if update {
		return a.has("health-")
	}
	retries := a.last("health-retries")
	return a.has("health-interval", "health-timeout", "health-start") ||
		a.last("health-cmd") != "" || retries != "" && retries != "0"
}

// unfitRest says why the opaque flags are refused, if they are.
func (a Args) unfitRest() string {
	if a.last("no-healthcheck") == "true" && a.setsHealth(updateAsDocker.In(a)) {
		return "--no-healthcheck conflicts with the --health flags"
	}
	if limit, err := parseBytes(a.last("limit-memory")); err == nil && limit != 0 && limit < spec.LeastMemory {
		return "the memory limit must be at least 4M"
	}
	targets := map[string]bool{}
	for _, text := range a.values(Mounted.name) {
		m, _, _ := parseMount(text)
		if targets[m.Target] {
			return "two mounts have the target " + m.Target
		}
		targets[m.Target] = true
	}
	return ""
}
