package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
)

func (a *app) proxyCommand() *cobra.Command {
	var options guard.Options
	var address string
	cmd := &cobra.Command{
		Use:   "proxy",
		Short: "Run the guard alone, for a browser or Burp",
		Long: `Run the guard as an HTTP and SOCKS5 proxy on loopback, until it is interrupted.

When it is ready it prints one line of JSON: the proxy's URLs, with their token,
and the file of the certificate authority to trust. The port and the token stay
the same from one start to the next where they can.`,
		Example: `  remit proxy
  remit proxy --as admin --listen 127.0.0.1:8081`,
		Args: takes(0, 0),
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			ctx, stop := untilInterrupted()
			defer stop()
			g, err := a.startGuard(s, options)
			if err != nil {
				return err
			}
			endpoint, err := g.ListenAsBefore(address)
			if err == nil {
				err = a.out.jsonLines().Encode(endpoint)
			}
			if err != nil {
				return errors.Join(err, g.Close())
			}
			<-ctx.Done()
			err = g.Close()
			a.printTotals(g.Totals())
			return err
		}),
	}
	a.guardFlags(cmd, &options)
	cmd.Flags().StringVar(&address, "listen", "", "a loopback `ADDRESS` and port (default: the last one, or a free one)")
	return cmd
}
