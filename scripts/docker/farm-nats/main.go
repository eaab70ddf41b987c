// Command farm-nats is the NATS service of docker-compose.yml: nats-server with JetStream, and with
// a password and a certificate that it makes at its first start.
//
//	farm-nats serve PRIVATE_DIR LOGIN_DIR HOST:PORT
//	farm-nats check LOGIN_DIR
//
// LOGIN_DIR gets what a client needs: the files url and certificate.pem.
package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/solverfarm/solverfarm/internal/secret"
)

const (
	urlFile         = "url"
	certificateFile = "certificate.pem"
	keyFile         = "key.pem"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 4 && args[0] == "serve":
		err = serve(args[1], args[2], args[3])
	case len(args) == 2 && args[0] == "check":
		err = check(args[1])
	default:
		err = errors.New("usage: farm-nats serve PRIVATE_DIR LOGIN_DIR HOST:PORT | check LOGIN_DIR")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "farm-nats:", err)
		os.Exit(1)
	}
}

func serve(privateDir, loginDir, address string) error {
	login, err := readLogin(loginDir)
	if errors.Is(err, fs.ErrNotExist) {
		login = &url.URL{Scheme: "tls", User: url.UserPassword("farm", rand.Text()), Host: address}
		err = secret.Write(filepath.Join(loginDir, urlFile), []byte(login.String()))
	}
	if err != nil {
		return err
	}
	files := server.TLSConfigOpts{CertFile: filepath.Join(loginDir, certificateFile), KeyFile: filepath.Join(privateDir, keyFile)}
	err = secret.EnsureCertificate(files.CertFile, files.KeyFile, login.Hostname())
	if err != nil {
		return err
	}
	options := &server.Options{Username: login.User.Username(), JetStream: true, StoreDir: privateDir, TLSTimeout: 30, AuthTimeout: 30}
	options.Password, _ = login.User.Password()
	options.Port, err = strconv.Atoi(login.Port())
	if err != nil {
		return err
	}
	options.TLSConfig, err = server.GenTLSConfig(&files)
	if err != nil {
		return err
	}
	broker, err := server.NewServer(options)
	if err != nil {
		return err
	}
	broker.ConfigureLogger()
	broker.Start()
	broker.WaitForShutdown()
	return nil
}

func readLogin(dir string) (*url.URL, error) {
	text, err := os.ReadFile(filepath.Join(dir, urlFile))
	if err != nil {
		return nil, err
	}
	login, err := url.Parse(string(text))
	if err != nil || login.User.Username() == "" { // The parser's error would quote the password.
		return nil, fmt.Errorf("%s is damaged: delete it to make a new password", filepath.Join(dir, urlFile))
	}
	return login, nil
}

// check logs in as the farm does, and asks JetStream a question.
func check(loginDir string) error {
	login, err := readLogin(loginDir)
	if err != nil {
		return err
	}
	conn, err := nats.Connect(login.String(), nats.RootCAs(filepath.Join(loginDir, certificateFile)))
	if err != nil {
		return err
	}
	defer conn.Close()
	streams, err := conn.JetStream()
	if err == nil {
		_, err = streams.AccountInfo()
	}
	return err
}
