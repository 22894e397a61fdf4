package remit

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/shared"
)

// LimiterPasswordVariable gives the rate limiter's password on a machine that lacks the session's secrets.
const LimiterPasswordVariable = "REMIT_RATE_LIMITER_PASSWORD" //nolint:gosec // a name

// ErrUnreachable means that the session's rate limiter cannot be used just now.
var ErrUnreachable = shared.ErrUnreachable

// checkLimiter does not quote the URL, which may hold a password.
func checkLimiter(limiter string) error {
	if limiter == "" {
		return nil
	}
	u, err := url.Parse(limiter)
	if err != nil || u.Hostname() == "" || u.Scheme != "redis" && u.Scheme != "rediss" ||
		strings.Trim(strings.TrimPrefix(u.Path, "/"), "0123456789")+u.RawQuery+u.Fragment != "" {
		return errors.New("rateLimiter must be a redis or rediss URL such as rediss://:PASSWORD@redis.example.com:6379/0, with the password percent-encoded")
	}
	return nil
}

// limiterServer gives the rate limiter's address with its password in.
func (s *Session) limiterServer() (server shared.Server, err error) {
	if err := checkLimiter(s.Config.RateLimiter); err != nil {
		return server, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	server.Secret = s.ID
	server.URL, _ = url.Parse(s.Config.RateLimiter)
	user := server.URL.User.Username()
	ref, _ := server.URL.User.Password()
	if ref == "" {
		user, ref = "", user
	}
	if !isRef(ref) {
		return server, nil
	}
	secrets, err := s.openSecrets()
	password := cmp.Or(secrets[ref], os.Getenv(LimiterPasswordVariable))
	if password == "" {
		return server, fmt.Errorf("%w: %w", ErrUnreachable, cmp.Or(err, errors.New("this machine lacks its password: set "+LimiterPasswordVariable)))
	}
	server.URL.User = url.UserPassword(user, password)
	return server, nil
}

// A Limiter is a link to one session's rate limiter. The zero value is ready, for one goroutine.
type Limiter struct {
	address string // as the config has it
	server  shared.Server
	redis   *shared.Redis
	failed  bool
	board   shared.Board
	emptied time.Time // when the server was found to have lost what it held
	orders  orders
}

// Ask trades pauses and resumes with the other machines, and says what they come to.
func (l *Limiter) Ask(s *Session) (standing Standing, err error) {
	if l.orders == nil {
		l.orders = orders{}
	}
	if err := l.orders.load(s); err != nil {
		return standing, err
	}
	err = l.exchange(s)
	if l.failed = err != nil; l.failed {
		return standing, err
	}
	// Meanwhile the others post their orders again, and the turns that were booked run out.
	if time.Since(l.emptied) < shared.Horizon {
		return standing, fmt.Errorf("%w yet: it has restarted empty, and the machines are catching up", ErrUnreachable)
	}
	return l.orders.standing(s)
}

func (l *Limiter) exchange(s *Session) error {
	if err := l.connect(s); err != nil {
		return err
	}
	board, err := l.redis.Exchange(l.board)
	if err != nil {
		return err
	}
	if l.board.Born != "" && l.board.Born != board.Born {
		l.emptied = time.Now()
	}
	l.board = board
	if err := l.orders.accept(s, board.Notices); err != nil {
		return err
	}
	var missing []string
	for signed := range l.orders {
		if !slices.Contains(board.Notices, signed) {
			missing = append(missing, signed)
		}
	}
	if len(missing) > 0 {
		_, err = l.redis.Exchange(board, missing...)
	}
	return err
}

// connect reads the password again after a failure, since a new one leaves the config as it was.
func (l *Limiter) connect(s *Session) error {
	moved := l.address != s.Config.RateLimiter
	if l.redis != nil && !moved && !l.failed {
		return nil
	}
	server, err := s.limiterServer()
	if err != nil {
		return err
	}
	if moved {
		l.address, l.board = s.Config.RateLimiter, shared.Board{}
	}
	if l.redis == nil || server.URL.String() != l.server.URL.String() {
		_ = l.Close()
		l.server, l.redis = server, server.Open()
	}
	return nil
}

// Counts are the rates and counts on the server that last answered [Limiter.Ask]. They are safe for concurrent use.
func (l *Limiter) Counts() shared.State { return l.redis }

// Close ends the link.
func (l *Limiter) Close() error {
	if l.redis == nil {
		return nil
	}
	return l.redis.Close()
}

// Standing is the session's status with what its rate limiter, if any, has heard since the last sync.
func (s *Session) Standing() (Standing, error) {
	if s.Config.RateLimiter == "" {
		return Standing{Status: s.Status}, nil
	}
	var l Limiter
	defer l.Close()
	return l.Ask(s)
}

// HeardStatus is the status of [Session.Standing]. While the rate limiter is away, it is this machine's own.
func (s *Session) HeardStatus() Status {
	if standing, err := s.Standing(); err == nil {
		return standing.Status
	}
	return s.Status
}

// announce tells the other machines of the status that has just been set here.
func (s *Session) announce() error {
	if s.Config.RateLimiter == "" {
		return nil
	}
	l := Limiter{orders: orders{}}
	defer l.Close()
	var unheard error
	if s.Status == Active { // it can lift only the pauses that it knows of
		_, unheard = l.Ask(s)
	}
	err := l.orders.issue(s)
	if err = cmp.Or(err, unheard); err == nil {
		_, err = l.Ask(s)
	}
	if err != nil {
		return fmt.Errorf("the session is %s on this machine, but the others were not told: %w. Try again, or sync", s.Status, err)
	}
	return nil
}
