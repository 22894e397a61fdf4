package remit

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit/internal/filename"
	"github.com/remit/remit/internal/staged"
)

// maxUploads bounds the bytes that one call stores.
const maxUploads = 256 << 20

// An upload is a File that has been read, with the path that it asks for.
type upload struct {
	Attachment
	data []byte
	poc  bool
}

// readUploads runs before the lock is taken, so a slow reader holds nobody up.
func (s *Session) readUploads(files []File) ([]upload, error) {
	if len(files) == 0 {
		return nil, nil
	}
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	var uploads []upload
	room := int64(maxUploads)
	for _, file := range files {
		if file.Content == nil {
			return nil, invalidf("file %.60q has no content", file.Name)
		}
		data, err := io.ReadAll(io.LimitReader(file.Content, room+1))
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", file.Name, err)
		}
		if room -= int64(len(data)); room < 0 {
			return nil, invalidf("%s takes the files past the limit of %d MiB: attach the part that shows the weakness", file.Name, maxUploads>>20)
		}
		if data, err = clean.file(data); err != nil {
			return nil, err
		}
		dir := "evidence/"
		if file.Poc {
			dir = "pocs/"
		}
		u := upload{Attachment{dir + filename.Safe(clean.secrets.String(file.Name)), hashOf(data)}, data, file.Poc}
		if !slices.ContainsFunc(uploads, func(other upload) bool { return other.Attachment == u.Attachment }) {
			uploads = append(uploads, u)
		}
	}
	return uploads, nil
}

// placeUpload finds an upload's path: one that has the same content already, or a free one.
func (w *writer) placeUpload(change *staged.Change, u upload) (Attachment, error) {
	if w.isShared() {
		u.Path = u.namedByContent()
	}
	for n := 1; ; n++ {
		a := Attachment{filename.Numbered(u.Path, n), u.SHA256}
		if change.Writes(a.Path) {
			continue
		}
		free, err := isMissing(w.root, a.Path)
		if free {
			change.Write(a.Path, u.data)
		}
		if free || err != nil {
			return a, err
		}
		if sum, _ := hashFile(w.root, a.Path); sum == a.SHA256 {
			return a, nil
		}
	}
}

// attach adds the uploads to f, and gives every file that f newly points to.
func (w *writer) attach(change *staged.Change, f *Finding, old Finding, uploads []upload) (stored []Attachment, err error) {
	for i, a := range f.Attachments {
		if slices.Contains(old.Attachments, a) {
			continue
		}
		if f.Attachments[i], err = w.existingToShare(change, a); err != nil {
			return nil, err
		}
		stored = append(stored, f.Attachments[i])
	}
	if f.PocPath != old.PocPath {
		// It may also name a script that is kept elsewhere.
		if a, err := w.existingToShare(change, Attachment{Path: f.PocPath}); err == nil {
			f.PocPath, stored = a.Path, append(stored, a)
		}
	}
	firstPoc := slices.IndexFunc(uploads, func(u upload) bool { return u.poc })
	for i, u := range uploads {
		a, err := w.placeUpload(change, u)
		if err != nil {
			return nil, err
		}
		if stored = append(stored, a); i == firstPoc {
			f.PocPath = a.Path
		} else if !slices.Contains(f.Attachments, a) {
			f.Attachments = append(f.Attachments, a)
		}
	}
	return stored, nil
}

// existing checks an attachment that is said to be in the session's folder already.
func (w *writer) existing(a Attachment) (Attachment, error) {
	a.Path = path.Clean(filepath.ToSlash(strings.TrimPrefix(a.Path, w.RootPath+string(filepath.Separator))))
	if err := w.checkAttachable(a); err != nil {
		return a, err
	}
	sum, err := hashFile(w.root, a.Path)
	if err != nil {
		return a, invalidf("attachment %.100q is not a file in the session's folder (%v): attach the file itself", a.Path, err)
	}
	if a.SHA256 != "" && a.SHA256 != sum {
		return a, invalidf("attachment %.100q does not have the SHA-256 that was given: attach the file itself", a.Path)
	}
	return Attachment{a.Path, sum}, nil
}
