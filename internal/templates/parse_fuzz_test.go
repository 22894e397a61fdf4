package templates

import (
	"encoding/json"
	"testing"

	"github.com/remit/remit"
)

func FuzzATemplateGivesAConfigThatASessionTakes(f *testing.F) {
	f.Add([]byte("description: &d A shop\nconfig: {requestsPerSecond: 2, headers: {X-A: b}}\nguidance: *d\nchecklist:\n- title: Log in\n"))
	f.Add([]byte("guidance: &g text\nconfig: {prompt: *g}\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		template, err := parse(file)
		if err != nil {
			return
		}
		config, err := json.Marshal(template.Config)
		if err == nil {
			_, err = remit.ParseConfig(config)
		}
		if err != nil {
			t.Fatalf("%s: %v", config, err)
		}
	})
}
