package team

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/remit/remit/internal/durable"
)

const stateName = "sync.json"

var errNotShared = InputError("this session is not shared: start with 'remit team init s3://BUCKET/PREFIX'")

// state is what a machine remembers between syncs. It holds the team's keys, so it
// lies with the session's own, outside its folder.
type state struct {
	Address      Address  `json:"address"`
	IdentityFile string   `json:"identityFile,omitempty"`
	Changes      []signed `json:"changes"`
	RosterTag    string   `json:"rosterTag"`

	Head    head   `json:"head"`
	HeadTag string `json:"headTag"` // empty until the bucket has this head
	// Sent is the length of each of this machine's log files that its bundles hold.
	Sent map[string]int64 `json:"sent"`
	// Files names the object of each stored file that this machine sent, by the file's hash.
	Files map[string]string `json:"files"`

	Peers map[string]*peer `json:"peers"` // by the name of their head
}

// A peer is another machine.
type peer struct {
	Have    mark              `json:"have"`
	Head    head              `json:"head"` // the newest that counted
	HeadTag string            `json:"headTag"`
	Files   map[string]string `json:"files"`
	// Secrets is the fingerprint of the credentials that were last taken from it.
	Secrets string `json:"secrets,omitempty"`
}

func newState(a Address) *state {
	return &state{Address: a, Sent: map[string]int64{}, Files: map[string]string{}, Peers: map[string]*peer{}}
}

func newPeer(machine ed25519.PublicKey, member int, enrolment signed) *peer {
	return &peer{Have: mark{Machine: machine, Member: member, Enrolment: enrolment}, Files: map[string]string{}}
}

func loadState(dir string) (*state, *roster, error) {
	path := filepath.Join(dir, stateName)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errNotShared
	} else if err != nil {
		return nil, nil, err
	}
	st := newState(Address{})
	var r *roster
	if err = json.Unmarshal(data, st); err == nil {
		r, err = replay(st.Address.Operator, st.Changes)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s is damaged (%w): delete it, and run 'remit join' with your join URL again", path, err)
	}
	return st, r, nil
}

func (st *state) save(dir string) error {
	data, err := json.Marshal(st)
	if err != nil {
		return err
	}
	return durable.WriteIn(dir, stateName, data)
}

// touch notes that the head has changed.
func (st *state) touch() { st.Head.Serial, st.HeadTag = st.Head.Serial+1, "" }
