// Package chromium finds a browser of the Chromium family, and gives the flags
// that keep it from talking to anyone of its own accord.
package chromium

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// browserVariable names the browser to use, in place of a search.
const browserVariable = "REMIT_BROWSER"

// ErrNotFound means that no browser is installed where they usually are.
var ErrNotFound = errors.New("found no Chromium, Chrome, Edge or Brave: install one, or set " + browserVariable + " to its program")

// Find gives the path of the browser that $REMIT_BROWSER names, or else of one that is installed.
func Find() (string, error) {
	if chosen := os.Getenv(browserVariable); chosen != "" {
		path, err := exec.LookPath(chosen)
		if err != nil {
			return "", fmt.Errorf("%s must name a browser's program: %w", browserVariable, err)
		}
		return path, nil
	}
	for _, candidate := range candidates(runtime.GOOS, os.Getenv) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", ErrNotFound
}

func candidates(system string, getenv func(string) string) []string {
	names := []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"microsoft-edge", "microsoft-edge-stable", "msedge", "brave-browser", "brave",
	}
	switch system {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge", "Brave Browser"} {
			program := filepath.Join("/Applications", app+".app", "Contents", "MacOS", app)
			names = append(names, program, filepath.Join(getenv("HOME"), program))
		}
	case "windows":
		for _, program := range []string{
			`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`,
			`Microsoft\Edge\Application\msedge.exe`, `BraveSoftware\Brave-Browser\Application\brave.exe`,
		} {
			for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				if folder := getenv(variable); folder != "" {
					names = append(names, folder+`\`+program)
				}
			}
		}
	}
	return names
}
