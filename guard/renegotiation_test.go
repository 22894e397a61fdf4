package guard

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"encoding/hex"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/testsite"
)

// helloRequest asks to renegotiate, which crypto/tls cannot do as a server. It is the
// third sealed record of a TLS 1.2 server with AES-128-GCM and a random of zeros.
func helloRequest(keyLog string) []byte {
	logged := strings.Fields(keyLog)
	clientRandom, master := must(hex.DecodeString(logged[1])), must(hex.DecodeString(logged[2]))
	mac := func(parts ...[]byte) []byte {
		h := hmac.New(sha256.New, master)
		h.Write(slices.Concat(parts...))
		return h.Sum(nil)
	}
	seed := slices.Concat([]byte("key expansion"), make([]byte, 32), clientRandom)
	keys := slices.Concat(mac(mac(seed), seed), mac(mac(mac(seed)), seed)) // RFC 5246, section 6.3
	number := binary.BigEndian.AppendUint64(nil, 2)
	sealed := must(cipher.NewGCM(must(aes.NewCipher(keys[16:32])))).
		Seal(nil, slices.Concat(keys[36:40], number), make([]byte, 4), slices.Concat(number, []byte{22, 3, 3, 0, 4}))
	return slices.Concat([]byte{22, 3, 3, 0, byte(len(number) + len(sealed))}, number, sealed)
}

func TestATargetThatRenegotiatesWhileIdleFailsNoRequest(t *testing.T) {
	site := testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
		var keyLog strings.Builder
		config := testsite.TLS()
		config.MaxVersion, config.SessionTicketsDisabled = tls.VersionTLS12, true
		config.CipherSuites = []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
		config.KeyLogWriter, config.Rand = &keyLog, bytes.NewReader(make([]byte, 1<<10))
		beneath := held{conn, bufio.NewWriter(conn)}
		secure := tls.Server(beneath, config)
		if _, err := http.ReadRequest(bufio.NewReader(secure)); err == nil {
			_, _ = io.WriteString(secure, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
			_, _ = beneath.Write(helloRequest(keyLog.String()))
			_, _ = io.Copy(io.Discard, beneath)
		}
	})
	root := "https://" + site.At("app.test")
	r := newRig(t, remit.Config{}, root)
	for range 2 {
		equal(t, "the reply", r.do(http.MethodPost, root, "once").body, "ok")
	}
}
