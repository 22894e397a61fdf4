package remit

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/durable"
)

// Standing is a session's status across its machines.
type Standing struct {
	Status Status
	// By is who paused or closed it, if that came through the rate limiter.
	By string
}

// An order is a change of status on its way to other machines. A resume names the pauses
// that it lifts, so no clock decides between two orders, and an old resume lifts no new pause.
type order struct {
	Status Status            `json:"status"`
	Pauses []string          `json:"pauses"` // made or lifted: log entries, and a random name for each pause order
	By     string            `json:"by"`
	Key    ed25519.PublicKey `json:"key"`
}

// orders count on this machine, and are kept in its state folder. The key is the signature and then the JSON.
type orders map[string]order

const ordersName = "orders"

func (s *Session) orderMessage(body string) []byte {
	return []byte("remit order for " + s.ID + "\n" + body)
}

func orderFile(signed string) string { return hashOf([]byte(signed)) + ".order" }

func (s *Session) openOrder(signed string) (o order, ok bool) {
	if len(signed) < ed25519.SignatureSize {
		return o, false
	}
	signature, body := signed[:ed25519.SignatureSize], signed[ed25519.SignatureSize:]
	return o, json.Unmarshal([]byte(body), &o) == nil && len(o.Key) == ed25519.PublicKeySize &&
		ed25519.Verify(o.Key, s.orderMessage(body), []byte(signature))
}

// load takes up what this machine's other processes have kept.
func (known orders) load(s *Session) error {
	dir := os.DirFS(s.statePath(ordersName))
	names, _ := fs.Glob(dir, "*.order") // the pattern is sound
	have := map[string]bool{}
	for signed := range known {
		have[orderFile(signed)] = true
	}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return have[name] }) {
		signed, err := fs.ReadFile(dir, name)
		o, ok := s.openOrder(string(signed))
		if !ok {
			return errors.Join(fmt.Errorf("%s is damaged: delete it", s.statePath(ordersName, name)), err)
		}
		known[string(signed)] = o
	}
	return nil
}

// accept keeps the new orders that an operator signed. Without a team, every machine is one.
func (known orders) accept(s *Session, posted []string) error {
	for _, signed := range posted {
		if _, have := known[signed]; have {
			continue
		}
		team, err := s.Team()
		if err != nil {
			return err
		}
		o, ok := s.openOrder(signed)
		if !ok || team != nil && !team.IsOperator(o.Key) {
			continue
		}
		if err := durable.WriteIn(s.statePath(ordersName), orderFile(signed), []byte(signed)); err != nil {
			return err
		}
		known[signed] = o
	}
	return nil
}

// issue signs and keeps an order for the session's present status.
func (known orders) issue(s *Session) error {
	key, keyErr := s.store.SigningKey()
	pauses, _, err := s.loggedPauses()
	if err := errors.Join(keyErr, err, known.load(s)); err != nil {
		return err
	}
	if s.Status == Active {
		pauses = slices.AppendSeq(pauses, maps.Keys(known.pauses(Paused)))
	} else {
		pauses = append(pauses, rand.Text())
	}
	body, err := json.Marshal(order{s.Status, known.unlifted(pauses), s.Actor(), publicKey(key)})
	if err != nil {
		return err
	}
	return known.accept(s, []string{string(ed25519.Sign(key, s.orderMessage(string(body)))) + string(body)})
}

// pauses gives those that the orders of one status name, and by whom.
func (known orders) pauses(status Status) map[string]string {
	by := map[string]string{}
	for _, o := range known {
		if o.Status == status {
			for _, pause := range o.Pauses {
				by[pause] = o.By
			}
		}
	}
	return by
}

func (known orders) unlifted(pauses []string) []string {
	lifted := known.pauses(Active)
	return slices.DeleteFunc(pauses, func(pause string) bool { _, is := lifted[pause]; return is })
}

func (known orders) standing(s *Session) (Standing, error) {
	for _, o := range known {
		if o.Status == Closed {
			return Standing{Closed, o.By}, nil
		}
	}
	made := known.pauses(Paused)
	if left := known.unlifted(slices.Sorted(maps.Keys(made))); len(left) > 0 && s.Status != Closed {
		return Standing{Paused, made[left[0]]}, nil
	}
	if s.Status != Paused {
		return Standing{Status: s.Status}, nil
	}
	pauses, stands, err := s.loggedPauses()
	if err == nil && stands && len(known.unlifted(pauses)) == 0 {
		return Standing{Status: Active}, nil
	}
	return Standing{Status: Paused}, err
}

// loggedPauses names each pause in the history, and says whether the last change of status is one.
func (s *Session) loggedPauses() (ids []string, stands bool, _ error) {
	for entry, err := range s.Log().History(audit.Config) {
		var event ConfigEvent
		if err == nil {
			err = json.Unmarshal(entry.Data, &event)
		}
		if err != nil {
			return nil, false, err
		}
		for _, change := range event.Changes {
			if change.Key != "status" {
				continue
			}
			if stands = string(change.New) == `"`+string(Paused)+`"`; stands {
				ids = append(ids, entry.ID)
			}
		}
	}
	return ids, stands, nil
}
