package guard

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/coding"
)

func passwordSpellings() map[string]string {
	return map[string]string{
		"as is": adminPassword, "URL": url.QueryEscape(adminPassword), "URL twice": url.QueryEscape(url.QueryEscape(adminPassword)),
		"JSON": strings.Trim(string(must(json.Marshal(adminPassword))), `"`), "HTML": html.EscapeString(adminPassword),
		"base64":     base64.StdEncoding.EncodeToString([]byte(adminPassword)),
		"base64 + 1": base64.URLEncoding.EncodeToString([]byte("a" + adminPassword)),
		"base64 + 2": base64.StdEncoding.EncodeToString([]byte("a:" + adminPassword + "!")),
	}
}

// spellingPage answers with a spelling of the password, sent as the query asks.
func spellingPage(w http.ResponseWriter, r *http.Request) {
	q := r.URL.Query()
	body := "before " + passwordSpellings()[q.Get("spelling")] + " after" + strings.Repeat(".", 500)
	if encoding := q.Get("encoding"); encoding != "" {
		w.Header().Set("Content-Encoding", encoding)
		body = compressedAs(encoding, body)
	}
	w.Header().Set("Content-Type", "text/plain")
	if q.Get("framing") == "length" {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = io.WriteString(w, body)
		return
	}
	if q.Get("framing") == "events" {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	for i := range len(body) {
		if _, _ = io.WriteString(w, body[i:i+1]); i < 100 {
			w.(http.Flusher).Flush()
		}
	}
}

func TestASecretInAReplyBecomesItsReference(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, protocol string) {
		r := newAccountRig(t, protocol, remit.Config{}, Options{}, spellingPage)
		ref := refOf(r.rig, "admin", "password")
		try := func(spelling, encoding string) {
			for _, framing := range []string{"length", "chunks", "events"} {
				query := url.Values{"spelling": {spelling}, "encoding": {encoding}, "framing": {framing}}.Encode()
				got := r.get(r.url + "/?" + query)
				equal(t, query+": encoding", got.Header.Get("Content-Encoding"), encoding)
				page := string(must(coding.Decode(encoding, []byte(got.body), 1<<20)))
				lacksSecrets(t, query, page, adminCore)
				if holdsText(t, query, page, ref); !strings.HasPrefix(spelling, "base64") {
					equal(t, query, page, "before "+ref+" after"+strings.Repeat(".", 500))
				}
			}
		}
		for spelling := range passwordSpellings() {
			try(spelling, "")
		}
		for _, encoding := range []string{"gzip", "deflate", "br", "zstd", "gzip, br"} {
			try("JSON", encoding)
		}
		lacksSecrets(t, "the log", wholeRecord(r.rig), adminCore)
	})
}

func TestASecretInAReplysHeadOrTrailerBecomesItsReference(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, protocol string) {
		r := newAccountRig(t, protocol, remit.Config{}, Options{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/next?p="+url.QueryEscape(adminPassword))
			w.Header().Set("Trailer", "X-Last")
			w.WriteHeader(http.StatusFound)
			_, _ = io.WriteString(w, "moved")
			w.Header().Set("X-Last", adminToken)
		})
		got := r.get(r.url)
		equal(t, "Location", got.Header.Get("Location"), "/next?p="+refOf(r.rig, "admin", "password"))
		equal(t, "trailer", got.Trailer.Get("X-Last"), refOf(r.rig, "admin", "bearerToken"))
		lacksSecrets(t, "the log", wholeRecord(r.rig), adminCore, adminToken)
	})
}

func TestWhatWasHiddenWorksWhenItIsSentBack(t *testing.T) {
	accounts := testAccounts()
	accounts[0].Tokens.Cookies = "sid=admin5d41402a"
	state := base64.StdEncoding.EncodeToString([]byte("ada:" + adminPassword + ":1"))
	r := newAccountRig(t, "http/1.1", remit.Config{AuthCredentials: accounts}, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "sid", Value: "admin5d41402a"})
		_, _ = io.WriteString(w, state)
	})
	r.client.Jar = must(cookiejar.New(nil))
	first := r.get(r.url)
	lacksSecrets(t, "the reply", first.body+first.Header.Get("Set-Cookie"), adminCore, "admin5d41402a")
	r.do("POST", r.url, "state="+url.QueryEscape(first.body))
	equal(t, "cookie", r.site.Last(t).Header.Get("Cookie"), "sid=admin5d41402a")
	equal(t, "state", must(url.ParseQuery(r.site.Last(t).Body)).Get("state"), state)
}

func TestAReplyWithoutASecretKeepsItsBytesAndFraming(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, protocol string) {
		r := newAccountRig(t, protocol, remit.Config{}, Options{}, spellingPage)
		for _, encoding := range []string{"identity", "gzip", "br"} {
			want := compressedAs(encoding, "before  after"+strings.Repeat(".", 500))
			for framing, length := range map[string]int64{"length": int64(len(want)), "chunks": -1} {
				got := r.get(r.url + "/?encoding=" + encoding + "&framing=" + framing)
				equal(t, encoding+" "+framing, got.body, want)
				equal(t, encoding+" "+framing+": length", got.ContentLength, length)
			}
		}
	})
}

func TestASecretIsMaskedWhereTheLengthIsPromised(t *testing.T) {
	filler := strings.Repeat(".", maxHeld-5)
	r := newAccountRig(t, "http/1.1", remit.Config{}, Options{}, func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "", must(http.ParseTime("Mon, 02 Jan 2006 15:04:05 GMT")), strings.NewReader(filler+adminToken))
	})
	masked := strings.Repeat("*", len(adminToken))
	equal(t, "the end of a long reply", strings.TrimPrefix(r.get(r.url).body, filler), masked)
	equal(t, "a range", r.get(r.url, fmt.Sprintf("Range: bytes=%d-", len(filler))).body, masked)
	lacksSecrets(t, "the log", wholeRecord(r.rig), adminToken)
}

func TestAPersonGetsRepliesUnchangedAndTheLogDoesNot(t *testing.T) {
	overBothProtocols(t, func(t *testing.T, protocol string) {
		r := newAccountRig(t, protocol, remit.Config{}, Options{ForPerson: true}, spellingPage)
		for _, encoding := range []string{"identity", "gzip"} {
			for _, framing := range []string{"length", "chunks"} {
				got := r.get(r.url + "/?spelling=as+is&encoding=" + encoding + "&framing=" + framing)
				equal(t, encoding+" "+framing, got.body, compressedAs(encoding, "before "+adminPassword+" after"+strings.Repeat(".", 500)))
			}
		}
		record := wholeRecord(r.rig)
		equal(t, "recorded replies", strings.Count(record, "before "+refOf(r.rig, "admin", "password")+" after"), 4)
		lacksSecrets(t, "the log", record, adminCore)
	})
}

func TestAnOrdinaryWordIsKeptOutOfRecordedRequestsOnly(t *testing.T) {
	const page = `<a href="https://juiceshop.test/admin">admin</a>`
	r := newAccountRig(t, "http/1.1", remit.Config{AuthCredentials: []remit.Credential{
		{Role: "boss", Password: "admin", AdditionalFields: map[string]string{"pin": "1234"}}, {Role: "named", Password: "app.test"},
	}}, Options{}, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page+" app.test") })
	ref := refOf(r.rig, "boss", "password")
	partsType, parts := multipartWith("", "SECRET")
	type request struct{ path, header, body string }
	var want []request
	for _, c := range []request{
		{"/admin?user=admin&password=SECRET", "X-Password: SECRET", "user=admin&user%5Bpass%5D=SECRET&pass=administrator"},
		{"/", "X-Role: admin", `{"user": "admin", "newPassword": "SECRET"}`},
		{"/", "X-Role: admin", `<user>admin</user><pwd>SECRET</pwd>`},
		{"/", partsType, parts},
	} {
		with := func(value string) request {
			fill := strings.NewReplacer("SECRET", value).Replace
			return request{fill(c.path), fill(c.header), fill(c.body)}
		}
		for _, given := range []string{ref, "admin"} {
			sent := with(given)
			equal(t, "the page", r.do("POST", r.url+sent.path, sent.body, sent.header, "Authorization: "+basicOf("admin", given)).body, page+" app.test")
			got := r.site.Last(t)
			equal(t, "sent", got.RequestURI+got.Body+got.Header.Get("Authorization"), with("admin").path+with("admin").body+basicOf("admin", "admin"))
			want = append(want, with(ref))
		}
	}
	r.get(r.url + "/?id=1234&pin=1234")
	entries := r.entries(audit.HTTP)
	for i, shown := range want {
		equal(t, "logged", entries[i].URL+r.blob(entries[i].Body), r.url+shown.path+shown.body)
		holdsText(t, "the logged head", string(entries[i].Head), shown.header)
		holdsText(t, "the logged head", string(entries[i].Head), basicOf("admin", ref))
	}
	equal(t, "another field", entries[len(want)].URL, r.url+"/?id=1234&pin="+refOf(r.rig, "boss", "additionalFields.pin"))
}

func TestACommandsOutputAndArgumentsLoseTheirSecrets(t *testing.T) {
	r := newRig(t, remit.Config{AuthCredentials: testAccounts()}, "app.test")
	record := must(r.BeginCommand(Command{Args: []string{"login", adminPassword}}))
	var shown bytes.Buffer
	out := record.Output(&shown)
	for _, spelling := range passwordSpellings() {
		must(fmt.Fprintln(out, spelling))
	}
	late := must(r.session.AddCredential(remit.Credential{Role: "late", APIKey: "added-while-it-runs-7"}))
	eventually(t, "the guard has the new secret", func() bool { return r.rules.Load().keyring.secrets[late.APIKey] != "" })
	must(fmt.Fprintln(out, "added-while-it-runs-7"))
	check(t, out.Close())
	record.End(0, nil)
	for what, text := range map[string]string{"the output": shown.String(), "the log": wholeRecord(r)} {
		lacksSecrets(t, what, text, adminCore, "added-while-it-runs-7")
		holdsText(t, what, text, refOf(r, "admin", "password")+"\n")
		holdsText(t, what, text, late.APIKey+"\n")
	}
}

func TestATrailerAfterABodyOfKnownLengthIsRecorded(t *testing.T) {
	r := newAccountRig(t, http2Protocol, remit.Config{}, Options{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "4")
		w.Header().Set("Trailer", "X-Last")
		_, _ = io.WriteString(w, "body")
		w.Header().Set("X-Last", adminPassword)
	})
	ref := refOf(r.rig, "admin", "password")
	equal(t, "the tool's", r.get(r.url).Trailer.Get("X-Last"), ref)
	equal(t, "the log's", string(r.entries(audit.HTTP)[0].ReplyTrailer), "x-last: "+ref+"\r\n\r\n")
}
