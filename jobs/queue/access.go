// Package queue is the NATS side of the farm: the access file, the calls between coordinator, workers and clients, and
// the JetStream streams that carry jobs. The embedded server is in coordinator/hub.
//
// Every payload is sealed with one of the farm's keys, so that even on a server that others share,
// nobody without an access file can read or forge anything.
package queue

import (
	"encoding/json"
	"net"
	"net/url"
	"os"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"github.com/solverfarm/solverfarm/internal/usage"
)

// The access files in a farm's folder.
const (
	AccessFile = "access.json"
	ViewerFile = "viewer.json"
)

// KeySize is the length of a key that seals messages.
const KeySize = chacha20poly1305.KeySize

// ServerName is in the embedded server's certificate in place of a host's name. The access file pins the certificate
// itself, so the coordinator can move.
const ServerName = "solverfarm"

// Role says what an access file allows.
type Role string

// A viewer can watch and pull, and nothing else.
const (
	Full   Role = "full"
	Viewer Role = "viewer"
)

// ErrOnlyViewer refuses what only the role Full may do.
var ErrOnlyViewer = usage.Errorf("this access file only allows watching and pulling")

// Access is all that a worker or a client needs to reach a farm.
type Access struct {
	Farm string `json:"farm"`
	Role Role   `json:"role"`
	Key  []byte `json:"key"`
	// Address is the embedded server's host and port. Without it, Server.URL says where NATS is.
	Address string `json:"address,omitempty"`
	Server  Server `json:"nats"`

	// Folder, if set, is the farm's folder that the user named. Calls then fail with [ErrCopy] unless the coordinator
	// serves that very folder.
	Folder string `json:"-"`

	path string
}

// Server says how to log in to a NATS server.
type Server struct {
	// URL may list several servers, separated by commas, and may hold a password or token.
	URL      string `json:"url,omitempty"`
	Password string `json:"password,omitempty"`
	// Credentials is the text of a .creds file.
	Credentials string `json:"credentials,omitempty"`
	// Authority is the certificate, in PEM, that the server's must lead back to.
	Authority string `json:"authority,omitempty"`
}

// ReadAccess reads an access file. A connection made from it follows later changes of the address in that file.
func ReadAccess(path string) (*Access, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	access := &Access{path: path}
	err = json.Unmarshal(data, access)
	if err != nil || access.Farm == "" || len(access.Key) != KeySize {
		return nil, usage.Errorf("%s is not an access file of a farm", path)
	}
	return access, nil
}

// Where names the server, without any password.
func (a *Access) Where() string {
	if a.Address != "" {
		return a.Address
	}
	var hosts []string
	for server := range strings.SplitSeq(a.Server.URL, ",") {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		if parsed, err := url.Parse(server); err == nil {
			hosts = append(hosts, parsed.Host)
		}
	}
	return strings.Join(hosts, ",")
}

// LoopbackOnly reports whether the farm is out of reach of other machines.
func (a *Access) LoopbackOnly() bool {
	for address := range strings.SplitSeq(a.Where(), ",") {
		host := (&url.URL{Host: address}).Hostname()
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return false
		}
	}
	return true
}
