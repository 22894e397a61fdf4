//go:build !unix

package remit

import "os"

func statsIn(root *os.Root, _ *os.File) statter {
	return func(name string) (fileFacts, int64, bool) {
		facts, ok := factsOf(root, name)
		return facts, 0, ok
	}
}
