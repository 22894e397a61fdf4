package guard

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
)

// A greeting is what a target's side of a TLS handshake showed.
type greeting struct {
	protocol string
	distrust error // why its certificate is bad, if it is
}

// everyCipherSuite lets the guard reach old targets, which are often the point of a test.
var everyCipherSuite = sync.OnceValue(func() (ids []uint16) {
	for _, suite := range append(tls.CipherSuites(), tls.InsecureCipherSuites()...) {
		ids = append(ids, suite.ID)
	}
	return ids
})

// handshake turns a link into TLS. A bad certificate is reported and not fatal: that is the tool's choice.
func (n *network) handshake(ctx context.Context, l *link, r route, protocols []string) (greeting, error) {
	config := &tls.Config{
		ServerName:         r.serverName,
		NextProtos:         protocols,
		MinVersion:         tls.VersionTLS10,
		CipherSuites:       everyCipherSuite(),
		Renegotiation:      tls.RenegotiateFreelyAsClient,
		InsecureSkipVerify: true, // verified below
	}
	if certificate := n.keyring.clientCertificate(r); certificate != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate, nil }
	}
	ctx, cancel := context.WithTimeout(ctx, headTimeout)
	defer cancel()
	conn := tls.Client(beneathTLS(l.peer), config)
	if err := conn.HandshakeContext(ctx); err != nil {
		return greeting{}, fmt.Errorf("TLS with %s: %w", r.connection().HostPort(), err)
	}
	l.peer = newPeer(conn, l.socket)
	state := conn.ConnectionState()
	check := x509.VerifyOptions{DNSName: r.certifiedName(), Roots: n.roots(), Intermediates: x509.NewCertPool()}
	for _, certificate := range state.PeerCertificates[1:] {
		check.Intermediates.AddCert(certificate)
	}
	_, distrust := state.PeerCertificates[0].Verify(check)
	return greeting{state.NegotiatedProtocol, distrust}, nil
}

// secure is handshake for a link whose tool has been greeted already: the target has to match what it was shown.
func (n *network) secure(ctx context.Context, l *link) error {
	var protocols []string
	if l.route.protocol != "" {
		protocols = []string{l.route.protocol}
	}
	greeted, err := n.handshake(ctx, l, l.route, protocols)
	switch {
	case err != nil:
		return err
	case greeted.distrust != nil && !l.route.untrusted:
		return fmt.Errorf("the target's certificate is not trusted: %w; targetCAs (--target-ca) adds a root", greeted.distrust)
	case (greeted.protocol == http2Protocol) != (l.route.protocol == http2Protocol):
		return errors.New("the target does not offer HTTP/2")
	}
	return nil
}
