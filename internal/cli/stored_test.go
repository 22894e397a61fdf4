package cli

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/remit/remit"
)

// Each folder holds what a release wrote in that version of the format, and the script that reads it.
func TestEveryStoredFormatOpensWhole(t *testing.T) {
	versions, err := filepath.Glob("testdata/stored/[0-9]*")
	if err != nil || len(versions) == 0 {
		t.Fatalf("found %q: %v", versions, err)
	}
	for _, dir := range versions {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			runScripts(t, dir, func(env *testscript.Env) error { return os.CopyFS(env.WorkDir, os.DirFS(dir)) })
		})
	}
}

func TestSecretsOfFormat1StillOpen(t *testing.T) {
	home := t.TempDir()
	if err := os.CopyFS(home, os.DirFS("testdata/stored/1/home")); err != nil {
		t.Fatal(err)
	}
	store, err := remit.Open(home)
	if err != nil {
		t.Fatal(err)
	}
	session, err := store.Find("March")
	if err != nil {
		t.Fatal(err)
	}
	secrets, err := session.Secrets()
	want := []string{"made-up pässword&1", "made-up-bearer-7395", "made-up-gateway-key-4821"}
	if got := slices.Sorted(maps.Values(secrets)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q: %v", got, err)
	}
}
