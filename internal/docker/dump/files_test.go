package dump

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/swarmspec/swarmspec/spec"
)

const dumps = "../../../testdata/dumps/"

var usualKinds = []spec.Kind{spec.KindConfig, spec.KindNetwork, spec.KindNode, spec.KindSecret, spec.KindService, spec.KindTask}

// text is the files that match a pattern, one after another.
func text(t *testing.T, pattern string) (all string) {
	t.Helper()
	paths, err := filepath.Glob(dumps + pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		all += string(content)
	}
	return all
}

func fromText(text string) (*Dump, error) { return ReadFiles([]string{Stdin}, strings.NewReader(text)) }

func mustRead(t *testing.T, text string) *Dump {
	t.Helper()
	d, err := fromText(text)
	require.NoError(t, err)
	return d
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666))
	}
	return folder
}

func TestEveryFormReadsTheSame(t *testing.T) {
	arrays := text(t, "healthy/cli/*")
	want := mustRead(t, arrays)
	require.Equal(t, usualKinds, want.Kinds)
	require.Equal(t, []int{3, 5, 1, 1}, []int{len(want.Nodes), len(want.Services), len(want.Secrets), len(want.Configs)})

	var lines bytes.Buffer
	for decoder := json.NewDecoder(strings.NewReader(arrays)); decoder.More(); {
		var objects []json.RawMessage
		require.NoError(t, decoder.Decode(&objects))
		for _, object := range objects {
			require.NoError(t, json.Compact(&lines, object))
			lines.WriteString("\n\n")
		}
	}
	crlf := strings.ReplaceAll(arrays, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	for name, form := range map[string]string{
		"one object a line": lines.String(), "PowerShell 5": utf16, "UTF-8 with a mark": "\ufeff" + crlf,
		"twice":                    arrays + arrays,
		"from a bug report":        "```console\n$ docker inspect ...\n" + arrays + "# that is all\n```",
		"after prompts":            "me@host:~$ docker ps\n[root@host ~]# sudo docker ps\nPS C:\\> docker ps\r\n" + arrays,
		"joined, each with a mark": strings.ReplaceAll("\ufeff"+crlf, "\n[", "\n\ufeff["),
		"times with spaces":        strings.ReplaceAll(arrays, "-25T", "-25 "),
	} {
		assert.Equal(t, want, mustRead(t, form), name)
	}
}

func TestAnEmptyListIsKnownByItsNameOrByElimination(t *testing.T) {
	some := text(t, "leak/api/n*") + text(t, "leak/api/services.json")
	for _, test := range []struct {
		files map[string]string
		known []spec.Kind
	}{
		{map[string]string{"a": some}, nil},
		{map[string]string{"a": some, "Secrets.txt": "[]"}, []spec.Kind{spec.KindSecret}},
		{map[string]string{"a": some, "secrets.json": ""}, nil},
		{map[string]string{"a": some, "b": "[]", "c": "[]"}, nil},
		{map[string]string{"a": some + "[][ ]", "tasks": "[]"}, []spec.Kind{spec.KindTask, spec.KindSecret, spec.KindConfig}},
	} {
		d, err := ReadFiles([]string{folderOf(t, test.files)}, nil)
		require.NoError(t, err)
		assert.ElementsMatch(t, append(test.known, spec.KindService, spec.KindNode, spec.KindNetwork), d.Kinds)
	}
}

func TestBadInputGetsThePlaceTheCauseAndTheCommand(t *testing.T) {
	services, tasks := text(t, "healthy/cli/service*"), text(t, "healthy/cli/task*")
	firstLines := func(text string, n int) string { return strings.Join(strings.SplitAfter(text, "\n")[:n], "") }
	for input, want := range map[string]string{
		firstLines(services, 90):                                          `:91: the JSON is cut short.*docker service inspect`,
		firstLines(tasks, 14):                                             `:15: the JSON is cut short.*docker service ps`,
		strings.TrimSuffix(services, "]\n"):                               `cut short`,
		strings.Replace(services, "pause", "pa\nuse", 1):                  `:\d\d: the JSON is broken.*docker service inspect`,
		services[len(firstLines(services, 8)):]:                           `:1: .*lacks its start.*docker service inspect`,
		"$ docker service inspect x\nError: no such service\n" + services: `:2: .*a message`,
		"\nID:\t\tabc\nName:\t\tweb\nService Mode:\tGlobal\n":             `:2: .*--pretty.*docker service inspect`,
		"ID:\t\t\tabc\nStatus:\n Availability:\tActive\n":                 `:1: .*--pretty.*docker node inspect`,
		"ID    NAME   MODE   REPLICAS   IMAGE\n":                          `:1: .*table.*docker service inspect`,
		`{"ID":"abc","Mode":"global","Name":"web"}`:                       `:1: .*a line from ls or ps`,
		"\n" + `{"message":"This node is not a swarm manager."}`:          `:2: .*refusal: This node is not`,
		strings.Replace(tasks, "10.0.0.0/24", "hunter2", 1):               `:\d+: .*IPAMOptions.Configs.0.Subnet has a value`,
		`[{"swarmspec_state":2}]`:                                         `format 2`,
		text(t, "healthy*/api/info.json"):                                 `more than one swarm`,
		text(t, "healthy*/cli/*"):                                         `more than one swarm`,
		"[]":                                                              `nothing of a swarm`,
	} {
		_, err := fromText(input)
		if assert.Error(t, err, want) {
			assert.Regexp(t, "^standard input.*"+want, err.Error())
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestAFolderMayHoldOtherFilesButNoBrokenOnes(t *testing.T) {
	files := map[string]string{
		"a": text(t, "leak/api/services.json"), "notes.txt": "it broke at 3", "package.json": `{"private":true}`,
	}
	d, err := ReadFiles([]string{folderOf(t, files)}, nil)
	require.NoError(t, err)
	assert.Len(t, d.Notes, 2)

	files["b"] = text(t, "healthy/cli/task*")[:900]
	_, err = ReadFiles([]string{folderOf(t, files)}, nil)
	assert.ErrorContains(t, err, "cut short")
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestInputPastALimitIsRefused(t *testing.T) {
	path := filepath.Join(folderOf(t, map[string]string{"sparse": ""}), "sparse")
	require.NoError(t, os.Truncate(path, maxBytes+1))
	_, err := ReadFiles([]string{path}, nil)
	assert.ErrorIs(t, err, errTooLarge)

	_, err = ReadFiles([]string{Stdin}, io.MultiReader(strings.NewReader(`[{"ID":"`), endless('a')))
	assert.ErrorIs(t, err, errObjectTooLarge)

	c := newCollector()
	c.count = maxObjects
	_, err = c.read("many", strings.NewReader(text(t, "leak/api/nodes.json")))
	assert.ErrorIs(t, err, errTooMany)
}

func TestAChoiceOfObjectsIsSeenToBeOne(t *testing.T) {
	d := mustRead(t, text(t, "healthy/cli/*"))
	require.Empty(t, d.Gaps())
	for kind, cut := range map[spec.Kind]func(*Dump){
		spec.KindService: func(d *Dump) { d.Services = d.Services[:1] },
		spec.KindNode:    func(d *Dump) { d.Nodes = d.Nodes[:1] },
		spec.KindNetwork: func(d *Dump) { d.Networks = d.Networks[1:] },
		spec.KindTask:    func(d *Dump) { d.Tasks = d.Tasks[:1] },
		spec.KindSecret:  func(d *Dump) { d.Secrets = nil },
		spec.KindConfig:  func(d *Dump) { d.Configs = nil },
	} {
		part := *d
		cut(&part)
		assert.Contains(t, part.Gaps(), kind)
		assert.Len(t, part.Gaps(), 1)
	}
}

func TestOnlyTheAPIsOwnInfoMakesListsWhole(t *testing.T) {
	info := text(t, "healthy/api/info.json")
	assert.True(t, mustRead(t, text(t, "healthy/cli/*")+info).Unfiltered)
	assert.False(t, mustRead(t, text(t, "healthy/cli/*")+strings.Replace(info, "{", `{"ClientInfo":{},`, 1)).Unfiltered)
}

func TestASavedStateKeepsNothingConfidential(t *testing.T) {
	original := strings.NewReplacer(
		`"Isolation":"default"`, `"Env":["KEY=hunter2"],"Command":["hunter2"],"Args":["hunter2"],"Labels":{"a":"hunter2"},`+
			`"Healthcheck":{"Test":["hunter2"]},`+
			`"Mounts":[{"Type":"volume","VolumeOptions":{"DriverConfig":{"Options":{"o":"hunter2"}}}}]`,
		`"Placement":{}`, `"Placement":{"Constraints":["node.labels.zone != East"]},"LogDriver":{"Options":{"token":"hunter2"}}`,
		`"Labels":{},"Role"`, `"Labels":{"zone":"east","rack":"hunter2"},"Role"`,
		`"Labels":{}`, `"Labels":{"auth":"hunter2","zone":"hunter2"}`,
		`"Engine":{`, `"Engine":{"Labels":{"zone":"hunter2"},`,
		`"Message":"started"`, `"Message":"hunter2","Err":"exec: hunter2"`,
		`"Options":{"com`, `"Options":{"key":"hunter2","com`,
	).Replace(text(t, "healthy/api/*"))
	d := mustRead(t, original)
	var file strings.Builder
	require.NoError(t, d.Save(&file))

	assert.NotContains(t, file.String(), "hunter2")
	assert.NotContains(t, file.String(), "bWFkZS11cAo=")
	assert.Contains(t, file.String(), `"zone":"east"`)
	assert.True(t, json.Valid([]byte(file.String())))

	again := mustRead(t, file.String())
	d.Redacted = true
	assert.Equal(t, d.Facts, again.Facts)
	assert.Equal(t, d.ids(), again.ids())
	assert.Len(t, again.Configs, 1)
}

func TestASavedStateIsNotMixedWithOtherFiles(t *testing.T) {
	services := text(t, "healthy/api/services.json")
	var state strings.Builder
	require.NoError(t, mustRead(t, services).Save(&state))
	for _, name := range []string{"a-state.json", "z-state.json"} {
		_, err := ReadFiles([]string{folderOf(t, map[string]string{name: state.String(), "services.json": services})}, nil)
		require.ErrorIs(t, err, errMixed)
		assert.ErrorContains(t, err, name)
	}
	_, err := fromText(state.String() + services)
	assert.ErrorIs(t, err, errMixed)
}
