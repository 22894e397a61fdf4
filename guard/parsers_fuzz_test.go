package guard

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/remit/remit/scope"
)

func FuzzSOCKSNeedsTheTokenAndReadsOnlyItsRequest(f *testing.F) {
	const token, login = "token", "\x05\x01\x02\x01\x01u\x05token"
	f.Add([]byte(login + "\x05\x01\x00\x01\x7f\x00\x00\x01\x00\x50rest"))
	f.Add([]byte(login + "\x05\x01\x00\x03\x08App.test\x01\xbb"))
	f.Add([]byte(login + "\x05\x01\x00\x04" + strings.Repeat("\x00", 15) + "\x01\x00\x50"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		in := bytes.NewReader(sent)
		talk := socksTalk{conn: struct {
			io.Reader
			io.Writer
		}{in, io.Discard}}
		if !talk.logIn(token) {
			return
		}
		loggedIn := len(sent) - in.Len()
		if !bytes.HasSuffix(sent[:loggedIn], []byte("\x05"+token)) {
			t.Fatal("logged in without the token")
		}
		dest, ok := talk.destination()
		if !ok {
			return
		}
		request := sent[loggedIn : len(sent)-in.Len()]
		size := map[byte]int{socksIPv4: 10, socksIPv6: 22, socksName: 7 + int(request[4])}[request[3]]
		if len(request) != size || request[1] != socksConnect || dest.Port != binary.BigEndian.Uint16(request[size-2:]) {
			t.Fatalf("%q was read as %s", request, dest.HostPort())
		}
		if again, err := scope.ParseTarget(dest.HostPort()); err != nil || again != dest {
			t.Fatalf("%s reads back as %s: %v", dest.HostPort(), again.HostPort(), err)
		}
	})
}

func FuzzNoRequestPassesAsOtherBytes(f *testing.F) {
	for _, start := range []string{"GET / HTTP/1.1\r\nHost: a.test\r\n\r\n", "PRI * HTTP/2.0\r\n\r\n", "\x16\x03\x01", "SSH-2.0-x\r\n", "\r\nget\t/x\n"} {
		f.Add([]byte(start), uint8(3))
	}
	f.Fuzz(func(t *testing.T, sent []byte, cut uint8) {
		if len(sent) == 0 {
			return
		}
		heard, _ := classify(sent)
		if _, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(sent))); err == nil && heard != speechHTTP1 && heard != speechHTTP2 {
			t.Fatalf("net/http reads a request in what was taken for speech %d", heard)
		}
		if early, _ := classify(sent[:min(len(sent), int(cut)+2)]); early != speechUnclear && early != heard {
			t.Fatalf("its start is speech %d, and the whole is %d", early, heard)
		}
	})
}

// bracketed shows where each filter began and ended.
type bracketed struct{ io.Writer }

func (b bracketed) Close() error {
	_, err := io.WriteString(b, "]")
	return err
}

func FuzzGRPCMessagesAreFilteredOneByOne(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x00\x02hi\x01\x00\x00\x00\x00\x00\x00\x00\x00\x09cut"), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, size uint8) {
		var got, want bytes.Buffer
		m := &eachMessage{through: func(w io.Writer) io.WriteCloser { return bracketed{w} }, to: &got}
		for piece := range slices.Chunk(stream, int(size)+1) {
			if n, err := m.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		for len(stream) >= 5 {
			end := min(5+int64(binary.BigEndian.Uint32(stream[1:])), int64(len(stream)))
			want.WriteString(string(stream[:end]) + "]")
			stream = stream[end:]
		}
		if want.Write(stream); m.Close() != nil || got.String() != want.String() {
			t.Fatalf("got %q, want %q", &got, &want)
		}
	})
}

func FuzzASecretGoesIntoABodyAsOneValue(f *testing.F) {
	f.Add(`p"&<=+% \é`, "user=admin&password=admin\r\nAuthorization: Basic YTphZG1pbg==")
	f.Fuzz(func(t *testing.T, secret, request string) {
		const ref = "cred_0123456789abcdef_password"
		reveal := func(contentType, body string) string {
			return string(replaceRefs([]byte(body), map[string]string{ref: secret}, nil, bodyEscaper(contentType, []byte(body))))
		}
		var list []string
		if err := json.Unmarshal([]byte(reveal("", `["`+ref+`"]`)), &list); err != nil || len(list) != 1 || utf8.ValidString(secret) && list[0] != secret {
			t.Errorf("JSON gave %q: %v", list, err)
		}
		if form, err := url.ParseQuery(reveal("", "a="+ref)); err != nil || len(form) != 1 || form.Get("a") != secret {
			t.Errorf("a form gave %q: %v", form, err)
		}
		if element := reveal("", "<a>"+ref+"</a>"); strings.Count(element, "<") != 2 || html.UnescapeString(element) != "<a>"+secret+"</a>" {
			t.Errorf("XML gave %q", element)
		}
		logged := string(ordinarySecrets{{ref, "admin"}}.hide([]byte(request + "\n&password=admin")))
		if !strings.HasSuffix(logged, "&password="+ref) {
			t.Errorf("the log would hold %q", logged)
		}
	})
}
