// Command api prints the Go names that the manual shows, and all that their
// types need, one fact a line. It reads the checkout that it is run in.
package main

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

var public = []string{"spec", "model", "impl", "linearizability", "conformance", "simulate"}

func main() {
	all := flag.Bool("all", false, "print every exported name, whether or not the manual shows it")
	flag.Parse()
	log.SetFlags(0)
	packages, err := load()
	if err != nil {
		log.Fatal(err)
	}
	manual, err := readManual()
	if err != nil {
		log.Fatal(err)
	}
	s := newSurface(packages)
	for _, p := range packages {
		if err := s.addShown(p, manual, *all); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(strings.Join(s.facts(), "\n"))
}

// load reads the compiler's own account of each public package.
func load() (packages []*types.Package, err error) {
	exports, imports := map[string]string{}, []string{}
	for _, name := range public {
		list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", "./"+name)
		list.Stderr = os.Stderr
		line, err := list.Output()
		if err != nil {
			return nil, fmt.Errorf("go list ./%s: %w", name, err)
		}
		imported, file, _ := strings.Cut(strings.TrimSpace(string(line)), " ")
		exports[imported], imports = file, append(imports, imported)
	}
	open := func(imported string) (io.ReadCloser, error) { return os.Open(exports[imported]) }
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", open)
	for _, imported := range imports {
		p, err := compiled.Import(imported)
		if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func readManual() (manual string, err error) {
	pages, _ := filepath.Glob("docs/*.md") // The pattern is well formed.
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			return "", err
		}
		manual += string(text)
	}
	return manual, nil
}

// addShown adds what the manual shows of a package: names such as spec.System,
// or all of them if it says to read `go doc ./spec`.
func (s *surface) addShown(p *types.Package, manual string, all bool) error {
	if all || strings.Contains(manual, "go doc ./"+p.Name()) {
		for _, name := range p.Scope().Names() {
			s.add(p.Scope().Lookup(name))
		}
	}
	for _, match := range regexp.MustCompile(`(?m)(?:^|[^\w./])`+p.Name()+`\.([A-Z]\w*)`).FindAllStringSubmatch(manual, -1) {
		o := p.Scope().Lookup(match[1])
		if o == nil {
			return fmt.Errorf("the manual shows %s.%s, and there is no such name", p.Name(), match[1])
		}
		s.add(o)
	}
	return nil
}
