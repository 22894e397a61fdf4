package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/remit/remit/internal/buildinfo"
	"github.com/remit/remit/internal/confine"
	"github.com/remit/remit/internal/desk"
	"github.com/remit/remit/internal/loopback"
	"github.com/remit/remit/internal/mcp"
)

func (a *app) mcpCommand() *cobra.Command {
	var actor, address string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the session to AI agents, over MCP",
		Long: `Serve the session to an MCP client on standard input and output. Its agent can send
requests, run confined commands and record findings, and cannot change the rules.
Inside 'remit run' it serves that run's session.

With --listen it serves any number of clients over Streamable HTTP, until it is
interrupted. When it is ready it prints one line of JSON: the URL, and the bearer
token, which stays the same for a session.`,
		Example: `  remit mcp --session "Acme Q1"
  remit mcp --listen 127.0.0.1:7337`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch inside, listens := confine.Inside(), cmd.Flags().Changed("listen"); {
			case inside && listens:
				return usagef("inside `remit run`, `remit mcp` serves on standard input and output: leave out --listen, and have the client start it")
			case inside:
				return desk.At(confine.Desk).Relay(desk.Agent{Session: a.sessionFlag, Actor: actor}, a.streams.In, a.streams.Out)
			}
			s, err := a.session()
			if err != nil {
				return err
			}
			surviveClosedPipes()
			ctx, stop := untilInterrupted()
			defer stop()
			server := mcp.New(s, a.mcpOptions(actor))
			if !cmd.Flags().Changed("listen") {
				return server.ServeStreams(ctx, a.streams.In, a.streams.Out)
			}
			err = server.ListenAndServe(ctx, address, func(e mcp.Endpoint) error { return a.out.jsonLines().Encode(e) })
			if errors.Is(err, loopback.ErrAddress) {
				return usagef("--listen: %w", err)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&actor, "actor", "", "the agent's `NAME` in the record (default: its client's)")
	cmd.Flags().StringVar(&address, "listen", "", "serve HTTP on this loopback `ADDRESS` and port; :0 takes a free one")
	return cmd
}

func (a *app) mcpOptions(actor string) mcp.Options {
	return mcp.Options{Actor: actor, Version: buildinfo.Version(), Warn: func(err error) { a.warnf("%v", err) }}
}
