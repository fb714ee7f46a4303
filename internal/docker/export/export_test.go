package export

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

func scriptOf(t *testing.T, text string) (string, []Gap) {
	t.Helper()
	sc, err := scenario.Parse("test.swarm", []byte(text))
	require.NoError(t, err)
	return Script(sc)
}

func TestEachStepBecomesDockersCommand(t *testing.T) {
	const create = "docker service create --detach --no-resolve-image --name web "
	const update = "docker service update --detach --no-resolve-image "
	for steps, want := range map[string]string{
		"service create web -p 8080:80": create +
			`--publish 8080:80 "$image" sh -c 'trap exit TERM; sleep 99999 & wait' app`,
		"service create --name web nginx:alpine nginx -t": create + "nginx:alpine nginx -t",
		"service create web --image broken --opaque a": create +
			"--env SWARMSPEC_OPAQUE=a no-such-registry.invalid/broken",
		"service create web --mode global-job": create +
			`--mode global-job "$image" sh -c 'sleep 1' app`,
		"service update web --image crashing": update +
			`--image "$image" --args 'sh -c "sleep 1; exit 1" crashing' web`,
		"service update web --publish-range 30002-30009":     update + "--publish-add 30002-30009:30002-30009 web",
		"service create web --image nginx --empty placement": create + "nginx",
		"service create web --image nginx --empty restart --empty rollback": create +
			"--restart-condition none --rollback-parallelism 0 nginx",
		"service scale web=3":                              "docker service scale --detach web=3",
		"network create n --subnet 10.1.0.0/30":            "docker network create --driver overlay --subnet 10.1.0.0/30 n",
		"secret create key --size 5":                       "yes | head -c 5 | docker secret create key -",
		"node update node1 --availability drain":           `docker node update --availability drain "$node1"`,
		"advance 1500ms":                                   "sleep 2",
		"swarm init --no-ingress\nservice ls":              "echo y | docker network rm ingress; settle",
		"service create web --restart-delay 1s &\nnode ls": "app\n\ndocker node ls",
	} {
		script, gaps := scriptOf(t, steps)
		assert.Contains(t, script, want+"\n", steps)
		assert.Empty(t, gaps, steps)
	}
}

func TestWhatDockerCannotDoIsNamed(t *testing.T) {
	for step, want := range map[string]string{
		"service create web --publish 70000:80": "above 65535",
		"commit fail":                           "no client can reach",
		"leader change":                         "the script asks for it",
		"service create web --publish 80/7":     "unknown protocol",
		"service update web --version stale":    "wrong version",
		"client 1: service ls":                  "one after another",
		`service create "a\x1b[2Jb\nreboot"`:    "not printable",
	} {
		script, gaps := scriptOf(t, step)
		require.Len(t, gaps, 1, step)
		assert.Contains(t, gaps[0].Why, want)
		assert.Contains(t, script, "\n# "+gaps[0].Step.String()+": "+gaps[0].Why+"\n")
	}
}

func TestAFlagThatDockerLacksDoesNotCostItsStep(t *testing.T) {
	for step, want := range map[string]string{
		"service create web --image nginx --network name=n,ip=10.0.0.9": "--name web --network name=n nginx",
		"service create web --image nginx --legacy-network n":           "--name web --network n nginx",
		"service create web --image nginx --platform linux/arm64":       "--name web nginx",
		"service create web --image nginx --absent endpoint":            "--name web nginx",
		"service update web --publish-add target=53,name=dns":           "--publish-add target=53 web",
		"service create job --mode replicated-job\nservice update job --replicas 2": "" +
			"scale --detach job=2\ndocker service update --detach --no-resolve-image job",
		"service update web --absent update --replicas 2": "--no-resolve-image --replicas 2 web",
	} {
		script, gaps := scriptOf(t, step)
		assert.Len(t, gaps, 1, step)
		assert.Contains(t, script, want+"\nsettle\n")
	}
}

func shell(t *testing.T, script string, args ...string) (dir, output string) {
	t.Helper()
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no shell")
	}
	cmd := exec.CommandContext(t.Context(), sh, args...)
	cmd.Dir, cmd.Stdin = t.TempDir(), strings.NewReader(script)
	// Only the script's own functions and the shell's builtins can run.
	cmd.Env = []string{"PATH=" + filepath.Join(cmd.Dir, "nothing")}
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	return cmd.Dir, string(out)
}

func TestTextStaysText(t *testing.T) {
	const text = "$(echo >a) `echo >b` '; echo >c; ' \\"
	quoted := `"` + strings.ReplaceAll(text, `\`, `\\`) + `"`
	script, _ := scriptOf(t, strings.ReplaceAll(`# TEXT
service create TEXT --label TEXT --image TEXT
service update TEXT --image app --args TEXT
node down TEXT
expect service TEXT --waiting TEXT
volume create TEXT --group TEXT
`, "TEXT", quoted))
	const stubs = `sleep() { :; }; docker() { [ "$2" = ls ] || [ "$1" = info ] || printf '%s\n' "$@"; }` + "\n"
	dir, output := shell(t, stubs+script)
	assert.Contains(t, output, "--name\n"+text+"\n--label\n"+text+"\n"+text+"\n")
	made, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, made)
}

// engineWith is a docker that has one object, and prints each command that is no read.
func engineWith(kind, name string) string {
	return `sleep() { :; }; docker() { case "$1 $2 $3" in info*) echo true;; "` + kind + ` ls --format") echo ` + name +
		`;; *" ls"*) ;; *) echo "docker $*";; esac; }` + "\n"
}

func TestAScriptStopsAtWhatIsNotItsOwn(t *testing.T) {
	for _, c := range []struct{ kind, steps, want string }{
		{"volume", "volume create data\nvolume rm data", "a volume named data"},
		{"volume", "service create web --mount src=data,dst=/d", "a volume named data"},
		{"network", "network create other\nnetwork rm data", "a network named data"},
		{"secret", "service create web --secret source=data,target=f", "a secret named data"},
		{"config", "config rm data", "a config named data"},
		{"config", "network rm ingress", "THROWAWAY"},
		{"config", "swarm init --no-ingress", "THROWAWAY"},
		{"config", "node rm node1 --force", "THROWAWAY"},
	} {
		script, _ := scriptOf(t, c.steps)
		_, output := shell(t, engineWith(c.kind, "data")+"(\n"+script+"\n); echo status $?")
		assert.Contains(t, output, c.want, c.steps)
		assert.Contains(t, output, "status 2", c.steps)
		assert.NotContains(t, output, "docker ", c.steps)
	}
}

func TestAScriptRemovesNothingByTheStartOfAnID(t *testing.T) {
	script, _ := scriptOf(t, "network create b\nnetwork rm a")
	_, output := shell(t, engineWith("network", "data")+script)
	assert.Contains(t, output, "docker network create")
	assert.NotContains(t, output, "docker network rm")
}

func TestEveryBundledScenarioMakesAScript(t *testing.T) {
	var all strings.Builder
	for _, sc := range scenarios.All() {
		script, _ := Script(sc)
		all.WriteString(script)
	}
	shell(t, all.String(), "-n")
}
