package search

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario"
)

// Load reads scenario files, and all such files in and under folders. Each
// scenario is named by its path. Its opaque values are concealed here, so that
// no report or saved finding can show one.
func Load(paths ...string) ([]scenario.Scenario, error) {
	var all []scenario.Scenario
	var errs []error
	for _, path := range paths {
		files, err := scenarioFiles(path)
		errs = append(errs, err)
		for _, file := range files {
			s, err := scenario.Load(file)
			s.Name = file
			all, errs = append(all, s.Concealed()), append(errs, err)
		}
	}
	return all, errors.Join(errs...)
}

func scenarioFiles(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(name), scenario.Extension) {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no %s file", path, scenario.Extension)
	}
	return files, err
}
