package translate

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// placeholders are what a template in a spec may name, as in {{.Task.Slot}}.
type placeholders struct {
	Service struct {
		ID, Name string
		Labels   map[string]string
	}
	Node struct {
		ID, Hostname string
		Platform     swarm.Platform
	}
	Task struct{ ID, Name, Slot string }
}

// checkTemplates finds the braces that were meant for some other program.
func checkTemplates(c *swarm.ContainerSpec) error {
	refuse := func(format string, args ...any) error { return WriteRefusal(spec.InvalidArgument, format, args...) }
	for _, entry := range c.Env {
		_, value, _ := strings.Cut(entry, "=")
		if err := checkTemplate(value); err != nil {
			return refuse("expanding env failed: expanding env %q: %v", entry, err)
		}
	}
	for _, m := range c.Mounts {
		if err := checkTemplate(m.Source); err != nil {
			return refuse("expanding mounts failed: expanding mount source %q: %v", m.Source, err)
		}
		if err := checkTemplate(m.Target); err != nil {
			return refuse("expanding mounts failed: expanding mount target %q: %v", m.Target, err)
		}
		volume := orZero(m.VolumeOptions)
		if err := checkValues(volume.Labels); err != nil {
			return refuse("expanding mounts failed: expanding volume labels: %v", err)
		}
		if err := checkValues(orZero(volume.DriverConfig).Options); err != nil {
			return refuse("expanding mounts failed: expanding volume driver config: %v", err)
		}
	}
	if err := checkTemplate(c.Hostname); err != nil {
		return refuse("expanding hostname failed: %v", err)
	}
	return nil
}

func checkValues(entries map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		if err := checkTemplate(entries[key]); err != nil {
			return fmt.Errorf("expanding map entry %q=%q: %w", key, entries[key], err)
		}
	}
	return nil
}

// repeating finds the actions with which a template may never end.
var repeating = regexp.MustCompile(`\{\{-?\s*(range|template|block)\b`)

func checkTemplate(text string) error {
	_, err := expand(text)
	return err
}

// expand runs a template for a made-up task, unless it repeats. Its functions make
// no text, since a few of them in a row could fill any memory.
func expand(text string) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	functions := template.FuncMap{"join": func(...string) string { return "" }}
	for name := range strings.FieldsSeq("print printf println html js urlquery") {
		functions[name] = func(...any) string { return "" }
	}
	t, err := template.New("expansion").Option("missingkey=error").Funcs(functions).Parse(text)
	if err != nil || repeating.MatchString(text) {
		return text, err
	}
	var p placeholders
	p.Service.ID, p.Service.Name, p.Node.ID, p.Node.Hostname = "serviceid", "servicename", "nodeid", "nodeHostname"
	p.Task.Name, p.Task.Slot = "taskname", "1"
	var expanded strings.Builder
	err = t.Execute(&expanded, &p)
	return expanded.String(), err
}
