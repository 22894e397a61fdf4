// Package testenv finds what tests need from the machine.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Need returns the path of a program. Without it the test is skipped, or fails in CI.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" is not installed: ./scripts/test installs it")
	}
	return path
}

// Missing skips a test that this machine cannot run, or fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Samples returns a folder of files that other tools wrote, which the project does not ship.
func Samples(t testing.TB, folder string) string {
	t.Helper()
	dir := os.Getenv("REMIT_SAMPLES")
	if dir == "" {
		t.Skip("REMIT_SAMPLES is not set")
	}
	return filepath.Join(dir, folder)
}

// Check ends the test on an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
