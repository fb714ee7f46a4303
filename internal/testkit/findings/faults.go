package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/internal/edit"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	scenariosDir = "testdata/swarmkit"
	mendsDir     = "adapters/swarmkit/mends"
	measuredFile = scenariosDir + "/measured.tsv"
)

// A fault is one row. docs/mends.md describes the header that it comes from.
type fault struct {
	Name, Path, Story, Steps string
	Rules                    []spec.Rule
	// A row that counts has Topic and MetBy, and any other has NotCounted.
	Topic, MetBy, NotCounted string
	Effect, Where, Remedy    string
	Upstream                 []string
	Rank                     int
	// Others are further scenarios that the same mend cures.
	Others []*fault
	sameAs string
	// Mend is the text of its mend, less the message.
	Mend string
	// Measured has the results of ci/mends and ci/docker, by measure.
	Measured map[string]string
}

var (
	topics  = []string{"crashes", "addresses", "volumes", "placement", "updates", "slots", "api"}
	reasons = []string{"unreachable", "deliberate", "harmless", "preference"}
	// label begins a field of a header, which runs up to the next.
	label   = regexp.MustCompile(`(?m)^([A-Z][a-z]+(?: [a-z]+)?): `)
	comment = regexp.MustCompile(`(?m)^#.*\n`)
)

func readFaults(root fs.FS) ([]*fault, error) {
	// The patterns are well-formed.
	files, _ := fs.Glob(root, scenariosDir+"/*"+scenario.Extension)
	racy, _ := fs.Glob(root, scenariosDir+"/racy/*"+scenario.Extension)
	mends, _ := fs.Glob(root, mendsDir+"/*"+edit.Extension)

	var all, rows []*fault
	byName := map[string]*fault{}
	for _, file := range append(files, racy...) {
		f, err := readFault(root, file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		all, byName[f.Name] = append(all, f), f
	}
	for _, f := range all {
		row := byName[f.sameAs]
		switch {
		case f.sameAs == "":
			rows = append(rows, f)
		case row == nil || row.sameAs != "":
			return nil, fmt.Errorf("%s: %s is no row", f.Path, f.sameAs)
		default:
			row.Others = append(row.Others, f)
		}
	}
	for _, mend := range mends {
		if f := byName[strings.TrimSuffix(path.Base(mend), edit.Extension)]; f == nil || f.sameAs != "" {
			return nil, fmt.Errorf("%s has no row in %s", mend, scenariosDir)
		}
	}
	slices.SortFunc(rows, func(a, b *fault) int { return strings.Compare(a.Name, b.Name) })
	return rows, readMeasured(root, byName)
}

func readFault(root fs.FS, file string) (*fault, error) {
	text, err := fs.ReadFile(root, file)
	if err != nil {
		return nil, err
	}
	sc, err := scenario.Parse(file, text)
	if err != nil {
		return nil, err
	}
	f := &fault{Name: sc.Name, Path: file, Steps: withoutComments(text), Measured: map[string]string{}}
	texts := label.Split(sc.Comment, -1)
	f.Story = oneLine(texts[0])
	for i, match := range label.FindAllStringSubmatch(sc.Comment, -1) {
		if err := f.set(match[1], oneLine(texts[i+1])); err != nil {
			return nil, err
		}
	}
	mend, err := fs.ReadFile(root, path.Join(mendsDir, f.Name+edit.Extension))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.Mend = withoutComments(mend)
	return f, f.validate()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func withoutComments(text []byte) string {
	return strings.TrimSpace(comment.ReplaceAllString(string(text), ""))
}

func (f *fault) set(key, value string) (err error) {
	texts := map[string]*string{
		"Same as": &f.sameAs, "Topic": &f.Topic, "Met by": &f.MetBy, "Not counted": &f.NotCounted,
		"Effect": &f.Effect, "Where": &f.Where, "Remedy": &f.Remedy,
	}
	switch {
	case texts[key] != nil:
		*texts[key] = value
	case key == "Upstream":
		f.Upstream = strings.Split(value, ", ")
	case key == "Rank":
		f.Rank, err = strconv.Atoi(value)
	case key == "Breaks":
		for id := range strings.SplitSeq(value, ", ") {
			rule, ok := spec.LookupRule(spec.RuleID(id))
			if !ok {
				return fmt.Errorf("there is no rule %q", id)
			}
			f.Rules = append(f.Rules, rule)
		}
	default:
		return fmt.Errorf("there is no field %q", key)
	}
	return err
}

func (f *fault) validate() error {
	counted := slices.Contains(topics, f.Topic) && (f.MetBy == "anyone" || f.MetBy == "timing")
	switch {
	case f.Story == "" || f.Rules == nil:
		return errors.New("want a story, and Breaks")
	case f.sameAs != "":
		return nil
	case f.Effect == "" || f.Where == "":
		return errors.New("want Effect and Where")
	case counted == slices.Contains(reasons, f.NotCounted):
		return fmt.Errorf("want either Topic %v and Met by [anyone timing], or Not counted %v", topics, reasons)
	case (f.Mend == "") == (f.Remedy == ""):
		return errors.New("want either a mend or a Remedy")
	}
	return nil
}

func readMeasured(root fs.FS, byName map[string]*fault) error {
	text, err := fs.ReadFile(root, measuredFile)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		cells := strings.Split(strings.TrimSpace(line), "\t")
		if len(cells) != 3 || byName[cells[0]] == nil {
			return fmt.Errorf("%s: want a scenario's name, a measure and a value, not %q", measuredFile, line)
		}
		byName[cells[0]].Measured[cells[1]] = cells[2]
	}
	return nil
}

// Engines has what real engines made of the fault, by their names. An engine that
// shows it by any of the row's scenarios has shown it.
func (f *fault) Engines() map[string]string {
	engines := map[string]string{}
	for _, shown := range append([]*fault{f}, f.Others...) {
		for measure, said := range shown.Measured {
			engine, ok := strings.CutPrefix(measure, "docker ")
			if ok && (engines[engine] == "" || confirms(said)) {
				engines[engine] = said
			}
		}
	}
	return engines
}

func confirms(said string) bool { return said == "confirmed" || said == "crashes it" }

func (f *fault) confirmed() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.Engines())), confirms)
}
