package remit_test

import (
	"encoding/json"
	"path/filepath"
	"testing"
)

func FuzzAWriteKeepsTheRulesOfAHandEditedSession(f *testing.F) {
	const start = `{"id":"x","targets":["a.test"],"time":{"created":1},`
	f.Add(start + `"config":{"requestsPerSecond":2,"window":{"until":"2030-01-31T18:00:00+01:00"},"mode":"auto","offensiveHeaders":{"mode":"custom","headers":{"X-A":"b"}}}}`)
	f.Add(start + `"status":"paused","config":{"scopeConstraints":{"excluded":["b.a.test"]},"authCredentials":{"username":"ann"}}}`)
	st := emptyStore(f)
	f.Fuzz(func(t *testing.T, file string) {
		plant(t, filepath.Join(st.Home(), "sessions", "ses_1", "session.json"), file)
		s, err := st.Get("ses_1")
		if err != nil {
			return
		}
		defer func() { succeed(t, st.Remove("ses_1")) }()
		before := string(got(json.Marshal([]any{s.Targets, s.Status, s.Config})))
		_ = s.Set("objective", "another") // a refusal must keep them too
		s = got(st.Get("ses_1"))
		same(t, string(got(json.Marshal([]any{s.Targets, s.Status, s.Config}))), before)
	})
}
