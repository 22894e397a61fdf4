package chromium

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestFind(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("a browser may be installed off the PATH")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv(browserVariable, "")
	if _, err := Find(); !errors.Is(err, ErrNotFound) {
		t.Errorf("with no browser: %v", err)
	}
	for _, name := range []string{"brave", "own-build"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for chosen, want := range map[string]string{"": "brave", "own-build": "own-build"} {
		t.Setenv(browserVariable, chosen)
		if path, err := Find(); path != filepath.Join(dir, want) {
			t.Errorf("%s=%s gives %q, %v", browserVariable, chosen, path, err)
		}
	}
	t.Setenv(browserVariable, "gone")
	if _, err := Find(); err == nil || !strings.Contains(err.Error(), browserVariable) {
		t.Errorf("a missing choice must not fall back on another browser: %v", err)
	}
}

func TestUsualPlaces(t *testing.T) {
	env := map[string]string{"HOME": "/Users/amy", "ProgramFiles(x86)": `C:\Program Files (x86)`}
	for system, want := range map[string]string{
		"darwin":  filepath.FromSlash("/Users/amy/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
		"windows": `C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe`,
	} {
		if got := candidates(system, func(name string) string { return env[name] }); !slices.Contains(got, want) {
			t.Errorf("%s: %q lacks %q", system, got, want)
		}
	}
}

func TestOnlyRootLosesTheSandbox(t *testing.T) {
	if off := slices.Contains(Flags("profile"), "--no-sandbox"); off != (os.Geteuid() == 0) {
		t.Errorf("--no-sandbox is %v for user %d", off, os.Geteuid())
	}
}
