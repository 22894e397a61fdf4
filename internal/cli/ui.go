package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/loopback"
	"github.com/remit/remit/internal/runner"
	"github.com/remit/remit/internal/web"
)

func (a *app) uiCommand() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Watch, pause and write up sessions in a browser",
		Long: `Serve the viewer on loopback until it is interrupted. When it is ready it prints one
line of JSON with the URL to open. Whoever has that URL has your powers over every
session. It leads to the list of sessions, or with --session to that one.`,
		Example: `  remit ui
  remit ui --session "Acme Q1" --listen 127.0.0.1:7338`,
		Args: takes(0, 0),
	}
	cmd.RunE = a.inStore(func(store *remit.Store, _ []string) error {
		if os.Getenv(runner.ConfinedVariable) != "" {
			return errors.New("`remit ui` holds the operator's powers, so it cannot serve from inside `remit run`. Start it in another terminal")
		}
		var id string
		if cmd.Flags().Changed("session") {
			s, err := a.session()
			if err != nil {
				return err
			}
			id = s.ID
		}
		ctx, stop := untilInterrupted()
		defer stop()
		err := web.ListenAndServe(ctx, store, address, id, func(url string) error {
			return a.out.jsonLines().Encode(map[string]string{"url": url})
		})
		if errors.Is(err, loopback.ErrAddress) {
			return usagef("--listen: %w", err)
		}
		return err
	})
	cmd.Flags().StringVar(&address, "listen", "", "serve on this loopback `ADDRESS` and port (default: a free port)")
	return cmd
}
