package notebook

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/remit/remit"
)

// Type says what runs a block.
type Type string

// An Exploit block is Python with pwntools, and a GDB block is gdb commands.
const (
	Exploit Type = "exploit"
	GDB     Type = "gdb"
)

// Status says how far a block has come since the last reset.
type Status string

// The statuses of a block.
const (
	Pending Status = "pending"
	Running Status = "running"
	Done    Status = "done"
	Failed  Status = "error"
)

// Block0Source is what Block 0 shows. The engine does its work.
const Block0Source = "conn = remote(CHALLENGE_HOST, CHALLENGE_PORT)\n" +
	"pid  = <acquired by framework after connection is established>"

// The limits of a notebook.
const (
	MaxBlocks      = 1000
	MaxSourceBytes = 256 << 10
)

// A Block is one step of a solution. Its ID survives moves and edits.
type Block struct {
	ID     string `json:"block_id"`
	Index  int    `json:"index"`
	Type   Type   `json:"type"`
	Source string `json:"source"`
	Status Status `json:"status"`
	Output string `json:"output"`
}

// A Cell is what a person writes of a block.
type Cell struct {
	Type   Type
	Source string
}

// Address is where a challenge listens. The zero value has remit start it.
type Address struct {
	Host string `json:"challenge_host"`
	Port int    `json:"challenge_port"`
}

// Where gives the address in words for a person.
func (a Address) Where() string {
	if a == (Address{}) {
		return "a challenge that remit starts"
	}
	return net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
}

// A Snapshot is a notebook at one moment.
type Snapshot struct {
	Address
	// Frontier is the index of the last block that succeeded, or -1.
	Frontier int     `json:"frontier"`
	Pid      *int    `json:"pid"`
	Flag     *string `json:"final_flag"`
	Blocks   []Block `json:"blocks"`
}

// Find gives the index of the block with an ID.
func (s *Snapshot) Find(id string) (index int, err error) {
	if index = slices.IndexFunc(s.Blocks, func(b Block) bool { return b.ID == id }); index < 0 {
		return 0, failure(remit.ErrNotFound, "no block has the ID %.60q: read the notebook for its IDs", id)
	}
	return index, nil
}

// rewind forgets all that has run.
func (s *Snapshot) rewind() {
	for i := range s.Blocks {
		s.Blocks[i].Status, s.Blocks[i].Output = Pending, ""
	}
	s.Frontier, s.Pid, s.Flag = -1, nil, nil
}

func (c Cell) check() error {
	switch {
	case c.Type != Exploit && c.Type != GDB:
		return invalidf("a block's type is %q or %q, not %.40q", Exploit, GDB, c.Type)
	case len(c.Source) > MaxSourceBytes:
		return invalidf("a block has %d bytes and the limit is %d: split it, or read the data from a file", len(c.Source), MaxSourceBytes)
	case !utf8.ValidString(c.Source):
		return invalidf(`a block must be UTF-8 text: write other bytes as \xNN`)
	}
	return nil
}

var endsConnection = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bconn\s*\.\s*(interactive|recvall|close)\s*\(`)
})

// warning tells of a call that leaves later blocks without a connection.
func (c Cell) warning() string {
	if c.Type != Exploit {
		return ""
	}
	for line := range strings.Lines(c.Source) {
		if call := endsConnection().FindStringSubmatch(line); call != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			return fmt.Sprintf("conn.%s() can leave later blocks without a connection: read with recvuntil or recvrepeat, and leave conn open", call[1])
		}
	}
	return ""
}
