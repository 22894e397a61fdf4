package guard

import (
	"crypto/tls"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	idleLinkLife = 30 * time.Second
	maxIdleLinks = 1024
)

// A pool keeps links between requests.
type pool struct {
	mu      sync.Mutex
	idle    map[route][]*link // oldest first
	count   int
	streams map[route][]multiplexed
	closed  bool
}

// multiplexed is a link that carries many requests at once, over HTTP/2.
type multiplexed struct {
	*http.ClientConn
	link *link
}

func (p *pool) take(r route, to addresses) *link {
	for {
		p.mu.Lock()
		links := p.idle[r]
		if len(links) == 0 {
			p.mu.Unlock()
			return nil
		}
		l := links[len(links)-1]
		p.idle[r] = slices.Delete(links, len(links)-1, len(links))
		p.count--
		p.mu.Unlock()
		if to.has(l.addr) && l.usable() {
			return l
		}
		l.cut()
	}
}

func (p *pool) put(l *link) {
	l.idleAt = time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || p.count >= maxIdleLinks {
		l.cut()
		return
	}
	if p.idle == nil {
		p.idle = map[route][]*link{}
	}
	p.idle[l.route] = append(p.idle[l.route], l)
	p.count++
}

// usable reports whether an idle link is still open, with nothing on it that could pass for a reply.
func (l *link) usable() bool {
	err := l.peekNow()
	if secure, ok := l.Conn.(*tls.Conn); ok && !secure.ConnectionState().HandshakeComplete {
		return false // the target asked to renegotiate, and the look did not wait for that
	}
	return isTimeout(err) || err == nil && l.route.protocol == http2Protocol // whose servers greet
}

// reserveStream finds room for one more request on an HTTP/2 link.
func (p *pool) reserveStream(r route, to addresses) (multiplexed, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, m := range p.streams[r] {
		if to.has(m.link.addr) && m.Reserve() == nil {
			return m, true
		}
	}
	return multiplexed{}, false
}

func (p *pool) addStreams(m multiplexed) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		m.closeWhenIdle()
		return
	}
	if p.streams == nil {
		p.streams = map[route][]multiplexed{}
	}
	p.streams[m.link.route] = append(p.streams[m.link.route], m)
}

func (m multiplexed) closeWhenIdle() {
	closeIfIdle := func(*http.ClientConn) {
		if m.InFlight() == 0 {
			m.link.cut()
		}
	}
	m.SetStateHook(closeIfIdle)
	closeIfIdle(nil)
}

// closeIdle closes the links that have not been used for this long.
func (p *pool) closeIdle(age time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for r, links := range p.idle {
		old := 0
		for ; old < len(links) && time.Since(links[old].idleAt) >= age; old++ {
			links[old].cut()
		}
		if p.idle[r], p.count = slices.Delete(links, 0, old), p.count-old; old == len(links) {
			delete(p.idle, r)
		}
	}
	for r, all := range p.streams {
		p.streams[r] = slices.DeleteFunc(all, func(m multiplexed) bool {
			if age == 0 {
				m.closeWhenIdle()
			}
			return age == 0 || m.Err() != nil
		})
		if len(p.streams[r]) == 0 {
			delete(p.streams, r)
		}
	}
}

func (p *pool) close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.closeIdle(0)
}
