package queue

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/crypto/chacha20poly1305"
)

const (
	keysFile = "keys.json"
	keySize  = chacha20poly1305.KeySize
	// serverName is in the certificate in place of a host's name: the access file pins the
	// certificate itself, so the coordinator can move.
	serverName = "solverfarm"
)

// Keys are a farm's secrets. The coordinator makes them once and keeps them in its folder.
type Keys struct {
	Farm        string          `json:"farm"`
	Sealing     map[Role][]byte `json:"sealing"`
	Passwords   map[Role]string `json:"passwords"`
	Certificate []byte          `json:"certificate"`
	PrivateKey  []byte          `json:"private_key"`
}

// LoadKeys reads the keys in a farm's folder, making them if there are none.
func LoadKeys(dir string) (*Keys, error) {
	path := filepath.Join(dir, keysFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		keys, err := newKeys()
		if err != nil {
			return nil, err
		}
		return keys, writeSecret(path, keys)
	} else if err != nil {
		return nil, err
	}
	keys := &Keys{}
	if err := json.Unmarshal(data, keys); err != nil || len(keys.PrivateKey) != ed25519.PrivateKeySize ||
		keys.Passwords[Full] == "" || keys.Passwords[Viewer] == "" {
		return nil, fmt.Errorf("%s is damaged: delete it to make new keys, and hand out the new access files", path)
	}
	return keys, nil
}

func newKeys() (*Keys, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	keys := &Keys{
		Farm: rand.Text()[:10], PrivateKey: private,
		Sealing: map[Role][]byte{}, Passwords: map[Role]string{},
	}
	for _, role := range []Role{Full, Viewer} {
		keys.Sealing[role], keys.Passwords[role] = make([]byte, keySize), rand.Text()
		_, _ = rand.Read(keys.Sealing[role]) // It never fails.
	}
	template := &x509.Certificate{
		DNSNames: []string{serverName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	keys.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	return keys, err
}

func (k *Keys) serverTLS() *tls.Config {
	certificate := tls.Certificate{Certificate: [][]byte{k.Certificate}, PrivateKey: ed25519.PrivateKey(k.PrivateKey)}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}
}

// access describes the way in: to the embedded server at address or, without one, to the lab's.
func (k *Keys) access(role Role, address string, lab Server) *Access {
	if address != "" {
		authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: k.Certificate})
		lab = Server{Password: k.Passwords[role], Authority: string(authority)}
	}
	return &Access{Farm: k.Farm, Role: role, Key: k.Sealing[role], Address: address, Server: lab}
}
