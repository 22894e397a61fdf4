package har

import (
	"cmp"
	"net"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/describe"
	"github.com/remit/remit/internal/redact"
)

type entry struct {
	Started  string   `json:"startedDateTime"`
	Time     float64  `json:"time"`
	Request  request  `json:"request"`
	Response response `json:"response"`
	Cache    struct{} `json:"cache"`
	Timings  timings  `json:"timings"`
	Server   string   `json:"serverIPAddress,omitempty"`
	ID       string   `json:"_id"`
	Actor    string   `json:"_actor,omitempty"`
	Role     string   `json:"_role,omitempty"`
}

type request struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	envelope
	Query    []pair    `json:"queryString"`
	PostData *postData `json:"postData,omitempty"`
}

type response struct {
	Status     int    `json:"status"`
	StatusText string `json:"statusText"`
	envelope
	Content  content `json:"content"`
	Redirect string  `json:"redirectURL"`
	Error    string  `json:"_error,omitempty"` // where Chrome looks for it
}

type envelope struct {
	Protocol    string `json:"httpVersion"`
	Cookies     []pair `json:"cookies"`
	Headers     []pair `json:"headers"`
	HeadersSize int    `json:"headersSize"`
	BodySize    int64  `json:"bodySize"`
}

type pair struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type content struct {
	Size     int    `json:"size"`
	Type     string `json:"mimeType"`
	Text     string `json:"text"`
	Encoding string `json:"encoding,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

type postData struct {
	Type     string `json:"mimeType"`
	Text     string `json:"text"`
	Encoding string `json:"_encoding,omitempty"` // the format has none for requests
	Comment  string `json:"comment,omitempty"`
}

type timings struct {
	Blocked float64 `json:"blocked"`
	Send    float64 `json:"send"`
	Wait    float64 `json:"wait"`
	Receive float64 `json:"receive"`
}

func newEntry(reader describe.Reader, e *audit.Entry, sessionEchoes *strings.Replacer) entry {
	hider := redact.New()
	address, failure := hider.Text(e.URL), hider.Text(e.Error)
	sent, reply := readMessage(reader.Request, e, hider), readMessage(reader.Reply, e, hider)
	ownEchoes := hider.Echoes()
	for _, text := range []*string{&address, &failure, &sent.head, &sent.body, &reply.head, &reply.body} {
		*text = sessionEchoes.Replace(ownEchoes.Replace(*text))
	}

	protocol := cmp.Or(e.Protocol, "HTTP/1.1")
	x := entry{
		Started: e.Time.UTC().Format("2006-01-02T15:04:05.000Z"), Time: describe.Milliseconds(e.Waited + e.Took),
		Timings: timings{Blocked: describe.Milliseconds(e.Waited), Wait: describe.Milliseconds(e.Took)}, ID: e.ID, Actor: e.Actor, Role: e.Role,
	}
	x.Server, _, _ = net.SplitHostPort(e.Addr)

	head := parseHead(sent.head)
	x.Request = request{Method: e.Method, URL: address, envelope: newEnvelope(protocol, head, e.Body), Query: query(address)}
	if e.Body.Size > 0 {
		c := sent.content(head)
		x.Request.PostData = &postData{c.Type, c.Text, c.Encoding, c.Comment}
	}

	head = parseHead(reply.head)
	x.Response = response{
		Status: e.Status, envelope: newEnvelope(protocol, head, e.ReplyBody),
		Content: reply.content(head), Redirect: head.Get("Location"), Error: failure,
	}
	if words := strings.SplitN(head.Line, " ", 3); len(words) == 3 {
		x.Response.StatusText = words[2]
	}
	return x
}

func query(address string) []pair {
	_, raw, _ := strings.Cut(address, "?")
	return splitPairs(raw, "&", unescape)
}

func unescape(s string) string {
	if plain, err := url.QueryUnescape(s); err == nil {
		return plain
	}
	return s
}

func splitPairs(s, separator string, clean func(string) string) []pair {
	pairs := []pair{}
	for part := range strings.SplitSeq(s, separator) {
		if name, value, _ := strings.Cut(part, "="); clean(part) != "" {
			pairs = append(pairs, pair{clean(name), clean(value)})
		}
	}
	return pairs
}

func cookies(s string) []pair { return splitPairs(s, ";", textproto.TrimString) }
