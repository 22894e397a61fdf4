package cli

import (
	"errors"
	"os"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/desk"
	"github.com/remit/remit/internal/runner"
)

var errSessionHidden = errors.New("the session is hidden from tools while it keeps secrets in plaintext: run `remit cred seal` outside `remit run`")

// recording is inSession for the commands that also work from inside `remit run`.
func (a *app) recording(run func(to desk.Recorder, sessionName string, args []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		debug.SetGCPercent(400) // among thousands of findings, collecting would be a sixth of this short run
		own := os.Getenv(runner.ConfinedVariable)
		s, err := a.session()
		switch {
		case err == nil && s.ID == own:
			return run(desk.At(confine.Desk), s.Name, args)
		case err == nil:
			return run(s, s.Name, args)
		case errors.Is(err, errSessionHidden):
			return run(desk.At(confine.Desk), own, args)
		}
		return err
	}
}

// explainConfined says why a file is read-only to a remit that runs inside another.
func explainConfined(err error) error {
	if os.Getenv(runner.ConfinedVariable) == "" || !errors.Is(err, syscall.EROFS) {
		return err
	}
	refusal := errors.New("this is the operator's to do, outside `remit run`. In here the session is read-only, but for `remit note` and `remit finding add`")
	if e, ok := errors.AsType[exitError](err); ok {
		return exitError{e.code, refusal}
	}
	return refusal
}
