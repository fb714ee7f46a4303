package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
)

// callAPI is the program "api METHOD PATH [BODY]", which stands for Docker's client.
func callAPI() {
	socket := strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://")
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	body := strings.NewReader(strings.Join(os.Args[3:], ""))
	req, err := http.NewRequestWithContext(context.Background(), os.Args[1], "http://docker"+os.Args[2], body)
	if err != nil {
		os.Exit(2)
	}
	req.Header.Set("Content-Type", "application/json")
	reply, err := (&http.Transport{DialContext: dial}).RoundTrip(req)
	if err != nil {
		os.Exit(2)
	}
	_, err = io.Copy(os.Stdout, reply.Body)
	if reply.Body.Close() != nil || err != nil || reply.StatusCode >= http.StatusBadRequest {
		os.Exit(1)
	}
}
