package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/text"
)

const (
	exitFailed = 1
	exitUsage  = 2 // bad usage or input
	exitNo     = 3 // the command worked, and its answer is no
)

// exitError ends the program with a code of its own. Without a cause it prints nothing.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Unwrap() error { return e.cause }

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

// errNo ends a command that has already printed why its answer is no.
var errNo = exitError{code: exitNo}

// usagef makes an error that blames the command line or its input.
func usagef(format string, args ...any) error {
	return exitError{exitUsage, fmt.Errorf(format, args...)}
}

// withHint adds the next step, on a line of its own.
func withHint(err error, hint string) error { return fmt.Errorf("%w\n%s", err, hint) }

// exit prints what went wrong, if anything, and returns the exit code.
func (a *app) exit(err error) int {
	if err == nil {
		return 0
	}
	if hint := a.diskHint(err); hint != "" {
		err = withHint(err, hint)
	}
	err = explainConfined(err)
	if message := err.Error(); message != "" {
		a.msg.printf("%s %s\n", red.of("remit:"), verbatim(text.Printable(message)))
	}
	if e, ok := errors.AsType[exitError](err); ok {
		return e.code
	}
	if errors.Is(err, remit.ErrInvalid) {
		return exitUsage
	}
	return exitFailed
}

// diskHint is the next step after a write that the system refused.
func (a *app) diskHint(err error) string {
	_, explained := errors.AsType[exitError](err)
	store, errHome := a.store()
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return "Free some space on that disk, then try again."
	case !explained && errHome == nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)):
		return "Make the folder writable for this user, then try again. Sessions are kept in " + store.Home() + "."
	}
	return ""
}

func noIfNotWhole(err error) error {
	if errors.As(err, new(remit.NotWholeError)) {
		return exitError{exitNo, err}
	}
	return err
}

func unknownIsUsage(err error) error {
	if errors.Is(err, remit.ErrNotFound) {
		return usagef("%w", err)
	}
	return err
}
