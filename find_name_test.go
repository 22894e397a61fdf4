package remit_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/remit/remit"
)

func TestTheNameCacheNeverHidesASession(t *testing.T) {
	st := emptyStore(t)
	write := func(file, name string) {
		plant(t, filepath.Join(st.Home(), file), fmt.Sprintf(`{"id":"x","name":%q,"targets":["a.test"],"time":{"created":1}}`, name))
	}
	for i := range 250 {
		write(fmt.Sprintf("sessions/ses_%d/session.json", i), fmt.Sprintf("Kiosk %03d", i))
	}
	write("session/ses_9.json", "Kiosk 007") // hidden by the newer layout
	backdate(t, st.Home())
	before := treeOf(t, st.Home())
	same(t, got(st.FindID("kiosk 007")), "ses_7")
	same(t, treeOf(t, st.Home()), before)

	cache := filepath.Join(st.Home(), "remit", "names.cache")
	succeed(t, os.Mkdir(filepath.Dir(cache), 0o700))
	same(t, got(st.FindID("kiosk 007")), "ses_7")
	cached := got(os.ReadFile(cache))
	same(t, got(st.FindID("\u212aIO\u017fK 008")), "ses_8")

	ambiguous := func(name string) {
		t.Helper()
		if id, err := st.FindID(name); !errors.Is(err, remit.ErrInvalid) {
			t.Errorf("two sessions are named %q, and it gave %q, %v", name, id, err)
		}
	}
	write("sessions/ses_1/session.json", "Kiosk 007") // in place, with the same size
	ambiguous("Kiosk 007")
	_, err := st.FindID("Kiosk 001")
	same(t, errors.Is(err, remit.ErrNotFound), true)
	write("session/ses_apex.json", "Kiosk 008")
	ambiguous("Kiosk 008")

	for i := 8; i < len(cached); i += 12 {
		cached[i]++
	}
	for _, damaged := range [][]byte{cached, cached[:3], nil} {
		succeed(t, os.WriteFile(cache, damaged, 0o600))
		same(t, got(st.FindID("Kiosk 002")), "ses_2")
	}
	succeed(t, st.Remove("ses_2"))
	_, err = os.Stat(cache)
	same(t, os.IsNotExist(err), true)
}
