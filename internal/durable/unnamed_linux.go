package durable

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed makes a file that vanishes with the process until link puts it at path.
// It gives nil on a file system that has no such files, or without /proc.
func createUnnamed(path string) (file *Appender, link func() error) {
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, uint32(FileMode))
	if err != nil {
		return nil, nil
	}
	f, self := os.NewFile(uintptr(fd), path), "/proc/self/fd/"+strconv.Itoa(fd)
	if _, err := os.Stat(self); err != nil {
		_ = f.Close()
		return nil, nil
	}
	return &Appender{file: f}, func() error {
		return os.NewSyscallError("link", unix.Linkat(unix.AT_FDCWD, self, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW))
	}
}
