package pwn

import (
	"context"
	"debug/elf"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/remit/remit/internal/fspath"
)

// Each detach drops the libraries' symbols, and reading libc's again is most of its time.
// Between blocks a second inferior therefore holds libc, and gdb shares what it has read.
type libcHolder struct {
	add      string // the command, or empty for a binary without a libc
	inferior int
}

// holdLibcOf looks beside the binary's loader.
func holdLibcOf(binary string) libcHolder {
	opened, err := os.OpenFile(binary, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0) // a block may have left a link or a pipe
	if err != nil {
		return libcHolder{}
	}
	defer opened.Close()
	file, err := elf.NewFile(opened)
	if err != nil {
		return libcHolder{}
	}
	at := slices.IndexFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if at < 0 {
		return libcHolder{}
	}
	loader, _ := io.ReadAll(io.LimitReader(file.Progs[at].Open(), 4096))
	libc := filepath.Join(filepath.Dir(fspath.Resolve(strings.TrimRight(string(loader), "\x00"))), "libc.so.6")
	return libcHolder{add: fmt.Sprintf("add-inferior -no-connection -exec %q", libc), inferior: 2}
}

// These only save time, so their failures are no block's.

func (d *debugger) releaseLibc(ctx context.Context) {
	if d.libc.inferior != 0 {
		_ = d.do(ctx, fmt.Sprint("remove-inferiors ", d.libc.inferior), io.Discard)
	}
}

func (d *debugger) holdLibc(ctx context.Context) {
	if d.libc.add != "" {
		said := &excerpt{}
		_ = d.do(ctx, d.libc.add, said)
		_, number, _ := strings.Cut(string(said.head), "Added inferior ")
		d.libc.inferior = 0
		_, _ = fmt.Sscan(number, &d.libc.inferior)
	}
}
