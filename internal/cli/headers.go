package cli

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// headerInput is headers as the command line gives them.
type headerInput struct {
	lines   []string // 'Name: value', or @FILE with one a line
	fromEnv []string // Name=VARIABLE
}

func (in *headerInput) envFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.fromEnv, "header-env", nil, "a header whose value is in an environment variable: `NAME=VARIABLE`")
}

// readHeaders never quotes its input in an error, since that may be a secret.
func (a *app) readHeaders(in headerInput) (map[string]string, error) {
	headers := map[string]string{}
	for _, given := range in.lines {
		lines, source := []string{given}, "a header"
		if file, ok := strings.CutPrefix(given, "@"); ok {
			content, err := a.readText(file)
			if err != nil {
				return nil, err
			}
			lines = slices.DeleteFunc(filledLines(content), func(line string) bool { return line[0] == '#' })
			if source = "a line of " + file; len(lines) == 0 {
				return nil, usagef("%s holds no header: write 'Name: value' on each line", file)
			}
		}
		for _, line := range lines {
			name, value, ok := strings.Cut(line, ":")
			if !ok {
				return nil, usagef("%s has no colon: write 'Name: value'", source)
			}
			setHeader(headers, strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	for _, given := range in.fromEnv {
		name, variable, _ := strings.Cut(given, "=")
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" {
			return nil, usagef("--header-env takes NAME=VARIABLE, the name of an environment variable that is set and not empty")
		}
		setHeader(headers, name, value)
	}
	return headers, nil
}

// setHeader replaces a header whatever the case of its name.
func setHeader(headers map[string]string, name, value string) {
	maps.DeleteFunc(headers, func(old, _ string) bool { return strings.EqualFold(old, name) })
	headers[name] = value
}
