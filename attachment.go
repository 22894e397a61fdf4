package remit

import (
	"io"
	"os"
	"path/filepath"
	"strings"
)

// OpenAttachment opens a regular file in the session's folder. A finding's files can be
// edited by hand, so it refuses any other path, and the files that hold secrets.
func (s *Session) OpenAttachment(a Attachment) (*os.File, error) {
	if err := s.checkAttachable(a); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.RootPath)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	switch size, err := statRegular(root, a.Path); {
	case err != nil:
		return nil, notFoundf("%.100q is not a file in the session's folder", a.Path)
	case size > maxUploads:
		return nil, invalidf("%.100q is larger than %d MiB: open it in the session's folder", a.Path, maxUploads>>20)
	}
	return root.Open(a.Path)
}

// ReadAttachment gives what [Session.OpenAttachment] opens, if it is as it was attached.
func (s *Session) ReadAttachment(a Attachment) ([]byte, error) {
	file, err := s.OpenAttachment(a)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err == nil && a.SHA256 != "" && a.SHA256 != hashOf(content) {
		return nil, invalidf("%.100q has changed since it was attached: see `remit verify`", a.Path)
	}
	return content, err
}

func (s *Session) checkAttachable(a Attachment) error {
	if whole := filepath.Join(s.RootPath, a.Path); strings.EqualFold(whole, s.where.file) || strings.EqualFold(whole, s.vault().File) {
		return invalidf("%s may hold the session's secrets, so it cannot be an attachment", a.Path)
	}
	return nil
}
