//go:build unix

package remit

import (
	"os"

	"golang.org/x/sys/unix"
)

// statsIn stats files in a folder without the garbage of [os.Root.Stat], which takes
// longer than the system call.
func statsIn(_ *os.Root, folder *os.File) statter {
	fd := int(folder.Fd())
	return func(name string) (fileFacts, int64, bool) {
		var st unix.Stat_t
		_, err := uninterrupted(func() (int, error) { return 0, unix.Fstatat(fd, name, &st, 0) })
		return fileFacts{st.Size, int64(st.Mode & 0o777), st.Mtim.Nano()}, st.Ctim.Nano(), err == nil
	}
}
