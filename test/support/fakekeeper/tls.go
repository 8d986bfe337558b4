package fakekeeper

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"sync/atomic"
)

// serverTLS follows the certificate's files, and keeps the last good pair. The authorities
// are read once, here and for peers.
func serverTLS(side openSSL) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	reload := func() error {
		pair, err := tls.LoadX509KeyPair(side.certificate, side.key)
		if err == nil {
			current.Store(&pair)
		}
		return err
	}
	if err := reload(); err != nil {
		return nil, fmt.Errorf("openSSL/server: %w", err)
	}
	settings := &tls.Config{MinVersion: tls.VersionTLS12, ClientAuth: tls.VerifyClientCertIfGiven}
	settings.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		_ = reload()
		return current.Load(), nil
	}
	switch side.verification {
	case "none":
		settings.ClientAuth = tls.NoClientCert
	case "strict":
		settings.ClientAuth = tls.RequireAndVerifyClientCert
	}
	var err error
	settings.ClientCAs, err = authorities(side)
	return settings, err
}

func peerTLS(side openSSL) (*tls.Config, error) {
	pool, err := authorities(side)
	//nolint:gosec // Only where the configuration asks for it.
	return &tls.Config{
		MinVersion: tls.VersionTLS12, RootCAs: pool, InsecureSkipVerify: side.verification == "none",
	}, err
}

// authorities returns nil, which means those of the system, if none are named.
func authorities(side openSSL) (*x509.CertPool, error) {
	if side.authority == "" {
		return nil, nil
	}
	text, err := os.ReadFile(side.authority)
	if err != nil {
		return nil, fmt.Errorf("caConfig: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("caConfig: %s holds no certificate", side.authority)
	}
	return pool, nil
}
