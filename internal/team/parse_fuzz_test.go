package team

import (
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"testing"

	"golang.org/x/crypto/ssh"
)

func fuzzKey(n byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{n}, ed25519.SeedSize))
}

func FuzzJoinURLsAndKeysReadBack(f *testing.F) {
	sshKey := string(bytes.TrimSpace(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(publicOf(fuzzKey(1)))))))
	f.Add("s3://team/a b/c?operator=3f&roster=81&endpoint=http://127.0.0.1:9")
	f.Add("# bob\r\n" + sshKey + " bob@laptop\n")
	f.Add(`command="echo age1 ssh-x y" ` + sshKey)
	f.Add("age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p")
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := ParseAddress(text, ""); err == nil {
			if again, err := ParseAddress(a.joinURL(a.Roster), ""); err != nil || again != a {
				t.Fatalf("%+v reads back as %+v: %v", a, again, err)
			}
		}
		if key, _, err := parseKey(text); err == nil {
			if again, comment, err := parseKey(key); err != nil || again != key || comment != "" {
				t.Fatalf("%q reads back as %q: %v", key, again, err)
			}
		}
	})
}

// Each line is a change, signed by the founder or, after a "!", by another machine.
func FuzzOnlyOperatorsChangeARoster(f *testing.F) {
	founder, other := fuzzKey(1), fuzzKey(2)
	key := must(newKey())
	lines := func(changes ...change) (text []byte) {
		for _, c := range changes {
			text = append(append(text, must(json.Marshal(c))...), '\n')
		}
		return text
	}
	first := change{Session: &origin{ID: "ses_1"}, Key: key, Add: &entrant{Name: "ann"}, Promote: []operator{{publicOf(founder), 0}}}
	add := change{Add: &entrant{Name: "bob"}, Promote: []operator{{publicOf(other), 1}}}
	remove := change{Key: key, Remove: &removal{1, []mark{{Machine: publicOf(other), Member: 1}}}}
	f.Add(lines(first, add, remove))
	f.Add(append(lines(first, add, remove), "!{}"...))
	f.Add(append(lines(first, add), "!{}"...))
	f.Fuzz(func(t *testing.T, text []byte) {
		r := &roster{}
		for line := range bytes.Lines(text) {
			signer := founder
			body, byOther := bytes.CutPrefix(line, []byte("!"))
			if byOther {
				signer = other
			}
			s := signed{body, publicOf(signer), ed25519.Sign(signer, statement(r.nextPlace(), body))}
			next, err := replay(fingerprint(publicOf(founder)), append(r.changes, s))
			if err != nil {
				return
			}
			if isFirst := len(r.changes) == 0; isFirst && byOther || !isFirst && !r.operates(s.By) {
				t.Fatalf("%s counted", line)
			}
			for n, m := range r.members {
				if m.removed && next.active(n) {
					t.Fatalf("%s brought back member %d", line, n)
				}
			}
			r = next
			for _, o := range r.operators {
				if r.members[o.Member].removed || r.recipient == nil {
					t.Fatalf("%s left a removed operator, or no key", line)
				}
			}
			for _, cut := range r.cuts {
				if r.proves(cut) {
					t.Fatalf("%+v is proved, and nobody signed it", cut)
				}
			}
		}
	})
}
