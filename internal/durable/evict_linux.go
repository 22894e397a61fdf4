package durable

import "golang.org/x/sys/unix"

// Evict starts writing the file's first bytes to disk, and drops from the cache those
// that have got there. It is advice, and like Sync it may run beside another call.
func (a *Appender) Evict(size int64) {
	if raw, err := a.file.SyscallConn(); err == nil && size > 0 {
		_ = raw.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), 0, size, unix.FADV_DONTNEED) })
	}
}
