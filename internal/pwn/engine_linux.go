package pwn

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/remit/remit"
	"github.com/remit/remit/guard"
	"github.com/remit/remit/notebook"
)

var errNotConnected = errors.New("there is no connection to the challenge: reset first")

type engine struct {
	Options
	session  *remit.Session
	settings remit.Challenge // with the binary's full path
	folder   Folder
	g        *guard.Guard

	box         *box
	shown       os.FileInfo // the binary, as the box was given it
	interpreter *interpreter
	spare       *interpreter
	debugger    *debugger

	wire      *wire
	line      *guard.Line
	challenge challenge
}

// New makes an engine, with a guard of its own. Nothing starts until the first reset.
func New(_ context.Context, session *remit.Session, o Options) (_ notebook.Engine, err error) {
	e := &engine{Options: o, session: session, settings: session.Config.Challenge}
	if o.Dir != "" {
		if e.Dir, err = filepath.Abs(o.Dir); err != nil {
			return nil, fmt.Errorf("find the working folder: %w", err)
		}
	}
	binary := e.settings.Program()
	if !filepath.IsAbs(binary) {
		binary = filepath.Join(o.Dir, binary)
	}
	if binary, err = filepath.Abs(binary); err != nil {
		return nil, fmt.Errorf("find the challenge's binary: %w", err)
	}
	e.settings.Binary, e.folder = binary, Writable(e.Dir)
	switch {
	case !e.startsChallenge() && (o.Host == "" || o.Port < 1 || o.Port > math.MaxUint16):
		return nil, fmt.Errorf("%w: the challenge needs a host, and a port from 1 to 65535", remit.ErrInvalid)
	case e.startsChallenge() && e.settings.Remote:
		return nil, fmt.Errorf("%w: challenge.remote is set, so the challenge needs a host and a port", remit.ErrInvalid)
	}
	if e.g, err = guard.New(session, guard.Options{Task: o.Task}); err != nil {
		return nil, err
	}
	return e, nil
}

// binary is the challenge's program, as the box is told of it.
func (e *engine) binary() string {
	path, _ := e.folder.follow(e.settings.Binary)
	return path
}

func (e *engine) startsChallenge() bool { return e.Host == "" && e.Port == 0 }

// StopDebugger keeps a gdb that has run nothing, since one is slow to start.
func (e *engine) StopDebugger() {
	if e.debugger != nil && e.debugger.used {
		e.debugger.kill()
		e.debugger = nil
	}
}

func (e *engine) CloseConnection() {
	if e.line != nil {
		e.line.Close()
	}
	e.wire, e.line = nil, nil
}

func (e *engine) KillChallenge(ctx context.Context) error {
	c := e.challenge
	if e.challenge = nil; c == nil {
		return nil
	}
	return c.kill(ctx)
}

func (e *engine) NewInterpreter(ctx context.Context) (err error) {
	e.interpreter.close()
	e.interpreter = nil
	binary, _ := os.Stat(e.settings.Binary)
	if e.box != nil && sameBuild(binary, e.shown) && e.takeSpare(ctx) == nil {
		return nil
	}
	e.closeBox()
	if e.box, err = startBox(ctx, e.session, e.g, e.Dir, e.settings.Binary); err != nil {
		return err
	}
	e.shown = binary
	return e.takeSpare(ctx)
}

// sameBuild is false once the binary has been built again, which the box and gdb would not notice.
func sameBuild(a, b os.FileInfo) bool {
	return a == nil && b == nil || os.SameFile(a, b) && a.ModTime().Equal(b.ModTime())
}

func (e *engine) takeSpare(ctx context.Context) (err error) {
	if err := e.sweep(); err != nil {
		return err
	}
	if e.spare == nil {
		if e.spare, err = forkInterpreter(e.box, e.g); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := e.spare.call(ctx, request{Do: "ping"}); err != nil {
		e.closeBox()
		return fmt.Errorf("the interpreter did not start: %w", err)
	}
	e.interpreter, e.spare = e.spare, nil
	return nil
}

// sweep ends all in the box that has run anything, with whatever it left behind.
func (e *engine) sweep() error {
	var keep []int
	if e.spare != nil {
		keep = append(keep, e.spare.id)
	}
	if e.debugger != nil {
		keep = append(keep, e.debugger.id)
	}
	_, err := e.box.ask(request{Do: "sweep", Keep: keep})
	return err
}

func (e *engine) Connect(ctx context.Context) (pid int, err error) {
	if e.interpreter == nil {
		return 0, errBoxEnded
	}
	w, conn, err := newWire()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	open := e.dial
	if e.startsChallenge() {
		open = e.start
	}
	if pid, err = open(ctx, w); err == nil {
		given := request{Do: "connect", Host: e.Host, Port: e.Port, Pid: pid, Args: []string{e.binary()}}
		if _, err = e.interpreter.call(ctx, given, conn); err != nil {
			err = fmt.Errorf("the interpreter did not take the connection: %w", err)
		}
	}
	if err != nil {
		_ = w.Close()
		e.CloseConnection()
		return 0, err
	}
	e.wire = w
	e.prepare()
	return pid, nil
}

// prepare starts what will be needed next. What fails here is tried again, and reported, then.
func (e *engine) prepare() {
	if e.spare == nil {
		e.spare, _ = forkInterpreter(e.box, e.g)
	}
	if _, none := e.challenge.(outOfReach); e.debugger == nil && !none {
		e.debugger, _ = startDebugger(e.box, e.binary())
	}
}

func (e *engine) State() notebook.State {
	if e.wire == nil || e.challenge == nil {
		return notebook.State{}
	}
	far, _ := e.challenge.(outOfReach)
	return notebook.State{Connected: true, ProcessAlive: e.challenge.alive(e.wire.finished.Load()), ConnectionOpen: e.wire.isOpen(), OutOfReach: far.why}
}

func (e *engine) RunExploit(ctx context.Context, source string) (notebook.Outcome, error) {
	if e.interpreter == nil {
		return notebook.Outcome{}, errNotConnected
	}
	outcome, err := e.interpreter.run(ctx, source)
	if own, ok := e.challenge.(started); ok && err != nil && e.wire != nil && e.wire.finished.Load() {
		if how := own.ended(true); how != "" {
			err = fmt.Errorf("%w; the challenge has ended (%s)", err, how)
		}
	}
	return outcome, e.scrubbed(ctx, err)
}

func (e *engine) RunDebugger(ctx context.Context, source string) (notebook.Outcome, error) {
	if e.wire == nil || e.challenge == nil {
		return notebook.Outcome{}, errNotConnected
	}
	e.wire.flush(ctx)
	target, err := e.challenge.expose(ctx)
	if err != nil {
		return notebook.Outcome{}, err
	}
	defer target.close()
	if e.debugger == nil {
		if e.debugger, err = startDebugger(e.box, e.binary()); err != nil {
			return notebook.Outcome{}, err
		}
	}
	output := newTranscript(e.g)
	err = e.debugger.run(ctx, target.attach, source, output)
	if e.debugger.lost {
		e.StopDebugger()
	}
	text, _ := output.finish() // gdb prints what the challenge holds
	return notebook.Outcome{Output: text}, e.scrubbed(ctx, err)
}

func (e *engine) scrubbed(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return errors.New(scrub(e.g, err.Error()))
}

func (e *engine) closeBox() {
	e.interpreter.close()
	e.spare.close()
	e.debugger.close()
	if e.box != nil {
		e.box.close()
	}
	e.box, e.interpreter, e.spare, e.debugger = nil, nil, nil, nil
}

func (e *engine) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	e.StopDebugger()
	e.CloseConnection()
	err := e.KillChallenge(ctx)
	e.closeBox()
	if err = errors.Join(err, e.g.Close()); e.Count != nil {
		e.Count(e.g.Totals())
	}
	return err
}
