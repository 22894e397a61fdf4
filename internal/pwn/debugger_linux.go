package pwn

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// scriptPath is where gdb finds a block. As a file, it can hold `commands`, `python` and `define`.
const scriptPath = "/proc/self/fd/3"

// An interrupted `continue` is no error to gdb, which would go on to the next line. So each command
// that resumes the challenge is followed by the brake: a file that is empty, or else fails.
const (
	brakePath = "/proc/self/fd/4"
	noCommand = "remit-brake"
	resuming  = "advance continue finish jump next nexti signal step stepi until"
)

var errDebuggerEnded = errors.New("gdb has ended")

// A debugger is a gdb in the box. It serves the blocks between two resets, so they share its variables.
type debugger struct {
	box    *box
	id     int
	conn   *net.UnixConn
	lines  *bufio.Reader
	script *os.File
	brake  *os.File
	token  uint64 // of the last command, and random, so that nothing printed passes for a result
	libc   libcHolder

	used, braked, heard, lost bool
}

// startDebugger does not wait for it to be ready.
func startDebugger(b *box, binary string) (*debugger, error) {
	script, err := memoryFile()
	if err != nil {
		return nil, err
	}
	brake, err := memoryFile()
	if err != nil {
		return nil, errors.Join(err, script.Close())
	}
	ours, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, errors.Join(err, script.Close(), brake.Close())
	}
	defer theirs.Close()
	d := &debugger{box: b, id: b.newID(), conn: ours, lines: bufio.NewReaderSize(ours, 1<<20), script: script, brake: brake, token: 1<<50 + rand.Uint64N(1<<50)}
	args := []string{"gdb", "--interpreter=mi", "--nx", "--quiet"}
	for _, setting := range []string{
		"confirm off", "pagination off", "width 0", "debuginfod enabled off", "sysroot /", "print inferior-events off",
		"breakpoint condition-evaluation host", "exec-file-mismatch off",
	} {
		args = append(args, "-iex", "set "+setting)
	}
	if exists(binary) {
		args = append(args, binary)
	}
	if d.libc = holdLibcOf(binary); d.libc.add != "" {
		args = append(args, "-ex", d.libc.add)
	}
	if err := b.post(request{Do: "program", ID: d.id, Args: args}, theirs, script, brake); err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

// run attaches, runs the block's lines and detaches.
func (d *debugger) run(ctx context.Context, attach []string, source string, output io.Writer) error {
	if d.used = true; !d.braked {
		d.braked = d.fitBrake(ctx) == nil // the attaching reports a gdb that does not work
	}
	if err := errors.Join(fill(d.script, source+"\n"), fill(d.brake, "")); err != nil {
		return err
	}
	var err error
	for _, command := range attach {
		if err = d.do(ctx, command, io.Discard); err != nil {
			err = fmt.Errorf("gdb could not attach: %w", err)
			break
		}
	}
	if d.releaseLibc(ctx); err == nil {
		if err = context.Cause(ctx); err == nil {
			err = d.do(ctx, "source "+scriptPath, output)
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_ = d.do(last, "delete", io.Discard)
	d.holdLibc(last)
	_ = d.do(last, "detach", io.Discard) // which fails if the challenge has ended
	if d.lost && !d.heard && ctx.Err() == nil {
		return errors.New("gdb did not start: run `sudo apt install gdb`")
	}
	if ctx.Err() != nil && err != nil {
		return context.Cause(ctx)
	}
	return err
}

func (d *debugger) fitBrake(ctx context.Context) error {
	var hooks strings.Builder
	for command := range strings.FieldsSeq(resuming) {
		fmt.Fprintf(&hooks, "define hookpost-%s\nsource %s\nend\n", command, brakePath)
	}
	if err := fill(d.script, hooks.String()); err != nil {
		return err
	}
	return d.do(ctx, "source "+scriptPath, io.Discard)
}

// do runs a command to its end, or interrupts it once ctx ends.
func (d *debugger) do(ctx context.Context, command string, output io.Writer) error {
	if d.lost {
		return errDebuggerEnded
	}
	d.token += 2
	c := &call{token: d.token, output: output}
	_, _ = fmt.Fprintf(d.conn, "%d-interpreter-exec console %q\n", d.token, command) // a failure shows in the reading
	err := d.await(ctx, c)
	if err == nil {
		return c.failure
	}
	_ = fill(d.brake, noCommand+"\n")
	const tries = 4 // a block's Python can continue again
	for try := 0; try < tries && errors.Is(err, os.ErrDeadlineExceeded); try++ {
		_ = d.box.post(request{Do: "interrupt", ID: d.id})
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*grace/tries)
		err = d.await(brief, c)
		cancel()
	}
	d.lost = err != nil
	return cmp.Or(context.Cause(ctx), errDebuggerEnded)
}

// A call is a command under way. One that resumes the challenge has its result at
// once, so its end is known by the result of an empty command that follows it.
type call struct {
	token    uint64
	output   io.Writer
	followed bool
	failure  error
}

func (d *debugger) await(ctx context.Context, c *call) error {
	defer readUntilDone(ctx, d.conn)()
	result, end := fmt.Sprint(c.token, "^"), fmt.Sprint(c.token+1, "^")
	for {
		read, err := d.lines.ReadSlice('\n')
		line := string(read)
		d.heard = d.heard || line != ""
		if before, _, found := strings.Cut(line, end); found {
			show(c.output, before)
			return nil
		}
		before, outcome, found := strings.Cut(line, result)
		show(c.output, before)
		if message, failed := strings.CutPrefix(outcome, "error,msg="); failed {
			c.failure = errors.New(inBlockTerms(unquote(message)))
		}
		if found && !c.followed { // no sooner, or `shell` could read it
			c.followed = true
			_, _ = fmt.Fprintf(d.conn, "%d\n", c.token+1)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// show passes on what gdb would print at a terminal, and what the programs that it starts print.
func show(output io.Writer, line string) {
	kind := line[:min(len(line), 2)]
	switch {
	case kind == `~"`, kind == `@"`, kind == `&"`:
		line = inBlockTerms(unquote(line[1:]))
	case line == "(gdb) \n", len(kind) == 2 && strings.ContainsAny(kind[:1], "=*^") && 'a' <= kind[1] && kind[1] <= 'z':
		return
	}
	_, _ = io.WriteString(output, line)
}

// unquote reads the C string that s starts with.
func unquote(s string) string {
	var text []byte
	for s = strings.TrimPrefix(s, `"`); s != "" && s[0] != '"'; {
		if r, _, rest, err := strconv.UnquoteChar(s, '"'); err == nil && s[0] == '\\' {
			text, s = append(text, byte(r)), rest
		} else if rest, escape := strings.CutPrefix(s, `\e`); escape {
			text, s = append(text, 0x1b), rest
		} else {
			text, s = append(text, s[0]), s[1:]
		}
	}
	return string(text)
}

func inBlockTerms(text string) string {
	text = strings.ReplaceAll(text, scriptPath+":", "line ")
	text = strings.ReplaceAll(text, `Undefined command: "`+noCommand+`".  Try "help".`, "the block was stopped here")
	return strings.ReplaceAll(text, "Error in sourced command file:\n", "")
}

func (d *debugger) kill() {
	d.close()
	_, _ = d.box.ask(request{Do: "kill", ID: d.id, Wait: grace.Seconds()})
}

func (d *debugger) close() {
	if d != nil {
		_, _, _ = d.conn.Close(), d.script.Close(), d.brake.Close()
	}
}
