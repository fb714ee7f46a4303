package main

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sourceOf(t *testing.T, module string) *source {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", module).Output()
	require.NoError(t, err)
	return newSource(os.DirFS(strings.TrimSpace(string(dir))))
}

func TestEachMendAppliesAloneAndWithAllOthers(t *testing.T) {
	all, err := choose(os.DirFS("../../mends"), []string{"all"})
	require.NoError(t, err)
	swarmkit, docker := sourceOf(t, "github.com/moby/swarmkit/v2"), sourceOf(t, "github.com/docker/docker")
	for mends := range slices.Chunk(all, 1) {
		sources := map[project]*source{swarmkitProject: newSource(swarmkit.tree.Root), dockerProject: newSource(docker.tree.Root)}
		made, err := applyAll(mends, sources, io.Discard)
		require.NoError(t, err)
		assert.Len(t, made, 1, "%s is taken for made already", mends[0].name)
		_, err = sources[mends[0].project].mended()
		assert.NoError(t, err, mends[0].name)
	}

	sources := map[project]*source{swarmkitProject: swarmkit, dockerProject: docker}
	_, err = applyAll(all, sources, io.Discard)
	require.NoError(t, err)
	out := t.TempDir()
	require.NoError(t, writeFiles(out, sources))
	for p := range sources {
		sources[p] = newSource(os.DirFS(filepath.Join(out, string(p))))
	}
	again, err := applyAll(all, sources, io.Discard)
	require.NoError(t, err)
	for _, m := range again {
		t.Errorf("%s would be made twice", m.name)
	}
}

var examples = fstest.MapFS{
	"one.edit":   {Data: []byte("# Return two.\nin p.go f\n- 1\n+ 2")},
	"next.edit":  {Data: []byte("needs one\nin p.go f\nabove return\n+ println()")},
	"stale.edit": {Data: []byte("in p.go g\n- 1\n+ 3")},
	"ipam.edit":  {Data: []byte("in libnetwork/p.go f\n- 1\n+ 4")},
}

const example = "package p\n\nfunc f() int {\n\treturn 1\n}\n"

func TestChoosingMends(t *testing.T) {
	for list, want := range map[string]string{"next": "next one", "next,-one": "next", "all,-stale -ipam": "next one", ",one,one": "one"} {
		mends, err := choose(examples, []string{list})
		require.NoError(t, err)
		var names []string
		for _, m := range mends {
			names = append(names, m.name)
		}
		assert.Equal(t, want, strings.Join(names, " "))
	}
	for list, want := range map[string]string{"one,nope": `there is no mend "nope"`, "all,-nope": "there is no mend", ",": "no mend is chosen"} {
		_, err := choose(examples, []string{list})
		assert.ErrorContains(t, err, want)
	}
}

func TestAMendThatDoesNotApplyIsNamed(t *testing.T) {
	mends, err := choose(examples, []string{"all"})
	require.NoError(t, err)
	var notes strings.Builder
	mended := fstest.MapFS{"p.go": {Data: []byte(strings.Replace(example, "1", "2", 1))}}
	_, err = applyAll(mends, map[project]*source{swarmkitProject: newSource(mended)}, &notes)
	assert.ErrorContains(t, err, "stale no longer applies")
	assert.Equal(t, "ipam is left out: it is for the source of docker\none is skipped: this source has it already\n", notes.String())
}

func TestGitAppliesThePatchWhereDocker29HasTheFile(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{"daemon/libnetwork/p.go": {Data: []byte(example)}}))
	mends, err := choose(examples, []string{"ipam"})
	require.NoError(t, err)
	sources := map[project]*source{dockerProject: newSource(os.DirFS(dir))}
	made, err := applyAll(mends, sources, io.Discard)
	require.NoError(t, err)
	var patch bytes.Buffer
	require.NoError(t, printPatch(&patch, made, sources))

	apply := exec.CommandContext(t.Context(), "git", "apply")
	apply.Dir, apply.Stdin = dir, &patch
	said, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", said)
	result, err := os.ReadFile(filepath.Join(dir, "daemon/libnetwork/p.go"))
	require.NoError(t, err)
	assert.Contains(t, string(result), "return 4")
}

func TestASwitchLeadsToTheBodyWithoutItsMend(t *testing.T) {
	const program = "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Print(f()) }\n\nfunc f() (n int) {\n\treturn 1\n}\n"
	mends, err := choose(fstest.MapFS{
		"ten.edit":     {Data: []byte("in p.go f\n- return\n+ return 10 +")},
		"hundred.edit": {Data: []byte("in p.go f\nabove return\n+ defer func() { n += 100 }()")},
	}, []string{"all"})
	require.NoError(t, err)
	s := newSource(fstest.MapFS{"p.go": {Data: []byte(program)}})
	sources := map[project]*source{swarmkitProject: s}
	made, err := applyAll(mends, sources, io.Discard)
	require.NoError(t, err)
	require.NoError(t, s.addSwitches(made))
	dir := t.TempDir()
	require.NoError(t, writeFiles(dir, sources))
	for without, want := range map[string]string{"": "111", "ten": "101", "hundred": "11"} {
		t.Setenv(switchVariable, without)
		said, err := exec.CommandContext(t.Context(), "go", "run", filepath.Join(dir, "swarmkit", "p.go")).CombinedOutput()
		require.NoError(t, err, "%s", said)
		assert.Equal(t, want, string(said))
	}
}
