package cli

import (
	"context"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/team"
)

func (a *app) teamCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "team",
		Short: "Share a session through an S3 bucket, and list its members",
		Long: `Share a session with other machines through any S3-compatible store, which sees only
ciphertext. The store is reached with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY,
or AWS_PROFILE, and AWS_ENDPOINT_URL. By itself, list the members as of the last sync.`,
		Example: `  remit team init s3://engagements/acme
  remit team add ~/keys/bob.pub --name bob
  remit team`,
		RunE: a.inSession(func(s *remit.Session, _ []string) error {
			t, err := team.Describe(s)
			if err != nil {
				return teamError(err)
			}
			if !a.json {
				printMembers(a.out, t)
			}
			return a.printJSON(t)
		}),
	}, a.teamKeyCommand(), a.teamInitCommand(), a.teamAddCommand(), a.teamPromoteCommand(), a.teamRemoveCommand(), a.teamShareCommand())
}

func printMembers(c *console, t team.Team) {
	members := newTable("NAME", "ROLE", "MACHINES", "KEY").cutting(3)
	for _, m := range t.Members {
		role := plain.of("member")
		switch {
		case m.Removed:
			role = faint.of("removed")
		case m.Operator:
			role = bold.of("operator")
		}
		if m.Self {
			m.Name += " (you)"
		}
		members.add(plain.of(m.Name), role, plain.of(strconv.Itoa(m.Machines)), faint.of(m.Key))
	}
	members.print(c)
}

func (a *app) teamKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print your public key, for an operator to add",
		Example: `  remit team key`,
		Args:    takes(0, 0),
		RunE: a.inStore(func(store *remit.Store, _ []string) error {
			key, err := team.PublicKey(store)
			if err != nil {
				return err
			}
			if !a.json {
				a.out.printf("%s\n", key)
			}
			return a.printJSON(map[string]string{"key": key})
		}),
	}
}

func (a *app) teamInitCommand() *cobra.Command {
	var endpoint string
	cmd := &cobra.Command{
		Use:   "init URL",
		Short: "Start sharing this session, as its operator",
		Long:  "Send the session to s3://BUCKET/PREFIX. The bucket must exist, and no other team may use the prefix.",
		Example: `  remit team init s3://engagements/acme
  remit team init s3://engagements/acme --endpoint https://s3.example.com`,
		Args: takes(1, 1),
		RunE: a.changingTeam(func(ctx context.Context, s *remit.Session, args []string) (team.Report, error) {
			address, err := team.ParseAddress(args[0], endpoint)
			if err != nil {
				return team.Report{}, err
			}
			report, err := team.Init(ctx, s, address)
			if err == nil {
				a.say().printf("Shared %s at %s.\nAdd a member with 'remit team add KEY'. 'remit team key' prints theirs.\n", bold.of(s.Name), address)
			}
			return report, err
		}),
	}
	cmd.Flags().StringVar(&endpoint, "endpoint", "", "the store's `URL`, for this session and its join URL, whatever $AWS_ENDPOINT_URL says")
	return cmd
}

func (a *app) teamAddCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "add KEY",
		Short: "Add a member, and print the URL to join with",
		Long: `Add the holder of an age or SSH public key, given as text or in a file. They can read
the whole record, but no stored credential until 'remit team share'.`,
		Example: `  remit team add age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p --name bob
  remit team add ~/keys/carol.pub`,
		Args: takes(1, 1),
		RunE: a.changingTeam(func(ctx context.Context, s *remit.Session, args []string) (team.Report, error) {
			key, err := a.keyOrFile(args[0])
			if err != nil {
				return team.Report{}, err
			}
			added, report, err := team.Add(ctx, s, a.identity(""), key, name)
			if err != nil {
				return report, err
			}
			t, err := team.Describe(s)
			if err == nil {
				a.say().printf("Added %s. They join with:\n  remit join '%s'\n", bold.of(added), t.URL)
			}
			return report, err
		}),
	}
	cmd.Flags().StringVar(&name, "name", "", "the member's `NAME` (default: the key's comment, or its end)")
	return cmd
}

func (a *app) teamPromoteCommand() *cobra.Command {
	return a.memberCommand(team.Promote, "%s is an operator.\n", &cobra.Command{
		Use:     "promote MEMBER",
		Short:   "Make a member an operator",
		Long:    "Let a member, given by name or key, change the rules and the team from the machines with which they have joined.",
		Example: `  remit team promote bob`,
	})
}

func (a *app) teamRemoveCommand() *cobra.Command {
	const done = "Removed %s. They keep what they have, and cannot read what is sent from now on.\n" +
		"Also revoke their keys to the store, and change any credentials that were shared with them.\n"
	return a.memberCommand(team.Remove, done, &cobra.Command{
		Use:     "remove MEMBER",
		Aliases: []string{"rm"},
		Short:   "Remove a member, and start a new key",
		Long:    "Remove a member, given by name or key. What they have sent stays in the record, and what they send later is ignored.",
		Example: `  remit team remove bob`,
	})
}

func (a *app) memberCommand(change func(context.Context, *remit.Session, team.Identity, string) (string, team.Report, error), done string, cmd *cobra.Command) *cobra.Command {
	cmd.Args = takes(1, 1)
	cmd.RunE = a.changingTeam(func(ctx context.Context, s *remit.Session, args []string) (team.Report, error) {
		member, err := a.keyOrFile(args[0])
		if err != nil {
			return team.Report{}, err
		}
		name, report, err := change(ctx, s, a.identity(""), member)
		if err == nil {
			a.say().printf(done, bold.of(name))
		}
		return report, err
	})
	return cmd
}

func (a *app) teamShareCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "share MEMBER...",
		Short:   "Send the stored credentials to these members",
		Long:    "Seal the credentials and secret headers that are stored now to each member's own key. Share again after changing one.",
		Example: `  remit team share bob carol`,
		Args:    takes(1, -1),
		RunE: a.changingTeam(func(ctx context.Context, s *remit.Session, members []string) (team.Report, error) {
			secrets, report, err := team.Share(ctx, s, a.identity(""), members)
			if err == nil {
				a.say().printf("Shared %s with %s.\n", count(secrets, "secret"), strings.Join(members, ", "))
			}
			return report, err
		}),
	}
}

// changingTeam makes a command's RunE of a change, which syncs first. Its JSON is the team.
func (a *app) changingTeam(change func(context.Context, *remit.Session, []string) (team.Report, error)) func(*cobra.Command, []string) error {
	return a.inSession(func(s *remit.Session, args []string) error {
		ctx, stop := interruptible()
		defer stop()
		report, err := change(ctx, s, args)
		a.printArrivals(s, report)
		a.warnOfSync(report)
		if err != nil {
			return teamError(err)
		}
		t, err := team.Describe(s)
		if err != nil {
			return err
		}
		return a.printJSON(t)
	})
}

// keyOrFile reads a file that is named by a path or ends in .pub, or standard input for -.
func (a *app) keyOrFile(arg string) (string, error) {
	isPath := strings.ContainsAny(arg, `/\.`) && !strings.HasPrefix(arg, "ssh-")
	if _, err := os.Stat(arg); arg == "-" || (isPath && (err == nil || strings.HasSuffix(arg, ".pub"))) {
		return a.readText(arg)
	}
	return arg, nil
}
