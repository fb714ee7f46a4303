package main

import (
	"fmt"
	"io/fs"
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var repository = os.DirFS("../../..")

func TestThePageIsUpToDate(t *testing.T) {
	want, err := render(repository)
	require.NoError(t, err)
	got, err := fs.ReadFile(repository, pageFile)
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got), "run: go run ./internal/testkit/findings")
}

func TestTheReadmeHasTheThreeNumbers(t *testing.T) {
	rows, err := readFaults(repository)
	require.NoError(t, err)
	readme, err := fs.ReadFile(repository, "README.md")
	require.NoError(t, err)
	counted := faults(rows).Counted()
	assert.Contains(t, oneLine(string(readme)), fmt.Sprintf("[%d faults](docs/findings.md): %d have [a patch](docs/mends.md), and %d are confirmed",
		len(counted), len(counted.Mended()), len(counted.Confirmed())))
}

func TestAFaultyHeaderIsRefused(t *testing.T) {
	const row = "# Breaks: api.log\n# Effect: Bad.\n# Where: Here\n"
	for header, want := range map[string]string{
		"# Breaks: api.nope\n":                            "there is no rule",
		row + "# Who: anyone\n":                           "there is no field",
		row + "# Topic: api\n":                            "want either Topic",
		row + "# Not counted: harmless\n":                 "want either a mend or a Remedy",
		"# Breaks: api.log\n# Same as: gone\n":            "gone is no row",
		row + "# Not counted: harmless\n# Remedy: Try.\n": "other.edit has no row",
	} {
		_, err := readFaults(fstest.MapFS{
			scenariosDir + "/a.swarm": {Data: []byte("# A story.\n" + header + "service create web")},
			mendsDir + "/other.edit":  {},
		})
		assert.ErrorContains(t, err, want)
	}
}
