package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const original = `package p

const limit = 3

func f(n int) int {
	n++
	if n > limit {
		return 0
	}
	switch n {
	case 1:
		n--
	}
	// The end.
	println(n)
	return n
}
`

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachEditMarksItsBlocks(t *testing.T) {
	// Each block is FIRST-LAST:COUNTER. Counter 0 is for the start of f, 1 for its
	// switch, 2 for its end, 3 for the body of the if, and 4 for the case.
	cases := map[string]struct{ old, new, want string }{
		"statement": {"n++", "n += 2", "6-6:0"},
		"condition": {"n > limit", "n >= limit", "7-7:0 7-7:3"},
		"case":      {"case 1", "case 2", "11-11:1 11-11:4"},
		"removal":   {"\tprintln(n)\n", "", "15-15:2"},
		"emptied":   {"\t\tn--\n", "", "11-11:4"},
		"disabled":  {"\tn++", "\t// n++", "7-7:0"},
		"comment":   {"The end", "An end", ""},
		"constant":  {"limit = 3", "limit = 4", ""},
		"crlf":      {"\n", "\r\n", ""},
	}
	base, head := t.TempDir(), t.TempDir()
	write(t, filepath.Join(head, "api", "broken.go"), "package")
	write(t, filepath.Join(head, "ca", "server.go"), original)
	write(t, filepath.Join(base, "gone.go"), original)
	for name, c := range cases {
		write(t, filepath.Join(base, name+".go"), original)
		write(t, filepath.Join(head, name+".go"), strings.ReplaceAll(original, c.old, c.new))
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Join(head, manifestFile)), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := mark(base, head); err != nil {
		t.Fatal(err)
	}

	row := regexp.MustCompile(`First: (\d+), Last: (\d+), Count: &\w+\.Count\[(\d+)\], Near: false`)
	for name, c := range cases {
		var got []string
		for _, m := range row.FindAllStringSubmatch(read(t, filepath.Join(head, name+".go")), -1) {
			got = append(got, m[1]+"-"+m[2]+":"+m[3])
		}
		if slices.Sort(got); strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	if text := read(t, filepath.Join(head, "case.go")); !regexp.MustCompile(`First: 5, .*\[0\], Near: true`).MatchString(text) {
		t.Errorf("the start of the changed function is not marked as near:\n%s", text)
	}
	if read(t, filepath.Join(head, "ca", "server.go")) != original {
		t.Error("a package that the adapter replaces was rewritten")
	}
	manifest := read(t, filepath.Join(head, manifestFile))
	if !strings.Contains(manifest, `([]string{"gone.go"}, []string{"api/broken.go", "ca/server.go", `) {
		t.Errorf("the manifest is wrong:\n%s", manifest)
	}
}
