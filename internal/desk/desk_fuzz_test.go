package desk

import (
	"encoding/json"
	"testing"

	"github.com/remit/remit"
)

func FuzzNoFormBreaksTheRecord(f *testing.F) {
	f.Add([]byte(`{"Note":{"note":"## a\n---","category":"todo"}}`))
	f.Add([]byte(`{"Finding":{"title":"A","severity":"LOW","tickets":{"a":"b"},"cves":["CVE-2099-0001"]},"Files":[{"Name":"../a.txt","Content":"YQ=="}]}`))
	f.Fuzz(func(t *testing.T, sent []byte) {
		var in form
		if json.Unmarshal(sent, &in) != nil {
			return
		}
		home, err := remit.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		session, err := home.Create(t.Context(), remit.NewSession{Targets: []string{"site.test"}})
		if err != nil {
			t.Fatal(err)
		}
		if answer, err := store(in, session); err == nil && answer.Finding != nil && (answer.Finding.Retest != nil || answer.Finding.Tickets != nil) {
			t.Fatalf("stored %+v", answer.Finding)
		}
		if err := session.CheckWhole(); err != nil {
			t.Fatal(err)
		}
	})
}
