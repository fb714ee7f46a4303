package dryrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/moby/moby/client"
	"github.com/spf13/pflag"
)

// Sandbox is a private folder that keeps a command to a copy. It holds the copy's
// socket, a configuration for Docker's client with no contexts in it, and guards
// that stand first on the PATH. It stops mistakes, and not a program that is set
// on reaching another engine.
type Sandbox struct{ Folder string }

// errEscapes is the refusal of a command that would not use the copy.
var errEscapes = errors.New("it could reach a real swarm, and was not run")

// elsewhere are programs that run a command without the sandbox's environment.
var elsewhere = []string{"sudo", "doas", "su", "run0", "pkexec", "ssh"}

// engineVariables are all by which Docker's clients choose and reach an engine.
var engineVariables = []string{
	client.EnvOverrideHost, "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_TLS", client.EnvTLSVerify, client.EnvOverrideCertPath,
}

// NewSandbox makes one. Each guard runs the given command line, followed by the
// folder and the guarded command, and that must call [Sandbox.Guard].
func NewSandbox(guard ...string) (Sandbox, error) {
	folder, err := os.MkdirTemp("", "swarmspec-")
	if err != nil {
		return Sandbox{}, err
	}
	s := Sandbox{folder}
	err = errors.Join(os.Mkdir(s.path("bin"), 0o700), os.Mkdir(s.path("config"), 0o700), s.linkPlugins())
	for _, name := range append([]string{"docker"}, elsewhere...) {
		if program, missing := exec.LookPath(name); missing == nil {
			script := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", shellescape.QuoteCommand(slices.Concat(guard, []string{folder, program})))
			err = errors.Join(err, os.WriteFile(s.path("bin", name), []byte(script), 0o700))
		}
	}
	if err != nil {
		return s, errors.Join(err, s.Close())
	}
	return s, nil
}

// linkPlugins keeps commands such as `docker compose config` working.
func (s Sandbox) linkPlugins() error {
	config := os.Getenv("DOCKER_CONFIG")
	if home, err := os.UserHomeDir(); config == "" && err == nil {
		config = filepath.Join(home, ".docker")
	}
	plugins, err := filepath.Abs(filepath.Join(config, "cli-plugins"))
	if err != nil {
		return err
	}
	return os.Symlink(plugins, s.path("config", "cli-plugins"))
}

func (s Sandbox) path(names ...string) string {
	return filepath.Join(s.Folder, filepath.Join(names...))
}

func (s Sandbox) socket() string { return s.path("docker.sock") }

func (s Sandbox) host() string { return "unix://" + s.socket() }

// Close removes the folder.
func (s Sandbox) Close() error { return os.RemoveAll(s.Folder) }

// Command prepares one, with an environment that points at the copy alone.
func (s Sandbox) Command(ctx context.Context, argv []string) (*exec.Cmd, error) {
	if err := s.check(argv); err != nil {
		return nil, err
	}
	if _, err := exec.LookPath(argv[0]); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), setsEngine)
	cmd.Env = append(cmd.Env,
		client.EnvOverrideHost+"="+s.host(), "DOCKER_CONFIG="+s.path("config"),
		"PATH="+s.path("bin")+string(filepath.ListSeparator)+os.Getenv("PATH"),
	)
	return cmd, nil
}

func setsEngine(assignment string) bool {
	name, _, assigns := strings.Cut(assignment, "=")
	return assigns && slices.Contains(engineVariables, name)
}

// Guard checks a command that the user's own has started. A refusal is kept for
// [Sandbox.refusal], since a script may go on as if nothing had happened.
func (s Sandbox) Guard(argv []string) error {
	err := s.check(argv)
	if context := os.Getenv("DOCKER_CONTEXT"); os.Getenv(client.EnvOverrideHost) != s.host() || context != "" && context != "default" {
		err = fmt.Errorf("%s was started with its own DOCKER_HOST or DOCKER_CONTEXT: %w", filepath.Base(argv[0]), errEscapes)
	}
	if err != nil {
		return errors.Join(err, os.WriteFile(s.path("refused"), []byte(err.Error()), 0o600))
	}
	return nil
}

// refusal is that of a guard, if there was one.
func (s Sandbox) refusal() error {
	text, err := os.ReadFile(s.path("refused"))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return errors.Join(err, errors.New(string(text)))
}

// check looks at each word up to docker, since it may come after a wrapper such as
// env or timeout. The words after its subcommand are those of a container.
func (s Sandbox) check(argv []string) error {
	inEnv := false
	for i, word := range argv {
		switch program := strings.TrimSuffix(filepath.Base(word), ".exe"); {
		case program == "docker":
			return s.checkDocker(argv[i+1:])
		case slices.Contains(elsewhere, program) && (i == 0 || slices.Contains(argv[i:], "docker")):
			return fmt.Errorf("%s does not pass on the copy's address: %w", program, errEscapes)
		case inEnv && (setsEngine(word) || slices.Contains([]string{"-", "-i", "--ignore-environment"}, word) || unsetsHost(word)):
			return fmt.Errorf("env takes the copy's address away: %w", errEscapes)
		case program == "env":
			inEnv = true
		}
	}
	return nil
}

func unsetsHost(word string) bool { return strings.HasSuffix(word, client.EnvOverrideHost) }

// checkDocker reads the flags before the subcommand as Docker's client does.
func (s Sandbox) checkDocker(args []string) error {
	flags := pflag.NewFlagSet("docker", pflag.ContinueOnError)
	flags.SetInterspersed(false)
	flags.SetOutput(io.Discard)
	hosts, context := flags.StringArrayP("host", "H", nil, ""), flags.StringP("context", "c", "default", "")
	flags.StringP("log-level", "l", "", "")
	for _, name := range []string{"config", "tlscacert", "tlscert", "tlskey"} {
		flags.String(name, "", "")
	}
	for name, short := range map[string]string{"debug": "D", "version": "v", "help": "h", "tls": "", "tlsverify": ""} {
		flags.BoolP(name, short, false, "")
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return fmt.Errorf("docker: %w; %w", err, errEscapes)
	case *context != "default" || slices.ContainsFunc(*hosts, func(host string) bool { return host != s.host() }):
		return fmt.Errorf("docker has its own host or context: %w; leave that out, and name the swarm with --from", errEscapes)
	}
	return nil
}
