package hub

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/solverfarm/solverfarm/internal/secret"
	"github.com/solverfarm/solverfarm/jobs/queue"
)

const keysFile = "keys.json"

// farmKeys are a farm's secrets. The coordinator makes them once and keeps them in its folder.
type farmKeys struct {
	Farm        string                `json:"farm"`
	Sealing     map[queue.Role][]byte `json:"sealing"`
	Passwords   map[queue.Role]string `json:"passwords"`
	Certificate []byte                `json:"certificate"`
	PrivateKey  []byte                `json:"private_key"`
	// Folder is where the keys were last used.
	Folder string `json:"folder"`
	// Checksum covers the other fields. The first version wrote none.
	Checksum string `json:"checksum"`
}

// loadKeys reads the keys in a farm's folder. It makes new ones for a new farm, and for a copy of one: with the same
// keys, the copy could be taken for the original.
func loadKeys(dir string) (*farmKeys, error) {
	folder, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	keys, err := readKeys(dir)
	if err == nil && keys.areCopiedTo(folder) {
		err = cmp.Or(ForgetKeys(dir), fs.ErrNotExist)
	}
	if errors.Is(err, fs.ErrNotExist) {
		keys, err = newKeys()
	}
	if err != nil {
		return nil, err
	}
	keys.Folder = folder
	keys.Checksum = keys.checksum()
	return keys, writeSecret(filepath.Join(dir, keysFile), keys)
}

func readKeys(dir string) (*farmKeys, error) {
	path := filepath.Join(dir, keysFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys := &farmKeys{}
	err = json.Unmarshal(data, keys)
	unchecked := keys.Checksum == "" && keys.Folder == ""
	if err != nil || !unchecked && keys.Checksum != keys.checksum() || len(keys.PrivateKey) != ed25519.PrivateKeySize ||
		keys.Passwords[queue.Full] == "" || keys.Passwords[queue.Viewer] == "" {
		return nil, fmt.Errorf("%s is damaged: delete it to make new keys, and hand out the new access files", path)
	}
	return keys, nil
}

func (k *farmKeys) checksum() string {
	covered := *k
	covered.Checksum = ""
	data, _ := json.Marshal(covered) // Strings and bytes always encode.
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE(data))
}

// areCopiedTo reports whether the folder where the keys were last used is another one, and has them still.
func (k *farmKeys) areCopiedTo(folder string) bool {
	if k.Folder == "" {
		return false
	}
	original, err := readKeys(k.Folder)
	if err != nil || original.Farm != k.Farm {
		return false
	}
	there, thereErr := os.Stat(k.Folder)
	here, hereErr := os.Stat(folder)
	return thereErr == nil && hereErr == nil && !os.SameFile(there, here)
}

// ForgetKeys deletes the keys and the access files in a folder, so that it becomes a farm of its own.
func ForgetKeys(dir string) error {
	for _, name := range []string{keysFile, queue.AccessFile, queue.ViewerFile} {
		err := os.RemoveAll(filepath.Join(dir, name))
		if err != nil {
			return err
		}
	}
	return nil
}

func newKeys() (*farmKeys, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	keys := &farmKeys{
		Farm: rand.Text()[:10], PrivateKey: private,
		Sealing: map[queue.Role][]byte{}, Passwords: map[queue.Role]string{},
	}
	for _, role := range []queue.Role{queue.Full, queue.Viewer} {
		keys.Sealing[role], keys.Passwords[role] = make([]byte, queue.KeySize), rand.Text()
		_, _ = rand.Read(keys.Sealing[role]) // It never fails.
	}
	template := &x509.Certificate{
		DNSNames: []string{queue.ServerName}, NotBefore: time.Unix(0, 0), NotAfter: time.Now().AddDate(100, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	keys.Certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	return keys, err
}

func (k *farmKeys) serverTLS() *tls.Config {
	certificate := tls.Certificate{Certificate: [][]byte{k.Certificate}, PrivateKey: ed25519.PrivateKey(k.PrivateKey)}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS13}
}

// embeddedAccess describes the way in to the embedded server.
func (k *farmKeys) embeddedAccess(role queue.Role, address string) *queue.Access {
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: k.Certificate})
	server := queue.Server{Password: k.Passwords[role], Authority: string(authority)}
	return &queue.Access{Farm: k.Farm, Role: role, Key: k.Sealing[role], Address: address, Server: server}
}

// writeSecret leaves a file alone if it is up to date.
func writeSecret[T *farmKeys | *queue.Access](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(path); string(old) == string(data)+"\n" {
		return os.Chmod(path, 0o600)
	}
	return secret.Write(path, append(data, '\n'))
}
