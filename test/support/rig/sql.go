//go:build e2e

package rig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// Session says where SQL goes, and as whom. Each query opens a connection of its own.
type Session struct {
	space          *Space
	target, host   string
	port           int
	user, password string
	roots          *x509.CertPool
}

// Service is a session with a Service, as default, over HTTP.
func (s *Space) Service(name string) Session {
	return Session{space: s, target: "service/" + name, host: s.FQDN(name), user: "default"}
}

// Pod is a session with a pod, as default, over HTTP. Its name for TLS is that of its host's Service.
func (s *Space) Pod(name string) Session {
	return Session{space: s, target: "pod/" + name, host: s.FQDN(strings.TrimSuffix(name, "-0")), user: "default"}
}

// As logs in as another user.
func (s Session) As(user, password string) Session {
	s.user, s.password = user, password
	return s
}

// Port replaces 8123, or 8443 with TLS.
func (s Session) Port(port int) Session {
	s.port = port
	return s
}

// TLS switches to HTTPS, and verifies the server's name and certificate against authorities in PEM.
func (s Session) TLS(authorities []byte) Session {
	GinkgoHelper()
	s.roots, s.port = x509.NewCertPool(), cmp.Or(s.port, 8443)
	Expect(s.roots.AppendCertsFromPEM(authorities)).To(BeTrue(), "no certificate in %q", authorities)
	return s
}

// Named expects another name in the server's certificate.
func (s Session) Named(host string) Session {
	s.host = host
	return s
}

func (s Session) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	return s.space.Dial(ctx, s.target, cmp.Or(s.port, 8123))
}

func (s Session) tlsConfig() *tls.Config {
	return &tls.Config{RootCAs: s.roots, ServerName: s.host, MinVersion: tls.VersionTLS12}
}

// Try runs a statement, and returns its rows as tab-separated lines.
func (s Session) Try(sql string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	scheme := "http://"
	if s.roots != nil {
		scheme = "https://"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, scheme+s.host, strings.NewReader(sql))
	if err != nil {
		return "", err
	}
	request.SetBasicAuth(s.user, s.password)
	transport := &http.Transport{DialContext: s.dial, TLSClientConfig: s.tlsConfig(), DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", fmt.Errorf("%s on %s: %w", sql, s.target, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", fmt.Errorf("%s on %s: %w", sql, s.target, err)
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s on %s as %s: %s: %s", sql, s.target, s.user, response.Status, body)
	}
	return strings.TrimSpace(string(body)), nil
}

// Query is Try for a statement that must succeed.
func (s Session) Query(sql string) string {
	GinkgoHelper()
	return must(s.Try(sql))
}

// Await repeats a statement until it succeeds with these rows.
func (s Session) Await(sql, rows string) {
	GinkgoHelper()
	Eventually(s.Try).WithArguments(sql).Should(Equal(rows))
}

// Login returns the error, if any, of a statement that every user may run.
func (s Session) Login() error {
	_, err := s.Try("SELECT 1")
	return err
}

// Certificate returns the verified certificate that the server of a TLS session presents.
func (s Session) Certificate() (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	plain, err := s.dial(ctx, "", "")
	if err != nil {
		return nil, err
	}
	connection := tls.Client(plain, s.tlsConfig())
	defer func() { _ = connection.Close() }()
	if err := connection.HandshakeContext(ctx); err != nil {
		return nil, fmt.Errorf("shaking hands with %s: %w", s.target, err)
	}
	return connection.ConnectionState().PeerCertificates[0], nil
}

// BeDenied matches the error of a server that refused a login, and not that of one that is down.
// ClickHouse 18 has a code each for the user, the password and the address.
func BeDenied() types.GomegaMatcher {
	return MatchError(MatchRegexp(`Code: (19[2-5]|516)\b`))
}
