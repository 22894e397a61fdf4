package cli

import (
	"path/filepath"
	"slices"

	"github.com/remit/remit"
)

// takeChallenge makes a target that is a file the challenge's program, and that program
// the target if there is no other. Its path becomes absolute, to hold in any folder.
func takeChallenge(config *remit.Config, targets []string) (_ []string, err error) {
	binary, at := &config.Challenge.Binary, slices.IndexFunc(targets, isFile)
	if !config.ExfilMode || *binary != "" && (at < 0 || targets[at] != *binary) {
		at = -1
	} else if at >= 0 {
		*binary = targets[at]
	}
	if *binary == "" {
		return targets, nil
	}
	// Behind an address, the path may be that in the server's own container.
	if (len(targets) == 0 || !filepath.IsAbs(*binary)) && !isFile(*binary) {
		return nil, usagef("the challenge's program %s is not a file: check its path", *binary)
	}
	if *binary, err = filepath.Abs(*binary); len(targets) == 0 {
		return []string{*binary}, err
	}
	if at >= 0 {
		targets[at] = *binary
	}
	return targets, err
}
