// Bench measures remit beside its peers, on Linux:
//
//	go run ./bench [SUITE...] [flags]
//
// The sides of a comparison take turns within one run, and the tables hold medians.
// All traffic stays on loopback.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A bench is one run: its settings, the binary under test and a folder to work in.
type bench struct {
	rounds                        int
	duration                      time.Duration
	cases, peers                  string
	sessions, findings, exchanges int
	fixtures                      string

	repo, dir, binary string
}

var suites = map[string]func(*bench, context.Context) error{
	"guard": (*bench).guard, "confine": (*bench).confine, "mcp": (*bench).mcp, "notebook": (*bench).notebook,
	"store": (*bench).store, "report": (*bench).reports, "import": (*bench).imports, "viewer": (*bench).viewer,
	"team": (*bench).team, "soak": (*bench).soak,
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) == 2 && args[0] == asTool {
		return runErrand(ctx, args[1])
	}
	var b bench
	names := slices.Sorted(maps.Keys(suites))
	flags := flag.NewFlagSet("go run ./bench ["+strings.Join(names, "|")+"]...", flag.ExitOnError)
	flags.IntVar(&b.rounds, "rounds", 5, "turns that each side takes")
	flags.DurationVar(&b.duration, "duration", 3*time.Second, "guard, confine: length of a turn")
	flags.StringVar(&b.cases, "cases", "http,https,http2,connect,large,latency,rules,credentials", "guard: cases to run")
	flags.StringVar(&b.peers, "peers", "direct,squid,mitmdump", "guard: what to run beside remit")
	flags.IntVar(&b.sessions, "sessions", 10_000, "store: sessions in the home")
	flags.IntVar(&b.findings, "findings", 5_000, "store: findings in the full session")
	flags.IntVar(&b.exchanges, "exchanges", 1_000_000, "store, report, team: exchanges in the busy session; soak: requests to send")
	flags.StringVar(&b.fixtures, "fixtures", "", "store, report: keep the generated homes in this `folder`, for the next run")
	var chosen []string
	for len(args) > 0 && suites[args[0]] != nil {
		chosen, args = append(chosen, args[0]), args[1:]
	}
	if chosen == nil {
		chosen = slices.DeleteFunc(names, func(name string) bool { return name == "soak" }) // it is long, and no comparison
	}
	_ = flags.Parse(args) // it exits on an error
	switch {
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected %q: name suites first, then flags; -h lists both", flags.Arg(0))
	case min(b.rounds, b.sessions, b.findings, b.exchanges) < 1 || b.duration <= 0:
		return errors.New("rounds, sizes and the duration must be positive")
	case runtime.GOOS != "linux":
		return errors.New("the benchmarks read /proc, so they run on Linux only")
	}

	var err error
	if b.dir, err = os.MkdirTemp("", "remit-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.build(ctx); err != nil {
		return err
	}
	fmt.Printf("%s, %s, %d cores, %d rounds\n", runtime.Version(), runtime.GOARCH, runtime.NumCPU(), b.rounds)
	b.fixtures = cmp.Or(b.fixtures, b.dir)
	for _, name := range chosen {
		if err := suites[name](&b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) build(ctx context.Context) (err error) {
	if b.repo, err = output(exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}")); err != nil {
		return err
	}
	progress("building remit")
	b.binary = filepath.Join(b.dir, "remit")
	build := exec.CommandContext(ctx, "go", "build", "-C", b.repo, "-o", b.binary, "./cmd/remit")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err = output(build)
	return err
}

// remit is a command of the binary under test, working in the given home.
func (b *bench) remit(ctx context.Context, home string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, b.binary, args...)
	cmd.Dir = b.dir
	cmd.Env = append(os.Environ(), "REMIT_HOME="+home, "REMIT_SESSION=")
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
