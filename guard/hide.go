package guard

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/remit/remit/internal/coding"
	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/internal/secret"
)

// maxSearched is how far a held reply may decompress before it counts as a bomb.
const maxSearched = 256 << 20

// hideSecrets takes stored secrets out of a reply. A clean reply stays as it
// is, byte for byte, unless it is compressed and too long or too slow to hold.
func (x *exchange) hideSecrets(r *reply) (*reply, error) {
	k := x.rules.keyring
	if k.scrubber == nil {
		return r, nil
	}
	k.scrubHead(r.Response)
	if r.Length == 0 {
		return r, nil
	}
	var body io.Reader = r.body
	codings := coding.Parse(r.List("Content-Encoding") + "," + r.List("Transfer-Encoding"))
	contentType := strings.ToLower(r.Get("Content-Type"))
	keepsLength := strings.Contains(contentType, "grpc") || strings.Contains(contentType, "protobuf") || r.Status == http.StatusPartialContent
	streams := r.Length < 0 && (len(codings) == 0 || strings.Contains(contentType, "stream") || strings.Contains(contentType, "ndjson"))
	if !streams && !isGRPC(r.Fields) && r.Length <= maxHeld {
		held, err := x.hold(x.g.held.replies, body, r.Length)
		if x.record.heldReply = held; err != nil {
			return nil, fmt.Errorf("the target's reply: %w", err)
		}
		if held.whole {
			return k.hideInWhole(r, held.data, codings, keepsLength)
		}
		body = io.MultiReader(bytes.NewReader(held.data), body)
	}
	through := k.scrubber.Writer
	switch {
	case len(codings) > 0:
		var err error
		if body, err = codings.Reader(body); err != nil {
			return nil, fmt.Errorf("the target's reply cannot be searched for secrets: %w", err)
		}
		through = func(w io.Writer) io.WriteCloser { return recompressing(k.scrubber, codings.Writer(w)) }
		dropLength(r.Response)
	case isGRPC(r.Fields):
		through = func(w io.Writer) io.WriteCloser { return &eachMessage{through: k.scrubber.MaskWriter, to: w} }
	case keepsLength || r.Length > 0: // the length has been promised
		through = k.scrubber.MaskWriter
	}
	return k.withBody(r, newFiltered(body, through), false), nil
}

func (k *keyring) hideInWhole(r *reply, data []byte, codings coding.Stack, keepsLength bool) (*reply, error) {
	var hidden []byte
	switch {
	case len(codings) > 0:
		var err error
		if hidden, err = k.hideInCompressed(data, codings); err != nil {
			return nil, err
		}
	case keepsLength:
		hidden = k.scrubber.Mask(data)
	default:
		hidden = k.scrubber.Bytes(data)
	}
	if r.Length > 0 && len(hidden) != len(data) {
		r.Length = int64(len(hidden))
		r.Set("Content-Length", strconv.Itoa(len(hidden)))
	}
	to := k.withBody(r, bytes.NewReader(hidden), true)
	to.whole = hidden
	return to, nil
}

// hideInCompressed searches as much as a client could decode, and compresses anew only if it finds a secret.
func (k *keyring) hideInCompressed(data []byte, codings coding.Stack) ([]byte, error) {
	decodeInto := func(w io.WriteCloser) error {
		plain, err := codings.Reader(bytes.NewReader(data))
		var n int64
		if err == nil {
			n, err = io.Copy(w, io.LimitReader(plain, maxSearched))
		}
		if n == maxSearched || errors.Is(err, coding.ErrTooLong) {
			return fmt.Errorf("the target's reply decompresses to over %d MiB, too much to search for secrets", maxSearched>>20)
		}
		return w.Close()
	}
	search := &searcher{scrubber: k.scrubber}
	if err := decodeInto(search); err != nil {
		return nil, err
	}
	if !search.found() {
		return k.scrubber.Bytes(data), nil // it may only claim to be compressed
	}
	var hidden bytes.Buffer
	err := decodeInto(recompressing(k.scrubber, codings.Writer(&hidden)))
	return hidden.Bytes(), err
}

// searcher tells whether a stream holds a secret, by whether masking adds asterisks to it.
type searcher struct {
	scrubber      *secret.Scrubber
	masked        io.WriteCloser
	before, after asterisks
}

type asterisks int

func (a *asterisks) Write(p []byte) (int, error) {
	*a += asterisks(bytes.Count(p, []byte("*")))
	return len(p), nil
}

func (s *searcher) Write(p []byte) (int, error) {
	if s.masked == nil {
		s.masked = s.scrubber.MaskWriter(&s.after)
	}
	_, _ = s.before.Write(p)
	return s.masked.Write(p)
}

func (s *searcher) Close() error { return writeCloser{closer: s.masked}.Close() }
func (s *searcher) found() bool  { return s.after != s.before }

func (k *keyring) withBody(r *reply, body io.Reader, atHand bool) *reply {
	trailer := func() http1.Fields { return k.scrubFields(r.body.Trailer()) }
	return &reply{Response: r.Response, body: source{body, trailer}, atHand: atHand}
}

func dropLength(head *http1.Response) {
	if head.Length <= 0 {
		return
	}
	head.Del("Content-Length")
	if head.Length = http1.UntilClose; head.Proto == "HTTP/1.1" {
		head.Set("Connection", "close")
	}
}

func (k *keyring) scrubHead(head *http1.Response) {
	if k.scrubber.Contains(head.Append(make([]byte, 0, 512))) {
		head.Line, head.Fields = k.scrubber.String(head.Line), k.scrubFields(head.Fields)
	}
}

func (k *keyring) scrubFields(fields http1.Fields) (scrubbed http1.Fields) {
	for _, f := range fields {
		if name, value := k.scrubber.String(f.Name), k.scrubValue(f); name != f.Name || value != f.Value {
			f = http1.Field{Name: name, Value: value}
		}
		scrubbed = append(scrubbed, f)
	}
	return scrubbed
}

// scrubValue leaves a cookie its name where it can, or the tool's jar would drop it.
func (k *keyring) scrubValue(f http1.Field) string {
	if name, rest, ok := strings.Cut(f.Value, "="); ok && f.Is("Set-Cookie") {
		return k.scrubber.String(name + "=" + k.scrubber.String(rest))
	}
	return k.scrubber.String(f.Value)
}

// recompressor scrubs into an encoder, and flushes it so that a stream keeps moving.
type recompressor struct {
	scrubbed io.WriteCloser
	encoder  coding.Encoder
}

func recompressing(s *secret.Scrubber, e coding.Encoder) io.WriteCloser {
	return recompressor{s.Writer(e), e}
}

func (r recompressor) Write(p []byte) (int, error) {
	n, err := r.scrubbed.Write(p)
	return n, errors.Join(err, r.encoder.Flush())
}

func (r recompressor) Close() error { return errors.Join(r.scrubbed.Close(), r.encoder.Close()) }

// filtered reads a stream through a filter.
type filtered struct {
	from    io.Reader
	through io.WriteCloser
	out     bytes.Buffer
	err     error
}

func newFiltered(from io.Reader, through filter) *filtered {
	f := &filtered{from: from}
	f.through = through(&f.out)
	return f
}

func (f *filtered) Read(p []byte) (int, error) {
	for f.out.Len() == 0 && f.err == nil && len(p) > 0 {
		var n int
		n, f.err = f.from.Read(p)
		_, _ = f.through.Write(p[:n]) // a buffer takes every write
		if errors.Is(f.err, io.EOF) {
			_ = f.through.Close()
		}
	}
	n, _ := f.out.Read(p)
	if f.out.Len() > 0 {
		return n, nil
	}
	return n, f.err
}
