package remit

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/remit/remit/internal/staged"
)

// SavePoc stores a proof of concept in pocs/, and gives its absolute path. It never
// replaces a file: other content under the same name gets a number.
func (s *Session) SavePoc(name string, content []byte) (string, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `/\`) {
		return "", invalidf("%.60q cannot name a proof of concept: use a file name without a folder", name)
	}
	uploads, err := s.readUploads([]File{{Name: name, Content: bytes.NewReader(content), Poc: true}})
	if err != nil {
		return "", err
	}
	var saved Attachment
	err = s.writeRecord(func(w *writer, index *findingIndex) (err error) {
		change := staged.New()
		if saved, err = w.placeUpload(change, uploads[0]); err != nil || len(change.Steps) == 0 {
			return err
		}
		return w.commitFindings(index, change, findingEvent{Action: actionSaved, Stored: []Attachment{saved}})
	})
	if err != nil {
		return "", err
	}
	return filepath.Join(s.RootPath, saved.Path), nil
}
