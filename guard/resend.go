package guard

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/http1"
	"github.com/remit/remit/scope"
)

// ErrNotRecorded is the log's failure, which says nothing about the target.
var ErrNotRecorded = errors.New("the log could not be written")

// Resend sends a recorded request again under the present rules, as the entry's role
// and with its header fields in their order and spelling. It gives the ID of the new
// log entry, which holds the reply or the refusal. The error is for a request that
// got neither, or is ErrNotRecorded.
func (g *Guard) Resend(ctx context.Context, recorded *remit.Entry, body []byte) (id string, err error) {
	req, err := recordedRequest(recorded, body)
	if err != nil {
		return "", fmt.Errorf("the recorded request cannot be sent again: %w", err)
	}
	x := g.exchange(ctx, req)
	switch {
	case x.failure != nil:
	case x.reply.Status < 200:
		err = errors.New("what follows an upgrade is not sent again")
	default:
		if _, err = io.CopyN(io.Discard, x.reply.body, audit.MaxBody+1); err == nil {
			err = errors.New("the reply is longer than the log keeps")
		} else if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	id = cmp.Or(x.entry.ID, x.wholeID)
	x.finish(err)
	unwritten := g.log.Flush()
	if refused, ok := errors.AsType[*refusal](x.failure); ok && refused.reason == reasonLogFailed {
		unwritten = refused
	}
	if unwritten != nil {
		return id, fmt.Errorf("%w: %w", ErrNotRecorded, unwritten)
	} else if id == "" {
		return "", x.failure
	}
	return id, nil
}

func recordedRequest(e *remit.Entry, body []byte) (*request, error) {
	scheme, _, _ := strings.Cut(e.URL, "://")
	dest, err := scope.ParseTarget(scheme + "://" + authorityOf(e.URL))
	if err != nil {
		return nil, err
	}
	line, fields, _ := strings.Cut(string(e.Head), "\n")
	start, isHTTP2 := strings.CutSuffix(line, " HTTP/2\r")
	if isHTTP2 {
		line = start + " HTTP/1.1\r"
	}
	head, err := http1.ReadRequest(bufio.NewReader(strings.NewReader(line + "\n" + fields)))
	if err != nil {
		return nil, err
	}
	if size := int64(len(body)); head.Length != http1.Chunked && head.Length != size { // a reference is not as long as its secret
		if head.Length = size; head.Has("Content-Length") || !isHTTP2 {
			head.Set("Content-Length", strconv.FormatInt(size, 10))
		}
	}
	trailer, err := http1.ParseHead(fmt.Appendf(nil, "trailer\r\n%s\r\n", e.SentTrailer))
	if err != nil {
		return nil, err
	}
	req := &request{Request: head, route: routeTo(dest, e.Role), inform: func(*http1.Response) {}}
	req.body = recordedBody{source{bytes.NewReader(body), func() http1.Fields { return trailer.Fields }}}
	if isHTTP2 {
		head.Proto, req.route.protocol = "HTTP/2", http2Protocol
	}
	return req, nil
}

type recordedBody struct{ source }

func (recordedBody) Close() error { return nil }
