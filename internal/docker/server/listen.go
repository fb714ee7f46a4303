package server

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
)

// Server is a socket on which the Engine API is served.
type Server struct {
	// Host is the address as DOCKER_HOST takes it.
	Host string
	// Public says that other machines may be able to connect.
	Public bool

	listener net.Listener
	http     http.Server
	// folder was made for the socket, and goes with it.
	folder string
}

// Listen opens unix://PATH or tcp://HOST:PORT, either of which may lack its
// scheme. No host means the loopback address, and no address a socket in a new
// private folder.
func Listen(address string) (_ *Server, err error) {
	s := &Server{http: http.Server{ReadHeaderTimeout: time.Minute}}
	if address == "" {
		if s.folder, err = os.MkdirTemp("", "swarmspec-"); err != nil {
			return nil, err
		}
		address = "unix://" + filepath.Join(s.folder, "docker.sock")
	}
	switch scheme, place := splitAddress(address); scheme {
	case "tcp":
		err = s.listenTCP(place)
	case "unix":
		err = s.listenUnix(place)
	default:
		err = errors.New("want unix://PATH or tcp://HOST:PORT")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot listen on %s: %w", address, err), s.Close())
	}
	return s, nil
}

func splitAddress(address string) (scheme, place string) {
	switch scheme, place, explicit := strings.Cut(address, "://"); {
	case explicit:
		return scheme, place
	case strings.Contains(address, ":"):
		return "tcp", address
	case strings.Contains(address, "/"):
		return "unix", address
	}
	return "", address
}

// IsPrivate reports whether only this user could connect to what [Listen] opens.
// Any local user can connect to a port, even on the loopback address.
func IsPrivate(address string) bool {
	scheme, _ := splitAddress(address)
	return address == "" || scheme == "unix"
}

func (s *Server) listenUnix(path string) (err error) {
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return errors.New("the file exists; remove it if nothing uses it")
	}
	if s.listener, err = net.Listen("unix", path); err != nil {
		return err
	}
	s.Host = "unix://" + path
	return os.Chmod(path, 0o600)
}

func (s *Server) listenTCP(address string) error {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return err
	}
	if s.listener, err = net.Listen("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)); err != nil {
		return err
	}
	bound := s.listener.Addr().(*net.TCPAddr)
	s.Host, s.Public = "tcp://"+bound.String(), !bound.IP.IsLoopback()
	return nil
}

// Serve answers for a simulator, in the background, until Close.
func (s *Server) Serve(sim *simulator.Simulator) {
	s.http.Handler = Handler(sim)
	go s.http.Serve(s.listener) //nolint:errcheck // It ends only with the listener.
}

// Close drops every client, and removes the socket.
func (s *Server) Close() error {
	// Either of the two may be the first to close the listener.
	_ = s.http.Close()
	if s.listener != nil {
		_ = s.listener.Close()
	}
	return os.RemoveAll(s.folder)
}
