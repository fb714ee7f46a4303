package edit_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/edit"
)

const source = "package p\ntype T struct {\nx int\n}\nfunc f() {\nif a &&\nb {\nc(1)\n}\n}\nfunc g() {\nc(1)\nc(2)\n}\n"

func newTree() *edit.Tree { return &edit.Tree{Root: fstest.MapFS{"p.go": {Data: []byte(source)}}} }

func apply(tree *edit.Tree, text string) error {
	patch, err := edit.Parse("m.edit", text, nil)
	if err != nil {
		return err
	}
	return tree.Apply(patch)
}

func TestEachKindOfEditHoweverTheFileWasSaved(t *testing.T) {
	for _, c := range []struct{ edit, old, new string }{
		{"file p.go\n- a && b\n+ d", "a &&\nb", "d"},
		{"in p.go g\n- c(1)\n+ d()\n- c(2)", "c(1)\nc(2)", "d()\n"},
		{"in p.go f\n- if\n...\n- }\n+ d()", "if a &&\nb {\nc(1)\n}", "d()"},
		{"in p.go f\nabove (1\n+ d()\n+ e()", "b {\n", "b {\nd()\ne()\n"},
		{"in p.go T\nbelow x\n+ y int", "x int\n", "x int\ny int\n"},
		{"in p.go f\nappend\n+ func h() {}", "}\nfunc g", "}\n\nfunc h() {}\nfunc g"},
	} {
		for _, text := range []string{
			c.edit,
			"\ufeff\n" + strings.ReplaceAll(c.edit, "\n", " \r\n"),
			strings.NewReplacer("in p.go ", "IN\tp.go\t", "file", "File", "above", "Above").Replace(c.edit),
		} {
			tree := newTree()
			patch, err := edit.Parse("m.edit", text, nil)
			require.NoError(t, err, text)
			assert.False(t, tree.Has(patch), text)
			require.NoError(t, tree.Apply(patch), text)
			assert.Equal(t, strings.Replace(source, c.old, c.new, 1), tree.Edited["p.go"], text)
			assert.True(t, tree.Has(patch), text)
		}
	}
}

func TestUnlessKnowsAnotherFormOfTheChange(t *testing.T) {
	for text, want := range map[string]bool{"c(1)": true, "c(2)": false} {
		patch, err := edit.Parse("m.edit", "in p.go f\nunless "+text+"\n- b\n+ d", nil)
		require.NoError(t, err)
		assert.Equal(t, want, newTree().Has(patch), text)
	}
}

func TestAnErrorNamesItsLineAndChangesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"file p.go\n- c(2)\n\n- c(1)": "m.edit:4: the text stands 2 times in p.go",
		"in p.go f\n- c(2)":           "m.edit:2: the text stands 0 times in f of p.go",
		"in p.go h\nappend\n+ x":      "m.edit:2: the declaration stands 0 times",
		"file q.go\n- a":              "m.edit:2: open q.go",
		"file ../p.go":                "m.edit:1: \"../p.go\" is not a path inside",
		"- a":                         "m.edit:1: a file line must come",
		"file p.go\n+ a":              "m.edit:2: a + line must follow",
		"file p.go\n...":              "m.edit:2: ... must stand between",
		"file p.go\n- a\n...":         "m.edit:2: the text to find is missing",
		"file p.go\nabove a":          "m.edit:2: the + lines to insert are missing",
		"rule api.log":                "m.edit:1: want file PATH",
		"# Only words.":               "m.edit: there is no edit",
	} {
		tree := newTree()
		assert.ErrorContains(t, apply(tree, text), want)
		assert.Empty(t, tree.Edited)
	}
}
