package scenario

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const sample = `# A comment.
#
# And more.
swarm init --default-addr-pool 10.0.0.0/24 --default-addr-pool-mask-length 28 --nodes 2 --seed 7
network create Back --subnet 10.1.0.0/29 --gateway 10.1.0.6
service create web --network name=Back,alias=a,ip=10.1.0.2 --publish 80 --publish 53:53/udp --secret source=key,target=f
service update web --publish-add published=1,target=2,protocol=7,mode=host,name=n --restart-delay -1s &
step --count 3 --choice 9
service scale web=3
service create "" --image ""
service create "-a" --image "--b" --label "\x1b[0m <b>&"
client 1: service rm web --lose-reply
client 2: task report web.1 failed --old --from node2
node join big --cpus 0.5 --memory 1536M --label zone=a --role manager --platform linux/arm64 --topology region=r1,zone=a
volume create data --scope multi --sharing onewriter --group g --topology-required zone=a
service create job --mode replicated-job --max-concurrent 2 --constraint "node.labels.zone!=b" --reserve-memory -1K --tty=false
service update job --mount-add type=cluster,source=group:g,target=/d,readonly --placement-pref-add spread=node.labels.zone
service update job --env-rm A
service update job --publish-add 1-2:3-4/udp --network-again Back --replicas-max-per-node 18446744073709551615
volume rm data --force=false
volume publish data node1
advance 1m30s
expect reply not-found --rule api.not-found
`

func parse(t *testing.T, text string) Scenario {
	t.Helper()
	s, err := Parse("test.swarm", []byte(text))
	require.NoError(t, err)
	return s
}

func TestAScenarioPrintsAsItWasRead(t *testing.T) {
	s := parse(t, sample)
	assert.Equal(t, sample, s.String())
	assert.Equal(t, "test", s.Name)
	assert.True(t, s.Concurrent())
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	wide := func(order binary.AppendByteOrder) (text string) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + sample)) {
			text += string(order.AppendUint16(nil, unit))
		}
		return text
	}
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(sample, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(sample, "\n", "\r"),
		"BOM":             "\ufeff" + sample,
		"UTF-16LE":        wide(binary.LittleEndian),
		"UTF-16BE":        wide(binary.BigEndian),
		"blank lines":     "\n" + strings.ReplaceAll(sample, "\n", " \t\n\n  "),
		"no last newline": strings.TrimSpace(sample),
		"tabs":            strings.ReplaceAll(sample, " --", "\t--"),
		"no-break spaces": strings.ReplaceAll(sample, " --", "\u00a0--"),
		"continued lines": strings.ReplaceAll(sample, " --", " \\\n  --"),
		"no space before": strings.NewReplacer(" --", "\\\n  --", " &", "&").Replace(sample),
		"keyword case": strings.NewReplacer("service", "Service", "create", "CREATE", "--publish", "--Publish", "/udp",
			"/UDP", "failed", "Failed", "client", "Client", "mode=host", "Mode=Host").Replace(sample),
		"as in a terminal": strings.NewReplacer("\nservice", "\n$ service", "--publish ", "-p ", "--nodes ", "--nodes=",
			`--image ""`, "--image=''", "=3\n", "=3 # three\n").Replace(sample),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, sample, parse(t, text).String()) })
	}
}

func TestAnErrorNamesTheLineAndTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		"servce create web":                 `unknown step "servce": want one of advance, agents,`,
		"service make web":                  "service must be followed by one of create, inspect,",
		"service create":                    "service create: the name is missing",
		"service create web nginx":          `"web" stands where the service's name belongs`,
		"service update web --network back": `unknown flag "--network": try --network-add,`,
		"service ls&service ls":             `unexpected word "&"`,
		"service create nginx --name web":   "--name must come before the image",
		"service create -p 80:80 nginx:alpine": "" +
			`"nginx:alpine" stands where the service's name belongs`,
		"docker network inspect n || docker network create n":              `"||": no shell runs here`,
		"docker service ls; sudo systemctl restart docker":                 "unknown step",
		"docker service ls; service craete web":                            "service must be followed by",
		"service create web --zone A":                                      `unknown flag "--zone": docs/scenarios.md lists`,
		"network create back -x":                                           `unknown flag "-x": try --subnet, --ip-range,`,
		"network create back -d bridge":                                    "want overlay or a plugin",
		"docker service rm $(docker service ls -q)":                        `"$(docker": no shell runs here`,
		"docker service ls -q | xargs docker service rm":                   "no shell runs here",
		"$ for i in 1 2; do docker service rm a$i; done":                   `"for": no shell runs here`,
		"docker service create --name a --constraint node.id==$(cat id) b": "no shell runs here",
		"docker service create --name a b & docker service ls":             "& must end its line",
		"docker service create –name a b":                                  "a typographic dash",
		"docker swarm join --token T h:2377":                               "write node join NAME",
		"service create web -v /a:/b":                                      "a service takes --mount",
		"service create web --mount /a:/b":                                 "want type=TYPE,",
		"service create web --mount type=cluster,src=v,dst":                "want type=TYPE,",
		"service create web --mount type=tmpfs,dst=/a,tmpfs-size=1q":       "tmpfs-size: want a size",
		"service create web --memory-swap 1q":                              "want a size",
		"service create web --health-interval 5":                           "want a duration",
		"service create web --limit-pids many":                             "want a whole number",
		"volume create v --required-bytes 4Q":                              "want a size",
		"docker exec web sh":                                               "does not act on a swarm",
		"docker stack deploy -c a.yml a":                                   "simulate --record",
		"service create web -p 1-3:1-2":                                    "the two ranges differ in length",
		"service create web -p 127.0.0.1:80:80":                            "publishes on every address",
		"service create web --reserve-memory 5Q":                           "want a size such as 512M",
		"service create web --limit-memory 1e99":                           "want a size such as 512M",
		"service create web --reserve-cpu 1e999999":                        "want a number of CPUs",
		"service create web --mount type=clustr":                           "type: want one of cluster,",
		"service create web --mount src=a":                                 "target= is missing",
		"service create web --mount dst=/a,rw=1":                           `unknown field "rw"`,
		"service create web --placement-pref zone":                         "want spread=LABEL",
		"node join n --topology z1":                                        "want a place such as",
		"service create web --publish-range 5":                             "want FIRST-LAST, up to 4096 ports",
		"service create web --publish-range 1-4097":                        "want FIRST-LAST, up to 4096 ports",
		"service create web -p 4294967296":                                 "target: want a whole number from 0 to 4294967295",
		"converge --now":                                                   "it takes none",
		"service create web --replicas":                                    "--replicas needs a value",
		"service create web --image --replicas 1":                          "--image needs a value",
		"service create web --replicas -1":                                 `--replicas "-1": want a whole number`,
		"service create web --mode daily":                                  "want one of replicated, global, replicated-job,",
		"service create web -p 80:http":                                    "target: want a whole number",
		"service create web -p published=80":                               "target= is missing",
		"service create web -p target=80,x=1":                              `unknown field "x"`,
		"service create web --network name=a,ip=1":                         "want an IPv4 address",
		"service create web --update-delay 5":                              "want a duration",
		"service update web --force=yes":                                   "takes no value but true or false",
		"service scale web":                                                "the operand replicas is missing",
		`service create "web`:                                              "a double quote is not closed",
		"service create 'web":                                              "a single quote is not closed",
		"service create “web”":                                             "a typographic quote",
		"service create \xff":                                              "not UTF-8",
		"\x1b[32m# Green.":                                                 `a control character at "\x1b[32m`,
		"task report web failed":                                           "want SERVICE.SLOT",
		"advance 9999h":                                                    "from 0s to 1000h",
		"secret create key --size 9999999":                                 "from 0 to 2097152",
		"expect reply accepted --rule api.nothing":                         "no such rule",
		"client 0: service ls":                                             "from 1 to 256",
		"client 1: converge":                                               "can neither race nor belong to a client",
		"client 1:":                                                        "the step is missing",
		"&":                                                                "the step is missing",
		"swarm init":                                                       "must be the first step",

		"service create web --update-max-failure-ratio NaN": "want a number",
	} {
		_, err := Parse("bad.swarm", []byte("# Bad.\nsettle\n"+line+"\nsettle\n"))
		require.ErrorContains(t, err, cause, line)
		assert.ErrorContains(t, err, "bad.swarm:3: ", line)
	}
}

func TestInputPastALimitIsRefused(t *testing.T) {
	for cause, text := range map[string]string{
		":10001: the scenario is over the limit": strings.Repeat("settle\n", MaxSteps+1),
		"over the limit of 1000 flags":           "service create web" + strings.Repeat(" -e A", maxCostlyFlags+1),
		"the file is over the limit":             strings.Repeat("#", 2*MaxFileSize),
		"is too small for subnets of /24":        "swarm init --default-addr-pool 10.0.0.0/28 --default-addr-pool-mask-length 24",
		"leaves no network":                      "swarm init --no-ingress --ingress-subnet 10.0.0.0/24",
		"want an IPv4 subnet":                    "swarm init --ingress-subnet 10.0.0.1/24",
	} {
		path := filepath.Join(t.TempDir(), "large.swarm")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := Load(path)
		assert.ErrorContains(t, err, cause)
	}
}

func TestTheManualHasEveryStepAndFlag(t *testing.T) {
	data, err := os.ReadFile("../../docs/scenarios.md")
	require.NoError(t, err)
	manual := string(data)
	for verb, form := range forms {
		assert.True(t, strings.Contains(manual, "`"+string(verb)+"`"), verb)
		for _, flag := range form.flags {
			assert.True(t, strings.Contains(manual, "`--"+form.spell(flag)+"`"), form.spell(flag))
		}
	}
	examples := regexp.MustCompile("(?s)```swarm\n(.*?)```").FindAllStringSubmatch(manual, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.Equal(t, example[1], parse(t, example[1]).String())
	}
}
