package desk

import (
	"net"
	"path/filepath"
	"testing"

	"github.com/remit/remit"
)

func TestAToolCannotClaimARetestOrATicket(t *testing.T) {
	store, err := remit.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	session, err := store.Create(t.Context(), remit.NewSession{Targets: []string{"site.test"}})
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(t.TempDir(), "desk")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer Serve(listener, session, nil)()
	defer listener.Close()

	stored, err := At(socket).AddFinding(remit.Finding{
		Title: "Open redirect", Severity: remit.Low, SameAs: []string{"0123456789abcdef"},
		Retest: &remit.Retest{Verdict: remit.VerdictReproduced}, Tickets: map[string]string{"github": "https://tracker.test/1"},
	})
	if err != nil || stored.Title != "Open redirect" || stored.Retest != nil || stored.Tickets != nil || stored.SameAs != nil {
		t.Errorf("stored %+v, %v; want the finding without those claims", stored, err)
	}
}
