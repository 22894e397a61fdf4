package remit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/remit/remit/internal/findingdoc"
	"github.com/remit/remit/internal/staged"
	"github.com/remit/remit/internal/text"
)

// A storedFinding is a finding with the Markdown file and the JSON twin that it
// comes from. Either may be missing.
type storedFinding struct {
	Finding
	markdownPath, twinPath string
	doc                    *findingdoc.Doc
	twin                   *twin
	// damage is why a file could not be read. Such files are never written over.
	damage error
}

func (f *storedFinding) file() string { return cmp.Or(f.markdownPath, f.twinPath) }

func (f *storedFinding) paths() []string { return union([]string{f.markdownPath, f.twinPath}) }

func (f *storedFinding) load(root *os.Root) {
	read := func(name string, parse func([]byte) error) {
		if name == "" {
			return
		}
		data, err := readBounded(root, name, maxFindingFile)
		if err == nil {
			err = parse(data)
		}
		if err != nil {
			f.damage = errors.Join(f.damage, fmt.Errorf("%s: %w", name, err))
		}
	}
	// Writers replace the Markdown first, so in this order it is never the older one.
	read(f.twinPath, func(data []byte) (err error) {
		f.twin, err = parseTwin(data)
		return err
	})
	read(f.markdownPath, func(data []byte) error {
		data, err := decodeMarkdown(data)
		if err != nil || len(bytes.TrimSpace(data)) == 0 {
			return cmp.Or(err, errors.New("it is empty"))
		}
		f.doc = findingdoc.Parse(string(data))
		return checkUTF8(data)
	})
}

// decodeMarkdown gives UTF-8. Only in a file without line feeds does a CR end a line.
func decodeMarkdown(data []byte) ([]byte, error) {
	data, err := text.Decode(data)
	if !bytes.Contains(data, []byte("\n")) {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	return data, err
}

func readBounded(root *os.Root, name string, limit int64) ([]byte, error) {
	size, err := statRegular(root, name)
	if err != nil {
		return nil, err
	}
	if size > limit {
		return nil, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return root.ReadFile(name)
}

// statRegular comes before a file is opened, since opening a pipe would block.
func statRegular(root *os.Root, name string) (size int64, err error) {
	info, err := root.Stat(name)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, errors.New("it is not a regular file")
	}
	return info.Size(), nil
}

// resolve works out what the files say together.
func (s *Session) resolve(f *storedFinding, clean cleaner) {
	problems := []error{f.damage}
	if f.twin != nil {
		var err error
		f.Finding, err = f.twin.finding()
		problems = append(problems, err)
	}
	if f.doc != nil {
		problems = append(problems, f.takeMarkdown())
	}
	if f.Severity == "" && errors.Join(problems...) == nil {
		problems = append(problems, errors.New("it has no severity"))
	}
	if err := errors.Join(problems...); err != nil {
		f.Problem = strings.ReplaceAll(err.Error(), "\n", "; ")
	}
	if f.Severity == "" || path.Base(path.Dir(f.file())) == "informational" && !f.isOurs() {
		f.Severity = Informational
	}
	if f.ID == "" && f.doc != nil {
		f.ID = f.doc.Get("ID")
	}
	if f.ID == "" || text.Line(f.ID) != f.ID {
		f.ID = s.findingID(stemOf(f.file()))
	}
	f.Title = cmp.Or(f.Title, path.Base(f.file()))
	f.Status = cmp.Or(f.Status, FindingOpen)
	f.Created = cmp.Or(f.Created, s.Created).UTC().Truncate(time.Millisecond)
	f.Path = filepath.Join(s.RootPath, f.file())
	f.Finding = clean.finding(f.Finding)
}

// isOurs reports whether remit has written both files.
func (f *storedFinding) isOurs() bool { return f.twin != nil && f.twin.Digests != nil }

func (f *storedFinding) takeMarkdown() error {
	switch {
	case f.twin == nil:
		return f.take(f.doc, func(markdownField) bool { return true })
	case f.isOurs():
		return f.take(f.doc, func(m markdownField) bool {
			mistypedInTwin := (m.name == "Severity" || m.name == "Status") && m.get(&f.Finding) == ""
			return mistypedInTwin || m.digest(f.doc) != f.twin.Digests[m.name]
		})
	}
	return f.takeApexMarkdown()
}

// takeApexMarkdown finds edits without digests to go by. Apex copies each field
// into the Markdown unescaped, and puts a fence around the evidence.
func (f *storedFinding) takeApexMarkdown() error {
	whole, original := f.doc.String(), f.clone()
	err := f.take(f.doc, func(m markdownField) bool {
		if m.name == ownSections {
			return true
		}
		shown, value := f.doc.Get(m.name), strings.TrimSpace(text.Printable(m.get(&original)))
		if shown == "" || shown == findingdoc.Shown(m.name, value) {
			return false
		}
		_, after, copied := strings.Cut(whole, "\n"+value)
		after = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(after), "```"))
		return value == "" || !copied || !strings.HasPrefix(after, "## ") && !strings.HasPrefix(after, "---")
	})
	own := slices.DeleteFunc(f.Sections, func(s Section) bool {
		return s.Heading == "POC" || slices.ContainsFunc(original.texts(), func(t *string) bool {
			return strings.Contains(*t, "## "+s.Heading) // a heading inside a field
		})
	})
	f.Sections = append([]Section(nil), own...)
	return err
}

func (s *Session) findingID(seed string) string {
	return "f-" + hashOf([]byte(s.ID + "\x00" + seed))[:10]
}

// stageFinding adds the files that hold next to a change. The Markdown is touched
// only in fields that differ from shown, the finding that it was written for.
func (s *Session) stageFinding(change *staged.Change, f *storedFinding, shown, next Finding) error {
	target := s.targetLine()
	before := ""
	if f.doc == nil {
		f.doc = findingdoc.New()
		for _, label := range [][2]string{{"Severity", ""}, {"Target", target}, {"Date", ""}, {"Session", s.ID}, {"ID", next.ID}} {
			f.doc.Set(label[0], label[1])
		}
		next.document(f.doc)
	} else {
		before = f.doc.String()
	}
	digests := map[string]string{}
	var says Finding // it escapes, so one serves all fields
	for _, m := range markdownFields {
		says = shown
		_ = m.read(f.doc, &says)
		if m.differs(&shown, &next) && m.differs(&says, &next) {
			m.write(f.doc, &next)
		}
		if m.read(f.doc, &says) != nil {
			digests[m.name] = "unreadable" // so that it is reported until someone mends it
		} else if digest := m.digest(f.doc); digest != "" {
			digests[m.name] = digest
		}
	}
	if f.twin == nil {
		f.twin = &twin{twinFields: twinFields{SessionID: s.ID, Target: target}}
	}
	data, err := f.twin.with(next, digests)
	if err != nil {
		return err
	}

	stem, oldTwin := stemOf(f.file()), f.twinPath
	f.markdownPath = cmp.Or(f.markdownPath, stem+".md")
	if after := f.doc.String(); after != before {
		change.Write(f.markdownPath, []byte(after))
	}
	if stemOf(oldTwin) != stem {
		f.twinPath = stem + ".json"
	}
	change.Write(f.twinPath, data)
	if oldTwin != "" && !strings.EqualFold(oldTwin, f.twinPath) {
		change.Remove(oldTwin)
	}
	f.Finding, f.Path = next, filepath.Join(s.RootPath, f.markdownPath)
	return nil
}

func isMissing(root *os.Root, name string) (bool, error) {
	_, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return false, err
}
