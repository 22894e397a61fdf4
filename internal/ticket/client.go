package ticket

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/remit/remit/internal/text"
)

const (
	maxReply = 256 << 20 // a page of a hundred issues, each at GitLab's limit
	maxTries = 5
	maxWait  = 15 * time.Minute
	maxPages = 10_000
)

var errEndless = fmt.Errorf("the list of tickets has over %d pages: check --url", maxPages)

// A client speaks JSON to one host, and follows no redirect.
type client struct {
	base          *url.URL
	authorization string
	secrets       []string      // kept out of errors
	gap           time.Duration // between writes
	lastWrite     time.Time
	now           func() time.Time
	sleep         func(context.Context, time.Duration) error
	tell          func(string)
}

func newClient(base *url.URL, scheme, credential string, secrets ...string) *client {
	return &client{
		base: base, authorization: scheme + " " + credential, secrets: append([]string{credential}, secrets...),
		now: time.Now, sleep: sleep,
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *client) wait(ctx context.Context, d time.Duration, why string) error {
	c.tell(fmt.Sprintf("%s: waiting %s", why, d.Round(time.Second)))
	return c.sleep(ctx, d)
}

// A refusal is a reply that is no success.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func hasStatus(err error, statuses ...int) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(statuses, r.status)
}

// didNothing tells a plain no from a failure after which the write may still have happened.
func didNothing(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.status/100 == 4
}

// call takes a path below the base.
func (c *client) call(ctx context.Context, method, path string, in, out any) error {
	_, err := c.do(ctx, method, c.base.String()+path, in, out)
	return err
}

// do waits out rate limits. After a server's error it repeats anything but a POST, which may have worked.
func (c *client) do(ctx context.Context, method, address string, in, out any) (http.Header, error) {
	for try := 1; ; try++ {
		status, header, body, err := c.send(ctx, method, address, in)
		if err != nil {
			return nil, err
		}
		if status/100 == 2 {
			if out != nil && json.Unmarshal(body, out) != nil {
				return nil, fmt.Errorf("the reply from %s is not what its API should give: check --url", c.base.Host)
			}
			return header, nil
		}
		err = c.refusal(status, header, body)
		delay, limited := c.rateLimit(status, header, body)
		switch {
		case limited && (delay > maxWait || try == maxTries):
			return nil, refusal{http.StatusTooManyRequests, fmt.Sprintf("%s limits the rate: try again in %s", c.base.Host, delay.Round(time.Second))}
		case limited:
			err = c.wait(ctx, delay, c.base.Host+" limits the rate")
		case status >= 500 && method != http.MethodPost && try < 3:
			err = c.sleep(ctx, time.Duration(try)*time.Second)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (c *client) send(ctx context.Context, method, address string, in any) (status int, _ http.Header, body []byte, err error) {
	if in != nil {
		if err := c.sleep(ctx, max(c.gap-c.now().Sub(c.lastWrite), 0)); err != nil {
			return 0, nil, nil, err
		}
		c.lastWrite, body = c.now(), encode(in)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, err
	}
	if request.URL.Scheme != c.base.Scheme || !strings.EqualFold(request.URL.Host, c.base.Host) {
		return 0, nil, nil, fmt.Errorf("%s points to %s, where the token does not go: check --url", c.base.Host, c.quote(request.URL.Scheme+"://"+request.URL.Host))
	}
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"remit"}}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	reply, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		defer reply.Body.Close()
		body, err = io.ReadAll(io.LimitReader(reply.Body, maxReply))
	}
	if err != nil {
		return 0, nil, nil, fmt.Errorf("no answer from %s: %s", c.base.Host, c.quote(err.Error()))
	}
	return reply.StatusCode, reply.Header, body, nil
}

func (c *client) rateLimit(status int, header http.Header, body []byte) (_ time.Duration, limited bool) {
	if status != http.StatusTooManyRequests && status != http.StatusForbidden {
		return 0, false
	}
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second, true
	}
	for _, prefix := range []string{"X-Ratelimit-", "Ratelimit-"} { // GitHub's and GitLab's
		if reset, err := strconv.ParseInt(header.Get(prefix+"Reset"), 10, 64); err == nil && header.Get(prefix+"Remaining") == "0" {
			const longest = 365 * 24 * time.Hour // far from overflow
			return min(max(time.Unix(reset, 0).Sub(c.now()), 0), longest) + time.Second, true
		}
	}
	return time.Minute, status == http.StatusTooManyRequests || bytes.Contains(body, []byte("rate limit"))
}

func (c *client) refusal(status int, header http.Header, body []byte) error {
	message := fmt.Sprintf("%s answered %d", c.base.Host, status)
	if json.Valid(body) {
		message += " " + c.quote(string(bytes.TrimSpace(body)))
	}
	switch {
	case status/100 == 3:
		message += ", a redirect to " + c.quote(header.Get("Location")) + " that is not followed: check --url and --project"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		message += ": check that the token is valid and may write issues"
	case status == http.StatusNotFound:
		message += ": check --project and --url, and that the token may see the project"
	}
	return refusal{status, message}
}

// quote makes what a server said fit for an error.
func (c *client) quote(s string) string {
	for _, secret := range c.secrets {
		s = strings.ReplaceAll(s, secret, "[token]")
	}
	return text.Shorten(s, 300)
}

// encode is for maps and structs of strings, which cannot fail.
func encode(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

// pages reads a list whose replies name the next page in a header.
func pages[T interface{ ticket() ticket }](ctx context.Context, c *client, address string, next func(http.Header) string) (all []ticket, _ error) {
	for range maxPages {
		var page []T
		header, err := c.do(ctx, http.MethodGet, address, nil, &page)
		if err != nil {
			return nil, err
		}
		for _, issue := range page {
			all = append(all, issue.ticket())
		}
		if address = next(header); address == "" {
			return all, nil
		}
	}
	return nil, errEndless
}
