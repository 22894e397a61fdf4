package pwn

import (
	"context"
	"errors"
	"fmt"

	"github.com/remit/remit/guard"
	"github.com/remit/remit/notebook"
)

// An interpreter is a fork of the worker, in which exploit blocks run.
type interpreter struct {
	*channel
	id     int
	box    *box
	output *capture
}

// forkInterpreter does not wait for it to be ready.
func forkInterpreter(b *box, g *guard.Guard) (*interpreter, error) {
	c, theirChannel, err := newChannel()
	if err != nil {
		return nil, err
	}
	defer theirChannel.Close()
	output, theirOutput, err := newCapture(g)
	if err != nil {
		_ = c.conn.Close()
		return nil, err
	}
	defer theirOutput.Close()
	i := &interpreter{channel: c, id: b.newID(), box: b, output: output}
	if err := b.post(request{Do: "interpreter", ID: i.id}, theirOutput, theirChannel); err != nil {
		i.close()
		return nil, err
	}
	return i, nil
}

func (i *interpreter) run(ctx context.Context, source string) (notebook.Outcome, error) {
	i.output.begin()
	a, err := i.execute(ctx, source)
	output, binary := i.output.take()
	if err == nil && a.Error != "" {
		err = errors.New(a.Error)
	} else if err == nil && binary {
		err = errors.New("the block printed bytes that are not text: print(data) or hexdump(data) shows them")
	}
	if a.Flag != nil {
		a.Flag = new(scrub(i.output.g, *a.Flag))
	}
	return notebook.Outcome{Output: output, Flag: a.Flag}, err
}

func (i *interpreter) execute(ctx context.Context, source string) (answer, error) {
	file, err := memoryFile()
	if err != nil {
		return answer{}, err
	}
	defer file.Close()
	if err := fill(file, source); err != nil {
		return answer{}, err
	}
	a, err := i.call(ctx, request{Do: "run"}, file)
	if err == nil {
		return a, nil
	}
	if ctx.Err() == nil {
		_ = i.conn.Close()
		return answer{}, fmt.Errorf("the interpreter has ended (%s), and its variables and connection with it: reset to start afresh", i.box.kill(i.id))
	}
	// An interrupt shows where the block was, and keeps the interpreter.
	_ = i.box.post(request{Do: "interrupt", ID: i.id})
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if _, err := i.receive(last, false); err != nil {
		_ = i.conn.Close()
		_ = i.box.post(request{Do: "kill", ID: i.id})
	}
	return answer{}, context.Cause(ctx)
}

func (i *interpreter) close() {
	if i != nil {
		_, _ = i.conn.Close(), i.output.pipe.Close()
	}
}
