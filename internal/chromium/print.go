package chromium

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const printLimit = 10 * time.Minute

// Print turns a page that needs no other file into a PDF, with a bookmark for each heading.
func Print(ctx context.Context, html []byte) ([]byte, error) {
	browser, err := Find()
	if err != nil {
		return nil, fmt.Errorf("a PDF needs a browser: %w", err)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // so as to leave no copy of the page behind
	defer stop()
	dir, err := os.MkdirTemp("", "remit-pdf-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	page, output := filepath.Join(dir, "page.html"), filepath.Join(dir, "page.pdf")
	if err := os.WriteFile(page, html, 0o600); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, printLimit)
	defer cancel()
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(page), "/")}
	cmd := exec.CommandContext(ctx, browser, append(Flags(filepath.Join(dir, "profile")),
		"--headless", "--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--no-pdf-header-footer", "--generate-pdf-document-outline", "--print-to-pdf="+output, address.String())...)
	cmd.WaitDelay = 3 * time.Second
	said, err := cmd.CombinedOutput()
	if pdf, _ := os.ReadFile(output); bytes.HasSuffix(bytes.TrimSpace(pdf), []byte("%%EOF")) {
		return pdf, nil
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("the printing was stopped: %w", context.Cause(ctx))
	}
	said = bytes.TrimSpace(said)
	return nil, fmt.Errorf("%s printed no PDF (%w, and its last words were %.300q): set %s to another browser, or write HTML and print that",
		browser, cmp.Or(err, errors.New("it ended")), said[bytes.LastIndexByte(said, '\n')+1:], browserVariable)
}
