// Package tutorial keeps docs/tutorial.md true, by doing what the page says in a
// copy of the repository. It follows three kinds of code block, in their order:
//
//   - diff: a line "--- PATH", then the line to take out and the line to put in.
//   - swarm: a file to save, named by the comment on its first line.
//   - console: one command after "$ ", then its output, in which "..." stands for
//     any text. The command must fail exactly if that output has the word FAIL.
package tutorial

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

var follow = flag.Bool("commands", false, "run the tutorial's commands too, which is slow")

var codeBlock = regexp.MustCompile("(?ms)^```(diff|swarm|console)\n(.*?)\n```$")

// Without -commands, this checks only that the edits apply and undo each other.
func TestTheTutorialIsTrue(t *testing.T) {
	dir := t.TempDir()
	if *follow {
		copyRepository(t, dir)
	}
	edited := map[string]string{}
	for _, block := range codeBlock.FindAllStringSubmatch(read(t, "docs/tutorial.md"), -1) {
		first, rest, _ := strings.Cut(block[2], "\n")
		switch block[1] {
		case "diff":
			path := strings.TrimPrefix(first, "--- ")
			if edited[path] == "" {
				edited[path] = read(t, path)
			}
			edited[path] = patched(t, edited[path], rest)
			write(t, filepath.Join(dir, path), edited[path])
		case "swarm":
			write(t, filepath.Join(dir, strings.TrimPrefix(first, "# ")), block[2]+"\n")
		case "console":
			if *follow {
				run(t, dir, strings.TrimPrefix(first, "$ "), rest)
			}
		}
	}
	require.NotEmpty(t, edited, "the tutorial plants no bug")
	for path, text := range edited {
		assert.Equal(t, read(t, path), text, "the tutorial does not mend %s", path)
	}
}

func patched(t *testing.T, text, diff string) string {
	t.Helper()
	out, in, found := strings.Cut(strings.TrimPrefix(diff, "-"), "\n+")
	require.True(t, found, "want a - line and a + line:\n%s", diff)
	require.Equal(t, 1, strings.Count(text, out), "this must stand once in the file:\n%s", out)
	return strings.Replace(text, out, in, 1)
}

func run(t *testing.T, dir, command, shown string) {
	t.Helper()
	t.Log("$", command)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", command)
	cmd.Dir = dir
	// Without paths in its keys, Go's build cache serves the copy too.
	cmd.Env = append(os.Environ(), "GOFLAGS="+os.Getenv("GOFLAGS")+" -trimpath")
	output, err := cmd.CombinedOutput()
	if !shows(shown, string(output)) {
		t.Errorf("$ %s\nthe page shows:\n%s\n\nbut it printed:\n%s", command, shown, output)
	}
	assert.Equal(t, strings.Contains(shown, "FAIL"), err != nil, "$ %s\nended with: %v", command, err)
}

// shows reports whether the page shows the whole output, but for white space and
// for what it leaves out with "...".
func shows(shown, output string) bool {
	parts := strings.Split(shown, "...")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(oneLine(part))
	}
	return regexp.MustCompile("^" + strings.Join(parts, ".*") + "$").MatchString(oneLine(output))
}

func TestOnlyDotsHideOutput(t *testing.T) {
	const output = "FAIL a.b (must)\n  request 7 fits nowhere\n"
	assert.True(t, shows("FAIL a.b (must)\nrequest ... fits nowhere", output))
	assert.True(t, shows("FAIL a.b\n...", output))
	assert.False(t, shows("FAIL a.b", output))
	assert.False(t, shows("...\nrequest 8 fits nowhere", output))
	assert.False(t, shows("... request ... FAIL ...", output))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func copyRepository(t *testing.T, dir string) {
	t.Helper()
	list := exec.CommandContext(t.Context(), "git", "-C", root, "ls-files", "-z", "-co", "--exclude-standard")
	paths, err := list.Output()
	require.NoError(t, err)
	for path := range strings.SplitSeq(strings.TrimSuffix(string(paths), "\x00"), "\x00") {
		data, err := os.ReadFile(filepath.Join(root, path))
		if os.IsNotExist(err) {
			continue // Git lists a deleted file until that is staged.
		}
		require.NoError(t, err)
		write(t, filepath.Join(dir, path), string(data))
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
