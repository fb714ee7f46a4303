package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
)

// Docker's commands are taken as people paste them. This file has what differs
// from the language's own words, and package paste what stands around them.

// Docker's flags that decide nothing here. They are read and dropped.
var (
	ignoredByServices = []*option{
		ignored("detach", "d"), ignored("quiet", "q"), ignored("with-registry-auth", ""), ignored("no-resolve-image", ""),
	}
	ignoredByNetworks = []*option{
		ignored("internal", ""), ignored("ipv4", ""),
		ignoredValue("opt", "o"), ignoredValue("scope", "", "swarm"), ignoredValue("aux-address", ""),
		ignoredValue("ipam-driver", "", "default"), ignoredValue("ipam-opt", ""),
	}
	ignoredByVolumes = []*option{
		ignoredValue("type", "", "mount", "block"), ignoredValue("label", ""), ignoredValue("opt", "o"),
		ignoredSize("required-bytes"), ignoredSize("limit-bytes"), ignoredValue("topology-preferred", ""),
	}
	ignoredBySwarms = []*option{
		ignoredValue("advertise-addr", ""), ignoredValue("listen-addr", ""), ignoredValue("data-path-addr", ""),
		ignoredValue("data-path-port", ""), ignoredValue("cert-expiry", ""), ignored("autolock", ""),
		ignoredValue("dispatcher-heartbeat", ""), ignoredValue("external-ca", ""), ignoredValue("max-snapshots", ""),
		ignoredValue("snapshot-interval", ""), ignored("force-new-cluster", ""), ignoredValue("availability", "", "active"),
	}
	ignoredByFiles = []*option{ignoredValue("label", "l"), ignoredValue("template-driver", "")}
	ignoredByLists = []*option{
		ignoredValue("format", ""), ignored("quiet", "q"), ignored("no-trunc", ""),
		ignored("no-resolve", ""), ignored("cluster", ""),
	}
	ignoredByLogs = []*option{
		ignored("follow", "f"), ignored("timestamps", "t"), ignored("raw", ""), ignored("no-trunc", ""),
		ignoredValue("tail", "n"), ignoredValue("since", ""), ignored("details", ""), ignored("no-resolve", ""), ignored("no-task-ids", ""),
	}
	ignoredByInspect = []*option{ignoredValue("format", "f"), ignored("pretty", ""), ignored("verbose", "v")}

	// dockerItself has the flags that come before a command.
	dockerItself = &form{flags: []*option{
		ignoredValue("host", "h"), ignoredValue("context", "c"), ignoredValue("config", ""), ignoredValue("log-level", "l"),
		ignored("debug", "d"), ignored("tls", ""), ignored("tlsverify", ""),
	}}
)

func ignored(name, short string) *option {
	return &option{name: name, short: short, ignored: true}
}

// ignoredValue takes any value, or only the given ones if others would matter.
func ignoredValue(name, short string, only ...Text) *option {
	o := valued(name, parseText)
	if len(only) > 0 {
		o = oneOf(name, only...)
	}
	o.short, o.ignored = short, true
	return o.option
}

func ignoredSize(name string) *option {
	o := valued(name, parseBytes)
	o.ignored = true
	return o.option
}

// synonyms are other spellings of a step's first words.
var synonyms = map[string]string{
	"node promote":   "node update --role manager",
	"node demote":    "node update --role worker",
	"container stop": "container rm",
	"container kill": "container rm",
}

// actionSynonyms are other spellings of a verb's second word.
var actionSynonyms = map[string]string{"list": "ls", "remove": "rm"}

// bystanders are Docker's commands that change nothing in a swarm, and so make no step.
var bystanders = strings.Fields("events images info inspect login logs ps pull stats top version")

// instead says what to write for a command that has no step.
var instead = map[string]string{
	"stack":              "deploy the stack to swarmspec simulate --record, which writes its steps",
	"swarm join":         "write node join NAME",
	"swarm leave":        "write node down NAME",
	"network connect":    "write container run NAME --network NETWORK",
	"network disconnect": "write container rm NAME",
	"network prune":      "write network rm NAME",
	"volume prune":       "write volume rm NAME",
	"systemctl":          "for a restart of Docker, write leader change, or node down NAME and node join NAME",
}

// respell puts Docker's and the shell's other spellings into the language's own.
func respell(words []paste.Word) []paste.Word {
	if len(words) < 2 {
		return words
	}
	if slices.Contains([]string{"run", "rm", "stop", "kill"}, words[0].Text) && words[0].Dockers {
		words = slices.Concat([]paste.Word{{Text: "container"}}, words)
	}
	first, second := strings.ToLower(words[0].Text), strings.ToLower(words[1].Text)
	meant := synonyms[first+" "+second]
	switch {
	case first == "sleep" && strings.Trim(second, "0123456789.") == "":
		meant = "advance " + second + "s"
	case first == "sleep":
		return slices.Concat([]paste.Word{{Text: "advance"}}, words[1:])
	case actionSynonyms[second] != "":
		meant = first + " " + actionSynonyms[second]
	case first == "service" && second == "update":
		if i := slices.IndexFunc(words, func(w paste.Word) bool { return w.Is("--rollback") || w.Is("--rollback=true") }); i >= 0 {
			meant, words = "service rollback", slices.Concat(words[:i], words[i+1:])
		}
	}
	if meant == "" {
		return words
	}
	var respelled []paste.Word
	for text := range strings.FieldsSeq(meant) {
		respelled = append(respelled, paste.Word{Text: text})
	}
	return append(respelled, words[2:]...)
}

// nameFlag is how Docker's "service create" takes the name. With it, the first
// operand is the image, and all that follows is the command.
var nameFlag = valued("name", parseText)

// inDockersForm makes the step of "service create --name NAME IMAGE [COMMAND]".
func inDockersForm(flags Args, rest []paste.Word) Step {
	step := Step{Verb: ServiceCreate, Name: string(nameFlag.Get(flags))}
	joined := map[string]bool{}
	for _, arg := range flags {
		if network, ok := Network.Of(arg); ok {
			if isEverywhere(network.Network) {
				continue
			}
			// Docker's client sends a network as often as it is named.
			if joined[network.Network] {
				arg = NetworkAgain.Is(network)
			}
			joined[network.Network] = true
		}
		if arg.option != nameFlag.option {
			step.Args = append(step.Args, arg)
		}
	}
	if len(rest) > 0 {
		step.Args = append(step.Args, Image.Is(Text(rest[0].Text)))
	}
	if len(rest) > 1 {
		step.Args = append(step.Args, Command.Is(joinWords(rest[1:])))
	}
	return step
}

// isEverywhere reports whether every node has a network, and gives out its addresses itself.
func isEverywhere(network string) bool { return network == "host" || network == "bridge" }

// namesService reports whether the words after "docker service create" are a name
// and then a service's flag, as stored scenarios have them. To Docker's client
// the flag would be the container's command, which nobody means.
func namesService(words []paste.Word) bool {
	if len(words) < 2 || words[0].IsFlag() || looksLikeImage(words[0]) || !words[1].IsFlag() {
		return false
	}
	flag, _, _ := strings.Cut(strings.ToLower(words[1].Text), "=")
	o := forms[ServiceCreate].lookup(flag)
	return o != nil && o != nameFlag.option
}

// asClientReads gives a step the meaning that it has after "docker". Values that
// are the same to the client get one spelling.
func (s Step) asClientReads() Step {
	var args Args
	for _, arg := range s.Args {
		switch text := arg.value.String(); arg.option.name {
		case Image.name:
			text = strings.TrimPrefix(strings.TrimPrefix(text, "docker.io/"), "library/")
			arg.value = Text(strings.TrimSuffix(text, ":latest"))
		case Command.name, "entrypoint":
			if words, err := paste.Split(text, false); err == nil && !strings.ContainsAny(text, `\&#`) {
				arg.value = joinWords(words)
			}
		case Mounted.name:
			if m, local := arg.value.(localMount); local {
				m.text = plainMount(text)
				arg.value = m
			}
		case NetworkDriver.name:
			if driver, _ := NetworkDriver.Of(arg); driver == overlay {
				continue
			}
		case Network.name, NetworkDrop.name:
			if isEverywhere(arg.referent()) {
				continue
			}
		}
		args = append(args, arg)
	}
	if flag := forms[s.Verb].asDocker; flag != nil {
		args = append(flag.Dropped(args), flag.Is(Set{}))
	}
	if s.Verb == VolumeRemove && !ForceVolume.In(args) {
		args = append(args, ForceVolume.Is(false))
	}
	s.Args = args
	return s
}

func joinWords(words []paste.Word) Text {
	var texts []string
	for _, w := range words {
		texts = append(texts, w.Text)
	}
	return Text(shellescape.QuoteCommand(texts))
}

var mountSynonyms = map[string]string{"src": "source", "dst": "target", "destination": "target", "ro": "readonly"}

// plainMount sorts a mount's fields, and leaves out those that say the default.
func plainMount(text string) string {
	pairs, _ := splitFields(text) // It has been parsed.
	var plain fields
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		key = cmp.Or(mountSynonyms[strings.ToLower(key)], strings.ToLower(key))
		if key == "readonly" {
			on, _ := strconv.ParseBool(cmp.Or(value, "true"))
			plain.add(on, key, Bool(on))
		} else {
			plain.add(key != "consistency" && (key != "type" || value != "volume"), key, Text(value))
		}
	}
	slices.Sort(plain)
	return plain.String()
}

// looksLikeImage reports whether a word is an image that no service could be named after.
func looksLikeImage(w paste.Word) bool { return !w.Literal && strings.ContainsAny(w.Text, ":/@") }

func imageForName(image paste.Word) error {
	return fmt.Errorf("%s stands where the service's name belongs: if it is the image, put --name NAME before it", paste.Excerpt(image.Text))
}

var errNameAfterOperand = errors.New("--name must come before the image, or else the name must follow the verb")
