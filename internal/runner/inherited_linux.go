package runner

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// Inherited gives, as ExtraFiles, the pipes and files that this process was started with, as by <(...) in a shell.
func Inherited() (files []*os.File) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		var stat unix.Stat_t
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd < 3 || err != nil || flags&unix.FD_CLOEXEC != 0 || unix.Fstat(fd, &stat) != nil {
			continue
		}
		if kind := stat.Mode & unix.S_IFMT; kind == unix.S_IFIFO || kind == unix.S_IFREG {
			files = append(files, make([]*os.File, max(0, fd-2-len(files)))...)
			files[fd-3] = os.NewFile(uintptr(fd), entry.Name())
		}
	}
	return files
}
