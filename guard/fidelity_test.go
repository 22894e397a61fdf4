package guard

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/testsite"
)

func talking(conn net.Conn) talk { return talk{conn, bufio.NewReader(conn)} }

func (c talk) say(text string) { must(io.WriteString(c, text)) }

func (c talk) hear(t testing.TB, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(c, got); string(got) != want {
		t.Errorf("heard %q (%v), want %q", got[:n], err, want)
	}
}

func (c talk) http2() *http.ClientConn {
	transport := &http.Transport{Protocols: onlyHTTP2(), DialContext: func(context.Context, string, string) (net.Conn, error) { return c, nil }}
	return must(transport.NewClientConn(context.Background(), "http", "app.test:80"))
}

// everyCaller runs a test through the proxy in each protocol, and through the Go transport.
func everyCaller(t *testing.T, handler http.HandlerFunc, test func(t *testing.T, r *rig, site *testsite.Site)) {
	everyProtocol(t, handler, func(t *testing.T, site *testsite.Site, _ string) {
		test(t, newRig(t, remit.Config{}, "app.test"), site)
	})
	t.Run("transport", func(t *testing.T) {
		r := newRig(t, remit.Config{}, "app.test")
		r.client.Transport = r.Transport()
		test(t, r, testsite.HTTP(t, testsite.Inside, testsite.TLS(), handler))
	})
}

var oddTargets = []string{"/a/../b", "/%2e%2E/x", "//x//", "/%zz", "/%u002e%", "/a;b?c=%&&d=<\"'>", "/?", "/\\x", "/é", "/a#b"}

func TestHeadsPassByteForByte(t *testing.T) {
	const fields = " HTTP/1.1\r\nx-b:1\r\nhOsT: app.test\r\nX-A:  two \r\nx-b: 3\r\nEmpty:\r\nConnection: x-b\r\ncontent-length: 002\r\n"
	const reply = "HTTP/1.1 299 Odd  words\r\nset-cookie: b\r\nZ:1\r\nSET-COOKIE: a\r\ncontent-length: 2\r\n\r\nhi"
	for _, way := range []string{"proxy", "tunnel", "tls"} {
		t.Run(way, func(t *testing.T) {
			site := testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
				if way == "tls" {
					conn = tls.Server(conn, testsite.TLS())
				}
				c := talking(conn)
				for _, target := range oddTargets {
					c.hear(t, "pUrr "+target+fields+"\r\nok")
					c.say(reply)
				}
			})
			r := newRig(t, remit.Config{}, "app.test")
			conn, token := r.dial()
			root := site.URL("app.test")
			if way != "proxy" {
				conn, root, token = r.tunnel(site.At("app.test")), "", ""
			}
			if way == "tls" {
				conn = r.secured(conn, "app.test")
			}
			for _, target := range oddTargets {
				conn.say("pUrr " + root + target + fields + token + "\r\nok")
				conn.hear(t, reply)
			}
			e := r.entries(audit.HTTP)[0]
			equal(t, "recorded", string(e.Head)+string(e.ReplyHead)+"hi", "pUrr "+oddTargets[0]+fields+"\r\n"+reply)
		})
	}
}

// framesSite answers each HTTP/2 request with its own path, which net/http could not even parse.
func framesSite(t *testing.T) *testsite.Site {
	return testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
		c := talking(tls.Server(conn, testsite.TLS("h2")))
		_, _ = c.in.Discard(len(http2.ClientPreface))
		frames := http2.NewFramer(c, c)
		frames.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
		for err := frames.WriteSettings(); err == nil; {
			var frame http2.Frame
			frame, err = frames.ReadFrame()
			if head, ok := frame.(*http2.MetaHeadersFrame); ok {
				const status200 = 0x88
				_ = frames.WriteHeaders(http2.HeadersFrameParam{StreamID: head.StreamID, BlockFragment: []byte{status200}, EndHeaders: true})
				_ = frames.WriteData(head.StreamID, true, []byte(head.PseudoValue("path")))
			}
		}
	})
}

func TestHTTP2KeepsTheExactPath(t *testing.T) {
	root := "https://" + framesSite(t).At("app.test")
	r := newRig(t, remit.Config{}, "app.test")
	for _, target := range oddTargets {
		equal(t, "path at the target", r.getExactly(root, target).body, target)
	}
	equal(t, "white space", r.getExactly(root, "/a HTTP/1.1").refused, reasonAmbiguous)
}

func TestNoHeaderIsAddedEitherWay(t *testing.T) {
	long := strings.Repeat("~", 40_000)
	everyCaller(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Date"], w.Header()["Content-Type"], w.Header()["Set-Cookie"] = nil, nil, []string{"b", "a"}
		fmt.Fprint(w, "<html>")
	}, func(t *testing.T, r *rig, site *testsite.Site) {
		got := r.get(site.URL("app.test"), "User-Agent: mine", "X-Two: b", "X-Two: a", "X-Long: "+long)
		header := site.Last(t).Header
		equal(t, "a long header", header.Get("X-Long") == long, true)
		header.Del("X-Long")
		equal(t, "at the target", fmt.Sprint(header), "map[User-Agent:[mine] X-Two:[b a]]")
		equal(t, "at the tool", fmt.Sprint(got.Header), "map[Content-Length:[6] Set-Cookie:[b a]]")
	})
}

var ambiguousFields = []string{
	"Content-Length: 4\r\nTransfer-Encoding: chunked", "Content-Length: 4\r\nContent-Length: 5", "Content-Length: +5",
	"Transfer-Encoding: chunked, identity", "Transfer-Encoding : chunked", "X: a\r\n Transfer-Encoding: chunked",
	"X: a\nContent-Length: 5", "X: a\rContent-Length: 5", "Host: other.test",
}

func withFields(fields string) string {
	return "POST / HTTP/1.1\r\nHost: app.test\r\n" + fields + "\r\n\r\n0\r\n\r\n"
}

func TestAmbiguousFramingIsRefusedAndEndsTheConnection(t *testing.T) {
	heard := make(chan []byte, 1)
	r := newRig(t, remit.Config{}, "app.test")
	site := testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
		if got, _ := io.ReadAll(conn); len(got) > 0 {
			heard <- got
		}
	})
	for _, fields := range ambiguousFields {
		conn := r.tunnel(site.At("app.test"))
		got := conn.ask(withFields(fields) + "GET /next HTTP/1.1\r\n\r\n")
		equal(t, fields, got.refused, reasonAmbiguous)
		equal(t, "names the flag", strings.Contains(got.body, "--no-intercept"), true)
		equal(t, "after the refusal", string(must(io.ReadAll(conn))), "")
	}
	equal(t, "entries", len(r.entries(audit.HTTP)), len(ambiguousFields))
	equal(t, "connections with bytes", len(heard), 0)
}

type flushing struct{ http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.ResponseWriter.Write(p)
	return n, errors.Join(err, http.NewResponseController(f.ResponseWriter).Flush())
}

func TestAReplyThatStallsOrBreaksShowsWhatCame(t *testing.T) {
	everyCaller(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Length", "100")
		if fmt.Fprint(flushing{w}, "start"); r.URL.Path == "/stalls" {
			<-r.Context().Done()
		}
		panic(http.ErrAbortHandler)
	}, func(t *testing.T, r *rig, site *testsite.Site) {
		for _, path := range []string{"/stalls", "/breaks"} {
			resp, err := r.client.Get(site.URL("app.test") + path)
			check(t, err)
			talk{in: bufio.NewReader(resp.Body)}.hear(t, "start")
			_ = resp.Body.Close()
		}
	})
}

func TestRepliesStreamAsTheyCome(t *testing.T) {
	next := make(chan string)
	everyCaller(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for event := ":\n"; event != ""; event = <-next {
			fmt.Fprint(flushing{w}, event)
		}
	}, func(t *testing.T, r *rig, site *testsite.Site) {
		resp, err := r.client.Get(site.URL("app.test"))
		check(t, err)
		defer resp.Body.Close()
		events := talk{in: bufio.NewReader(resp.Body)}
		events.hear(t, ":\n")
		for _, event := range []string{"data: 1\n\n", "data: 2\n\n", ""} {
			next <- event
			events.hear(t, event)
		}
		must(io.ReadAll(events))
		equal(t, "recorded", r.blob(r.entries(audit.HTTP)[0].ReplyBody), ":\ndata: 1\n\ndata: 2\n\n")
	})
}

func TestLargeBodiesPassWhole(t *testing.T) {
	content := make([]byte, maxHeld+freelyHeld)
	must(rand.NewChaCha8([32]byte{}).Read(content))
	sized := false // every other request gives its length
	everyCaller(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }, func(t *testing.T, r *rig, site *testsite.Site) {
		body := io.Reader(bytes.NewReader(content))
		if sized = !sized; !sized {
			body = io.MultiReader(body)
		}
		resp, err := r.client.Post(site.URL("app.test"), "image/png", body)
		check(t, err)
		equal(t, "reply", bytes.Equal(must(io.ReadAll(resp.Body)), content), true)
		check(t, resp.Body.Close())
		for _, e := range r.entries(audit.HTTP) {
			equal(t, "recorded", fmt.Sprint(e.Body.Size, e.ReplyBody.Size, e.Unread, e.Error), fmt.Sprint(len(content), len(content), "the body past 8 MiB"))
		}
	})
}

func TestTrailersPassBothWays(t *testing.T) {
	everyCaller(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(flushing{w}, "body")
		w.Header().Set(http.TrailerPrefix+"X-Back", r.Trailer.Get("X-Sum"))
	}, func(t *testing.T, r *rig, site *testsite.Site) {
		req := must(http.NewRequest(http.MethodPost, site.URL("app.test"), io.MultiReader(strings.NewReader("x"))))
		req.Trailer = http.Header{"X-Sum": {"7"}}
		resp, err := r.client.Do(req)
		check(t, err)
		defer resp.Body.Close()
		must(io.ReadAll(resp.Body))
		equal(t, "trailer", resp.Trailer.Get("X-Back"), "7")
	})
}

func TestAGRPCCallIsAConversationThatEndsInTrailers(t *testing.T) {
	everyMessageBack := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/grpc")
		if r.URL.Path == "/Missing" {
			w.Header()["Content-Length"], w.Header()["Grpc-Status"] = nil, []string{"12"}
			return
		}
		must(flushing{w}.Write(nil))
		_, _ = io.Copy(flushing{w}, r.Body)
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0 "+r.Header.Get("Te"))
	}
	for _, config := range []*tls.Config{testsite.TLS("h2"), nil} {
		site := testsite.HTTP(t, testsite.Inside, config, everyMessageBack)
		r := newRig(t, remit.Config{}, "app.test")
		conn := r.tunnel(site.At("app.test"))
		if config != nil {
			conn = r.secured(conn, "app.test", "h2")
		}
		for _, caller := range []http.RoundTripper{conn.http2(), r.Transport()} {
			in, out := io.Pipe()
			req := must(http.NewRequest(http.MethodPost, site.URL("app.test")+"/Chat", in))
			req.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
			resp, err := caller.RoundTrip(req)
			check(t, err)
			replies := talk{in: bufio.NewReader(resp.Body)}
			for _, message := range []string{"\x00\x00\x00\x00\x01a", "\x00\x00\x00\x00\x02bc"} {
				must(io.WriteString(out, message))
				replies.hear(t, message)
			}
			check(t, out.Close())
			must(io.ReadAll(replies))
			equal(t, "status", resp.Trailer.Get("Grpc-Status"), "0 trailers")
			check(t, resp.Body.Close())

			req.URL.Path, req.Body = "/Missing", http.NoBody
			resp, err = caller.RoundTrip(req)
			check(t, err)
			equal(t, "a status that ends the stream with its head", fmt.Sprint(resp.Header["Grpc-Status"], resp.ContentLength), "[12] 0")
			check(t, resp.Body.Close())
		}
		e := r.entries(audit.HTTP)[0]
		equal(t, "recorded", r.blob(e.Body)+string(e.ReplyTrailer), "\x00\x00\x00\x00\x01a\x00\x00\x00\x00\x02bcgrpc-status: 0 trailers\r\n\r\n")
	}
}

func TestAWebSocketPassesAndIsRecorded(t *testing.T) {
	const greeting, ping = "\x81\x02hi", "\x89\x80mask"
	site := testsite.HTTP(t, testsite.Inside, testsite.TLS("h2", "http/1.1"), func(w http.ResponseWriter, _ *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		c := talking(conn)
		c.say("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n" + greeting)
		c.hear(t, ping)
		c.say(greeting)
	})
	for _, direct := range []bool{false, true} {
		r := newRig(t, remit.Config{}, "app.test")
		caller := r.client.Transport
		if direct {
			caller = r.Transport()
		}
		req := must(http.NewRequest(http.MethodGet, site.URL("app.test"), nil))
		req.Header = http.Header{"Upgrade": {"websocket"}, "Connection": {"Upgrade"}}
		resp, err := caller.RoundTrip(req)
		check(t, err)
		socket, ok := resp.Body.(io.ReadWriter)
		if !ok {
			t.Fatalf("%s, and the body cannot be written to", resp.Status)
		}
		must(io.WriteString(socket, ping))
		equal(t, "frames", string(must(io.ReadAll(socket))), greeting+greeting)
		check(t, resp.Body.Close())
		e := r.entries(audit.HTTP)[0]
		equal(t, "recorded", e.Protocol+r.blob(e.Body)+r.blob(e.ReplyBody), "websocket"+ping+greeting+greeting)
	}
}

func TestAToolThatExpectsContinueGetsItOnce(t *testing.T) {
	site := testsite.HTTP(t, testsite.Inside, nil, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Date"] = nil
		w.WriteHeader(http.StatusEarlyHints)
		echo(w, r)
	})
	conn := newRig(t, scoped("", site.URL("app.test")+"/admin"), "app.test").tunnel(site.At("app.test"))
	const head = " HTTP/1.1\r\nHost: app.test\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
	equal(t, "first", conn.ask("PUT /"+head).StatusCode, http.StatusContinue)
	equal(t, "second", conn.ask("hi").StatusCode, http.StatusEarlyHints)
	equal(t, "third", conn.ask("").body, "HTTP/1.1 got hi")
	equal(t, "at the target", site.Last(t).Header.Get("Expect"), "100-continue")
	equal(t, "a refusal comes in its place", conn.ask("PUT /admin"+head).refused, reasonExcluded)
}

func TestALoginThatBelongsToAConnectionStaysWithItsClient(t *testing.T) {
	from := func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RemoteAddr) }
	for _, scheme := range []string{"NTLM", "Negotiate"} {
		site := testsite.HTTP(t, testsite.Inside, testsite.TLS(), from)
		root := site.URL("app.test")
		r := newRig(t, remit.Config{}, "app.test")
		for _, caller := range []http.RoundTripper{r.client.Transport, r.Transport()} {
			r.client.Transport = caller
			own := r.get(root, "Authorization: "+scheme+" first").body
			other := r.secured(r.tunnel(site.At("app.test")), "app.test")
			equal(t, "another tool shares it", other.ask("GET / HTTP/1.1\r\nHost: app.test\r\n\r\n").body == own, false)
			equal(t, "second step", r.get(root, "Authorization: "+scheme+" second").body, own)
			equal(t, "afterwards", r.get(root).body, own)
		}
	}
}

func TestATargetMayAnswerBeforeTheBodyEnds(t *testing.T) {
	site := testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
		must(http.ReadRequest(bufio.NewReader(conn)))
		talking(conn).say("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n")
		_, _ = io.Copy(io.Discard, conn)
	})
	conn := newRig(t, remit.Config{}, "app.test").tunnel(site.At("app.test"))
	got := conn.ask("PUT / HTTP/1.1\r\nHost: app.test\r\nContent-Length: 99000000\r\n\r\n" + strings.Repeat("a", maxHeld+1))
	equal(t, "status", got.StatusCode, http.StatusRequestEntityTooLarge)
}

func TestManyRequestsAtOnceEachGetTheirOwnReply(t *testing.T) {
	everyCaller(t, echo, func(t *testing.T, r *rig, site *testsite.Site) {
		r.get(site.URL("app.test"))
		var tools sync.WaitGroup
		for i := range 20 {
			tools.Go(func() {
				body := strings.Repeat(fmt.Sprint(i, " "), 1+i*i*100)
				_, got, _ := strings.Cut(r.do("POST", site.URL("app.test"), body).body, " got ")
				equal(t, "its own body", got == body, true)
			})
		}
		tools.Wait()
	})
}

// held gathers writes, so that several TLS records arrive as one packet.
type held struct {
	net.Conn
	out *bufio.Writer
}

func (h held) Write(p []byte) (int, error) { return h.out.Write(p) }

func (h held) Read(p []byte) (int, error) {
	if err := h.out.Flush(); err != nil {
		return 0, err
	}
	return h.Conn.Read(p)
}

func TestAReplyThatNobodyAskedForIsNotGivenToTheNextRequest(t *testing.T) {
	for _, version := range []uint16{0, tls.VersionTLS12, tls.VersionTLS13} {
		site := testsite.TCP(t, testsite.Inside, func(conn net.Conn) {
			if conn = (held{conn, bufio.NewWriter(conn)}); version != 0 {
				config := testsite.TLS()
				config.MaxVersion = version
				conn = tls.Server(conn, config)
			}
			for in := bufio.NewReader(conn); ; {
				req, err := http.ReadRequest(in)
				if err != nil {
					return
				}
				for _, body := range []string{req.URL.Path, "/stray"} {
					fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
				}
			}
		})
		base := "http://" + site.At("app.test")
		if version != 0 {
			base = "https://" + site.At("app.test")
		}
		r := newRig(t, remit.Config{}, base)
		for _, path := range []string{"/first", "/second", "/third"} {
			equal(t, "the reply over "+tls.VersionName(version), r.get(base+path).body, path)
		}
	}
}
