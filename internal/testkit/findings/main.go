// Command findings writes docs/findings.md from the headers of SwarmKit's
// scenarios, their mends and their measurements. Run it from the repository's root.
package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"text/template"
)

const pageFile = "docs/findings.md"

//go:embed findings.md.tmpl
var pageTemplate string

func main() {
	text, err := render(os.DirFS("."))
	if err == nil {
		err = os.WriteFile(pageFile, text, 0o600)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func render(root fs.FS) ([]byte, error) {
	rows, err := readFaults(root)
	if err != nil {
		return nil, err
	}
	t, err := template.New(pageFile).Option("missingkey=zero").Funcs(template.FuncMap{
		"issue": func(name string) string {
			return fmt.Sprintf("[%s](https://github.com/%s)", name, strings.Replace(name, "#", "/issues/", 1))
		},
		"either": cmp.Or[string],
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = t.Execute(&text, faults(rows))
	return text.Bytes(), err
}

// The template picks from the rows with the methods of faults.
type faults []*fault

func (all faults) where(keep func(*fault) bool) faults {
	return slices.DeleteFunc(slices.Clone(all), func(f *fault) bool { return !keep(f) })
}

func (all faults) Counted() faults   { return all.LeftOutAs("") }
func (all faults) Confirmed() faults { return all.where((*fault).confirmed) }

func (all faults) Mended() faults {
	return all.where(func(f *fault) bool { return f.Mend != "" })
}

func (all faults) LeftOutAs(reason string) faults {
	return all.where(func(f *fault) bool { return f.NotCounted == reason })
}

func (all faults) About(topic string) faults {
	return all.where(func(f *fault) bool { return f.Topic == topic })
}

func (all faults) MetBy(who string) faults {
	return all.where(func(f *fault) bool { return f.MetBy == who })
}

func (all faults) Worst() faults {
	worst := all.where(func(f *fault) bool { return f.Rank > 0 })
	slices.SortFunc(worst, func(a, b *fault) int { return a.Rank - b.Rank })
	return worst
}
