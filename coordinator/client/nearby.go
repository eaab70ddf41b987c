package client

import (
	"net"

	"github.com/solverfarm/solverfarm/jobs/queue"
)

// FromSameMachine returns the way in for the coordinator's own machine, given what its embedded server was told to
// listen on. The address that it advertises may mean something only to other machines.
func FromSameMachine(access *queue.Access, listen string) *queue.Access {
	if access.Address == "" {
		return access
	}
	host, port, _ := net.SplitHostPort(listen)
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "" || port == "0" {
		_, port, _ = net.SplitHostPort(access.Address)
	}
	nearby := *access
	nearby.Address = net.JoinHostPort(host, port)
	return &nearby
}
