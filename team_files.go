package remit

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/remit/remit/internal/audit"
	"github.com/remit/remit/internal/durable"
	"github.com/remit/remit/internal/staged"
)

// Outgoing is all that this machine has for its team.
type Outgoing struct {
	Logs  []LogFile    // in the order in which to send and to merge them
	Files []Attachment // for [Session.ReadAttachment]; they go before the history that names them
}

// Outgoing logs any hand edit, and names what this machine has written and signed.
func (s *Session) Outgoing() (out Outgoing, err error) {
	key, err := s.store.SigningKey()
	if err != nil {
		return out, err
	}
	own := audit.HistoryOf(publicKey(key))
	err = s.writeRecord(func(w *writer, _ *findingIndex) (err error) {
		if out.Logs, err = w.Log().Own(); err != nil {
			return err
		}
		until, err := w.Log().Frontier()
		if err != nil {
			return err
		}
		events, err := w.Log().EventsUntil(audit.Frontier{own: until[own]}, audit.Finding)
		if err != nil {
			return err
		}
		return decodeEach(listed(events), true, func(event struct{ Stored []Attachment }, _ audit.Event) {
			out.Files = append(out.Files, slices.DeleteFunc(event.Stored, func(a Attachment) bool {
				_, err := statRegular(w.root, a.Path)
				return err != nil || !a.travels()
			})...)
		})
	})
	out.Files = union(out.Files)
	return out, err
}

// travels reports whether another machine may write a file at this path.
func (a Attachment) travels() bool {
	folder, _, inFolder := strings.Cut(a.Path, "/")
	first, _, _ := strings.Cut(strings.TrimPrefix(a.Path, "scratchpad/"), "/")
	return inFolder && isPlainPath(a.Path) && len(a.SHA256) == 2*sha256.Size && isHex(a.SHA256) &&
		(folder == "evidence" || folder == "pocs" || folder == "scratchpad" && !strings.EqualFold(first, path.Base(notesFile)))
}

// namedByContent gives a path that no other machine chooses for other bytes.
func (a Attachment) namedByContent() string {
	mark := "-" + a.SHA256[:8]
	if strings.Contains(a.Path, mark) {
		return a.Path
	}
	return stemOf(a.Path) + mark + path.Ext(a.Path)
}

// existingToShare is existing, but in a team it gives a copy that is named by its content.
func (w *writer) existingToShare(change *staged.Change, a Attachment) (Attachment, error) {
	a, err := w.existing(a)
	if err != nil || !w.isShared() || a.travels() && a.namedByContent() == a.Path {
		return a, err
	}
	file, err := w.OpenAttachment(a)
	if err != nil {
		return a, err
	}
	defer file.Close()
	uploads, err := w.readUploads([]File{{Name: a.Path, Content: file, Poc: path.Dir(a.Path) == "pocs"}})
	if err != nil {
		return a, err
	}
	return w.placeUpload(change, uploads[0])
}

// fetchStored gets the files that are missing. It never replaces one.
func (s *Session) fetchStored(wanted []Attachment, fetch func(string) (io.ReadCloser, error), done *Merged) error {
	return s.inFolder(func(root *os.Root) error {
		for _, a := range wanted {
			if missing, _ := isMissing(root, a.Path); !missing || fetch == nil {
				continue
			}
			if !a.travels() {
				done.remarkf("%.100q is not fetched: only files in evidence/, pocs/ and scratchpad/ are shared", a.Path)
			} else if err := fetchFile(root, a, fetch); err != nil {
				done.remarkf("%s is not here yet: %v", a.Path, err)
			}
		}
		return nil
	})
}

func fetchFile(root *os.Root, a Attachment, fetch func(string) (io.ReadCloser, error)) error {
	content, err := fetch(a.SHA256)
	if err != nil {
		return err
	}
	defer content.Close()
	data, err := io.ReadAll(io.LimitReader(content, maxUploads))
	if err != nil {
		return err
	}
	if hashOf(data) != a.SHA256 {
		return fmt.Errorf("what was fetched does not have the SHA-256 %s", a.SHA256)
	}
	return durable.WriteFile(root, a.Path, data)
}

// KeepSecrets stores, on this machine, the secrets that the session's rules refer to.
func (s *Session) KeepSecrets(byReference map[string]string) error {
	return s.write(func(w *writer) error {
		known, err := w.openSecrets()
		if err != nil {
			return err
		}
		added := map[string]string{}
		for _, ref := range w.refs() {
			if secret := byReference[ref]; secret != "" && secret != known[ref] {
				added[ref] = secret
			}
		}
		if len(added) == 0 {
			return nil
		}
		if err := w.vault().Seal(added); err != nil {
			return err
		}
		touched, err := w.patchedFile(w.rules(), w.rules()) // a new time of change, which running guards notice
		if err != nil {
			return err
		}
		return durable.WriteFile(w.root, metadataName, touched)
	})
}
