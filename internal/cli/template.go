package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/templates"
)

func (a *app) templateCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "template",
		Short: "List, read and save templates for new sessions",
		Example: `  remit template list
  remit new --template web https://staging.example.com`,
	}, a.templateListCommand(), a.templateShowCommand(), a.templateSaveCommand())
}

func (a *app) templateListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the built-in templates and your own",
		Example: "  remit template list",
		Args:    takes(0, 0),
		RunE: a.inStore(func(store *remit.Store, _ []string) error {
			var all []templates.Template
			library, t := templates.In(store.Home()), newTable("NAME", "DESCRIPTION").cutting(1)
			for _, name := range library.Names() {
				template, err := library.Get(name)
				if err != nil {
					a.warnf("%s", err)
					continue
				}
				all = append(all, template)
				t.add(cyan.of(name), plain.of(template.Description))
			}
			if !a.json {
				t.print(a.out)
			}
			return a.printJSON(all)
		}),
	}
}

func (a *app) templateShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME",
		Short:             "Print a template's config, guidance and checklist",
		Example:           "  remit template show web",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeTemplates,
		RunE: a.inStore(func(store *remit.Store, args []string) error {
			template, err := templates.In(store.Home()).Get(args[0])
			if err != nil {
				return usagef("%w", err)
			}
			if !a.json {
				a.out.block(template.Source)
			}
			return a.printJSON(template)
		}),
	}
}

func (a *app) templateSaveCommand() *cobra.Command {
	var (
		description string
		force       bool
	)
	cmd := &cobra.Command{
		Use:   "save NAME",
		Short: "Save this session's way of working as a template",
		Long: `Save the session's rates, guidance and tasks as a template. Its targets, scope,
headers, accounts and the switches that lift a safety check are left out.`,
		Example: `  remit template save retail --description "A shop with a checkout"`,
		Args:    takes(1, 1),
		RunE: a.inSession(func(s *remit.Session, args []string) error {
			source, err := templates.Capture(s, description)
			if err != nil {
				return err
			}
			template, err := templates.In(s.Store().Home()).Save(args[0], source, force)
			if errors.Is(err, templates.ErrName) {
				return usagef("%w", err)
			} else if err != nil {
				return err
			}
			a.say().printf("Saved %s, with %s. Read it before you share it.\n", template.Path, count(len(template.Checklist), "task"))
			return a.printJSON(template)
		}),
	}
	cmd.Flags().StringVar(&description, "description", "", "the `TEXT` that 'remit template list' shows")
	cmd.Flags().BoolVar(&force, "force", false, "replace your template of that name")
	return cmd
}

func (a *app) completeTemplates(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	store, err := a.store()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return templates.In(store.Home()).Names(), cobra.ShellCompDirectiveNoFileComp
}
