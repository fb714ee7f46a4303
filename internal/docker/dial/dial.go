// Package dial makes a client for the address of an engine, with TLS and ssh as
// Docker's own client has them. It also has the way to read a swarm that is in motion.
package dial

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/docker/cli/cli/connhelper"
	"github.com/docker/go-connections/tlsconfig"
	"github.com/moby/moby/client"
)

// Client connects to nothing yet, and later to that address alone.
func Client(host string) (*client.Client, error) {
	switch scheme, _, isAddress := strings.Cut(host, "://"); {
	case !isAddress:
	case scheme == "unix", scheme == "npipe":
		return client.New(client.WithHost(host))
	case scheme == "tcp":
		security, err := tlsOption()
		if err != nil {
			return nil, err
		}
		return client.New(security, client.WithHost(host))
	case scheme == "ssh":
		helper, err := connhelper.GetConnectionHelper(host)
		if err != nil {
			return nil, err
		}
		return client.New(client.WithHost(helper.Host), client.WithDialContext(helper.Dialer))
	}
	return nil, fmt.Errorf("%q is not the address of an engine: want unix://PATH, tcp://HOST:PORT or ssh://USER@HOST", host)
}

// tlsOption follows Docker's command line, whose Go package differs from it.
// DOCKER_TLS_VERIFY or DOCKER_TLS turns TLS on, and only the first has the
// engine verified. DOCKER_CERT_PATH only says where the files are.
func tlsOption() (client.Opt, error) {
	verify := os.Getenv(client.EnvTLSVerify) != ""
	if !verify && os.Getenv("DOCKER_TLS") == "" {
		return client.WithScheme("http"), nil
	}
	home, _ := os.UserHomeDir() // Without one, the error names the file that is missing.
	folder := cmp.Or(os.Getenv(client.EnvOverrideCertPath), os.Getenv("DOCKER_CONFIG"), filepath.Join(home, ".docker"))
	options := tlsconfig.Options{
		CAFile: filepath.Join(folder, "ca.pem"), InsecureSkipVerify: !verify, ExclusiveRootPools: true,
	}
	// An engine need not ask for a certificate of the client's.
	if cert, key := filepath.Join(folder, "cert.pem"), filepath.Join(folder, "key.pem"); exists(cert) && exists(key) {
		options.CertFile, options.KeyFile = cert, key
	}
	config, err := tlsconfig.Client(options)
	if err != nil {
		return nil, fmt.Errorf("TLS for the engine: %w", err)
	}
	transport := &http.Transport{TLSClientConfig: config}
	return client.WithHTTPClient(&http.Client{Transport: transport, CheckRedirect: client.CheckRedirect}), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
