package faults

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A fault is what happens at one step of a command's writing.
type fault string

const (
	fullDisk fault = "full disk" // this write is torn, and nothing that needs room works from here on
	ioError  fault = "IO error"  // this step alone fails
	crash    fault = "crash"     // the process is killed before the step
)

// A disk stands between a process and the kernel, so that it sees every step that changes
// a file under root, also those that do not go through package durable.
type disk struct {
	root  string
	fault fault
	at    int // counted from 1; 0 for no fault

	steps []string
	cmd   *exec.Cmd
	pidfd int
}

// A call is a system call that changes files. Its first argument is a descriptor.
type call struct {
	name         string
	named, frees bool // a name follows the descriptor; it works on a full disk
}

var calls = map[int32]call{
	unix.SYS_OPENAT:    {name: "create", named: true},
	unix.SYS_MKDIRAT:   {name: "mkdir", named: true},
	unix.SYS_LINKAT:    {name: "link", named: true},
	unix.SYS_RENAMEAT:  {name: "rename", named: true},
	unix.SYS_UNLINKAT:  {name: "remove", named: true, frees: true},
	unix.SYS_WRITE:     {name: "write"},
	unix.SYS_PWRITE64:  {name: "write"},
	unix.SYS_FSYNC:     {name: "sync"},
	unix.SYS_SYNCFS:    {name: "sync"},
	unix.SYS_FTRUNCATE: {name: "truncate", frees: true},
}

// These are seccomp_notif and seccomp_notif_resp, of seccomp_unotify(2).
type (
	request struct {
		id         uint64
		pid, _     uint32
		number, _  int32
		_          uint64
		descriptor uint64
		args       [5]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
)

// start starts cmd on the disk. Once it has ended, served gives any failure of the disk's own.
func (d *disk) start(cmd *exec.Cmd) (served <-chan error, err error) {
	d.cmd, cmd.SysProcAttr = cmd, &syscall.SysProcAttr{PidFD: &d.pidfd}
	var listener int
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // the filter is this thread's and its child's, and the thread ends here
		var err error
		if listener, err = intercept(); err == nil {
			err = cmd.Start()
		}
		done <- err
	}()
	if err := <-done; err != nil {
		return nil, err
	}
	go func() { done <- errors.Join(d.serve(listener), unix.Close(listener), unix.Close(d.pidfd)) }()
	return done, nil
}

func intercept() (listener int, err error) {
	const number, thirdArgument = 0, 32
	const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, value uint32, skip uint8) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test, K: value, Jf: skip}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	ask := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	filter := []unix.SockFilter{
		load(number),
		skipUnless(unix.BPF_JEQ, unix.SYS_OPENAT, 4), load(thirdArgument), skipUnless(unix.BPF_JSET, creates, 1), ask, allow,
		// Go's runtime wakes itself with 8 bytes, and must not wait for a goroutine to allow that.
		skipUnless(unix.BPF_JEQ, unix.SYS_WRITE, 4), load(thirdArgument), skipUnless(unix.BPF_JEQ, 8, 1), allow, ask,
	}
	for n := range calls {
		filter = append(filter, skipUnless(unix.BPF_JEQ, uint32(n), 1), ask)
	}
	filter = append(filter, allow)
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, fmt.Errorf("intercept system calls, which needs Linux 5.19: %w", errno)
	}
	return int(fd), nil
}

func (d *disk) serve(listener int) error {
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}, {Fd: int32(d.pidfd), Events: unix.POLLIN}}
		if _, err := unix.Poll(ready, -1); err != nil && !errors.Is(err, unix.EINTR) || ready[1].Revents != 0 {
			return err
		}
		var r request
		// Either call fails only if the caller has gone, or will ask again.
		if ready[0].Revents&unix.POLLIN != 0 && ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r) {
			answer := d.answer(r)
			ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer)
		}
	}
}

func ioctl[T any](fd int, op uintptr, arg *T) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), op, uintptr(unsafe.Pointer(arg)))
	return errno == 0
}

func (d *disk) answer(r request) response {
	proceed := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	c := calls[r.number]
	path, ours := strings.CutPrefix(r.path(), d.root)
	if !ours {
		return proceed
	}
	d.steps = append(d.steps, c.name+" "+path)
	now := len(d.steps) == d.at
	switch {
	case d.fault == crash && now:
		_ = unix.PidfdSendSignal(d.pidfd, unix.SIGKILL, nil, 0) // the caller checks how it ended
		fallthrough
	case d.fault == ioError && now:
		return response{id: r.id, errno: -int32(unix.EIO)}
	case d.fault == fullDisk && len(d.steps) >= d.at && !c.frees:
		if now && c.name == "write" {
			if n := d.writeHalf(r); n > 0 {
				return response{id: r.id, value: int64(n)}
			}
		}
		return response{id: r.id, errno: -int32(unix.ENOSPC)}
	}
	return proceed
}

func (d *disk) writeHalf(r request) (n int) {
	if _, err := os.Stat(fmt.Sprintf("/proc/%d/task/%d", d.cmd.Process.Pid, r.pid)); err != nil {
		return 0 // a child's descriptor
	}
	fd, err := unix.PidfdGetfd(d.pidfd, int(r.descriptor), 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	if half := r.memory(r.args[1] / 2); r.number == unix.SYS_PWRITE64 {
		n, _ = unix.Pwrite(fd, half, int64(r.args[2]))
	} else {
		n, _ = unix.Write(fd, half)
	}
	return n
}

func (r request) path() string {
	if r.number == unix.SYS_LINKAT { // the new name comes second
		r.descriptor, r.args[0] = r.args[1], r.args[2]
	}
	link := fmt.Sprint("fd/", int32(r.descriptor))
	if int32(r.descriptor) == unix.AT_FDCWD {
		link = "cwd"
	}
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/%s", r.pid, link))
	if !calls[r.number].named {
		return path
	}
	name, _, _ := bytes.Cut(r.memory(unix.PathMax), []byte{0})
	if filepath.IsAbs(string(name)) {
		path = ""
	}
	return filepath.Join(cmp.Or(path, "/"), string(name))
}

// memory is what the call's second argument points to, as far as it can be read.
func (r request) memory(size uint64) []byte {
	mem, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.pid))
	if err != nil {
		return nil
	}
	defer mem.Close()
	data := make([]byte, size)
	n, _ := mem.ReadAt(data, int64(r.args[0]))
	return data[:n]
}
