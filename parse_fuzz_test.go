package remit

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
)

func FuzzWhatIsSetCanBeStoredAndRead(f *testing.F) {
	for key, value := range map[string]string{
		"window.until": "2030-01-31 18:00 +01:00", "rps": "5/s", "allowedPorts": "80, 443", "excluded": "10.0.1,3.5 a.test,b.test",
		"headers.X-Pentest": "acme", "resolve": "{a.test: 127.0.0.1}", "strictScope": "Yes", "safeEndpoints": `["DELETE /cart/*"]`,
	} {
		f.Add(key, value)
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		var c Config
		if c.set(key, value) != nil {
			return
		}
		stored, err := json.Marshal(c)
		if err == nil {
			err = json.Unmarshal(stored, &c)
		}
		if again, _ := json.Marshal(c); err != nil || len(again) > len(stored) {
			t.Fatalf("%s reads back as %s: %v", stored, again, err)
		}
	})
}

func FuzzFindingsAndCredentialsReadBack(f *testing.F) {
	f.Add(`{"title":"No CSP","severity":"low","cwe":79,"cvss":"CVSS:3.1/AV:N/AC:L/PR:L/UI:N/S:U/C:H/I:N/A:N","evidence":["a","b"],"cves":["cve-2099-0001"]}`)
	f.Add("# No CSP\n\n**Severity:** LOW\n\n**CWE:** 79\n\n## Impact\n\nSome.\n\n## Other\n\nMore.\n")
	f.Add("- role: admin\n  password: 0123\n  tokens: {cookies: a=b}\n")
	f.Fuzz(func(t *testing.T, file string) {
		if creds, err := ParseCredentials([]byte(file)); err == nil {
			stored, _ := json.Marshal(creds)
			if again, err := ParseCredentials(stored); err != nil || len(again) != len(creds) || again[0].Password != creds[0].Password {
				t.Fatalf("%s reads back as %v: %v", stored, again, err)
			}
		}
		finding, err := ParseFinding([]byte(file))
		if err != nil {
			finding, err = Finding{}.Revise(file)
		}
		if err != nil {
			return
		}
		// An editor that is closed without a change must change nothing.
		if again, err := finding.Revise(finding.Markdown()); err != nil || again.Markdown() != finding.Markdown() {
			t.Fatalf("%q became %q: %v", finding.Markdown(), again.Markdown(), err)
		}
	})
}

func FuzzThePasswordThatGoReadsInAURLIsSealed(f *testing.F) {
	f.Add("socks5://ann:p%40ss@proxy.test:1080/a@b?c@d")
	f.Add("redis://:p@ss@127.0.0.1")
	f.Fuzz(func(t *testing.T, address string) {
		u, err := url.Parse(address)
		if err != nil || u.Scheme == "" {
			return
		}
		password, _ := u.User.Password()
		var found string
		sealed := mapUserinfo(address, func(secret string) string { found = secret; return "ref" })
		if password != "" && (found != password || password != "ref" && !strings.Contains(sealed, ":ref@")) {
			t.Fatalf("%q was taken for %q, which gave %q", found, password, sealed)
		}
	})
}
