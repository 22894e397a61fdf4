package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/remit/remit"
	"github.com/remit/remit/scope"
)

type scopeAnswer struct {
	Input   string       `json:"input"`
	Allowed bool         `json:"allowed"`
	Reason  scope.Reason `json:"reason"`
	Rule    string       `json:"rule,omitempty"`
}

func (a *app) scopeCheckCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check URL|HOST[:PORT]...",
		Short: "Say whether each is in scope",
		Long:  "Say whether each is in scope, without sending or resolving anything. Exit 3 if any is refused.",
		Example: `  remit scope check https://example.com/admin db.example.com:5432
  remit scope check "$host" && ./probe "$host"`,
		Args: takes(1, -1),
		RunE: a.inSession(func(s *remit.Session, inputs []string) error {
			rules, err := s.Scope()
			if err != nil {
				return err
			}
			var answers []scopeAnswer
			var verdict error
			for _, input := range inputs {
				target, err := scope.ParseTarget(input)
				if err != nil {
					return usagef("%w", err)
				}
				decision := rules.Decide(target)
				answers = append(answers, scopeAnswer{input, decision.Allowed, decision.Reason, decision.Rule})
				if !decision.Allowed {
					verdict = errNo
				}
			}
			if !a.json {
				printAnswers(a.out, answers)
			}
			return cmp.Or(a.printJSON(answers), verdict)
		}),
	}
}

func printAnswers(c *console, answers []scopeAnswer) {
	var t table
	for _, answer := range answers {
		verdict, rule := green.of("allowed"), ""
		if !answer.Allowed {
			verdict = red.of(string(answer.Reason))
		}
		if answer.Rule != "" {
			rule = "by " + answer.Rule
		}
		t.add(verdict, plain.of(answer.Input), faint.of(rule))
	}
	t.print(c)
}
