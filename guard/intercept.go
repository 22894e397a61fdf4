package guard

import (
	"bytes"
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/remit/remit/internal/authority"
	"github.com/remit/remit/internal/durable"
)

// An offer is what a tool's hello asks of a target.
type offer struct {
	route     route
	protocols string
}

// intercept answers the tool's handshake as the target would: with its protocol,
// and with a certificate as good or as bad. It gives nil if the handshake fails.
func (t *tunnel) intercept(tool *peer) (*peer, error) {
	var failure error
	conn := tls.Server(beneathTLS(*tool), &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (config *tls.Config, _ error) {
		config, failure = t.answerHello(hello)
		tool.readWithin(headTimeout)
		return config, failure
	}})
	tool.readWithin(headTimeout)
	if err := conn.HandshakeContext(context.Background()); err != nil {
		if failure == nil {
			t.outcome.Error = "the tool ended the TLS handshake: " + err.Error()
			t.noteEmptyHandshake()
		}
		return nil, failure
	}
	inner := newPeer(conn, tool.socket)
	return &inner, nil
}

func (t *tunnel) answerHello(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	t.route.tls, t.route.serverName = true, hello.ServerName
	t.aimAt(hello.ServerName)
	greeted, err := t.greeting(hello.SupportedProtos)
	if err != nil {
		return nil, err
	}
	t.route.protocol, t.route.untrusted = greeted.protocol, greeted.distrust != nil
	if t.route.untrusted {
		t.g.tally.tell("certificate", "the certificate of "+t.route.connection().HostPort()+" is bad ("+greeted.distrust.Error()+
			"), so tools are shown a bad one too. If its issuer is the client's own, add it to targetCAs (--target-ca)")
	}
	leaf, err := t.g.issuer.leaf(t.route.certifiedName(), t.route.untrusted)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		Certificates:           []tls.Certificate{*leaf},
		MinVersion:             tls.VersionTLS10,
		SessionTicketsDisabled: true, // a resumed session would skip the certificate
		// This leg never leaves the machine, so it needs neither a post-quantum exchange nor small first records.
		CurvePreferences:            []tls.CurveID{tls.X25519, tls.CurveP256, tls.CurveP384, tls.CurveP521},
		DynamicRecordSizingDisabled: true,
	}
	if greeted.protocol != "" {
		config.NextProtos = []string{greeted.protocol}
	}
	return config, nil
}

// greeting finds out how the target answers such a hello.
func (t *tunnel) greeting(protocols []string) (greeting, error) {
	r := t.g.rules.Load()
	if _, _, refused := r.decideName(t.pass, t.route.serverName); refused != nil {
		t.logEnd(refused) // the target never hears the name, and the tool's request gets the refusal
		return greeting{}, nil
	}
	asked := offer{t.route, strings.Join(protocols, ",")}
	if t.link == nil {
		if greeted, ok := r.network.greetings.get(asked); ok {
			return greeted, nil
		}
		if err := t.connect(); err != nil {
			return greeting{}, err
		}
	}
	greeted, err := t.network.handshake(t.ctx, t.link, t.route, protocols)
	if err == nil {
		t.network.greetings.put(asked, greeted, knownFor)
	}
	return greeted, err
}

func (t *tunnel) noteEmptyHandshake() {
	if t.ctx.Err() == nil && !t.route.untrusted {
		t.g.tally.tell("handshake", "a TLS handshake for "+t.route.connection().HostPort()+" carried no request. "+
			"Tools see remit's certificate and ciphers, not the target's: to scan TLS, or for a tool that pins certificates, use --no-intercept")
	}
}

// issuer makes the certificates that tools are shown.
type issuer struct {
	trusted   *authority.Authority
	untrusted func() (*authority.Authority, error)
	leaves    recent[leafKey, *tls.Certificate]
}

type leafKey struct {
	name      string
	untrusted bool
}

func newIssuer(state *os.Root, sessionID string) (*issuer, error) {
	trusted, err := authority.Load(state, "remit "+sessionID)
	return &issuer{trusted: trusted, untrusted: sync.OnceValues(func() (*authority.Authority, error) {
		return authority.New("remit: the target's own certificate is not trusted")
	})}, err
}

func (i *issuer) leaf(name string, untrusted bool) (leaf *tls.Certificate, err error) {
	key := leafKey{name, untrusted}
	if leaf, ok := i.leaves.get(key); ok {
		return leaf, nil
	}
	by := i.trusted
	if untrusted {
		if by, err = i.untrusted(); err != nil {
			return nil, err
		}
	}
	if leaf, err = by.Issue(name); err == nil {
		i.leaves.put(key, leaf, 24*time.Hour)
	}
	return leaf, err
}

// wgetSettings names the bundle for a wget that is built on GnuTLS, which reads no variable for it.
const wgetSettings = "wgetrc"

// publish writes the session's authority for people to import, and a bundle for
// tools. That has the real roots too, for the connections that pass unread.
func (i *issuer) publish(state *os.Root, targetCAs []string) (ca, trust string, err error) {
	own := i.trusted.PEM()
	bundle := slices.Concat(own, []byte(strings.Join(targetCAs, "\n")+"\n"), systemRoots())
	ca, trust = filepath.Join("public", "ca.pem"), filepath.Join("public", "trust.pem")
	forWget := []byte("ca_certificate = " + filepath.Join(state.Name(), trust) + "\n")
	for name, content := range map[string][]byte{ca: own, trust: bundle, filepath.Join("public", wgetSettings): forWget} {
		if present, _ := state.ReadFile(name); !bytes.Equal(present, content) {
			if err := durable.WriteFile(state, name, content); err != nil {
				return "", "", err
			}
		}
	}
	return filepath.Join(state.Name(), ca), filepath.Join(state.Name(), trust), nil
}

// systemRoots reads the bundle that tools would use by themselves. crypto/x509 does not give its own back as PEM.
func systemRoots() []byte {
	for _, path := range []string{
		os.Getenv("SSL_CERT_FILE"),
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if roots, err := os.ReadFile(path); err == nil && filepath.Base(path) != "trust.pem" {
			return roots
		}
	}
	return nil
}
