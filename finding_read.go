package remit

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// Findings gives every finding as its files stand, most severe first and then
// oldest first. A file that cannot be read is listed too, with its Problem set.
func (s *Session) Findings() ([]Finding, error) {
	findings := []Finding{}
	err := s.inFolder(func(root *os.Root) error {
		stored, err := s.readFindings(root)
		for _, f := range stored {
			findings = append(findings, f.Finding)
		}
		return err
	})
	return findings, err
}

// Finding gives the finding with this ID, or the only one that has it as part of
// its ID, title or file name.
func (s *Session) Finding(idOrPart string) (Finding, error) {
	var found *storedFinding
	err := s.inFolder(func(root *os.Root) error {
		index, err := s.currentIndex(root)
		if err == nil {
			found, err = s.lookUp(root, index, idOrPart)
		}
		return err
	})
	if found == nil {
		return Finding{}, cmp.Or(err, noSuchFinding(idOrPart))
	}
	return found.Finding, err
}

// FindingCounts gives the number of findings of each severity.
func (s *Session) FindingCounts() (map[Severity]int, error) {
	counts := map[Severity]int{}
	err := s.inFolder(func(root *os.Root) error {
		index, err := s.currentIndex(root)
		counts = index.counts()
		return err
	})
	return counts, err
}

// inFolder calls read, unless the session is one of Apex's that has no folder yet.
func (s *Session) inFolder(read func(*os.Root) error) error {
	root, err := os.OpenRoot(s.RootPath)
	if errors.Is(err, fs.ErrNotExist) {
		return s.checkExists()
	} else if err != nil {
		return err
	}
	defer root.Close()
	return read(root)
}

func noSuchFinding(part string) error {
	return notFoundf("no finding matches %.60q: `remit finding list` shows the IDs", part)
}

func (s *Session) lookUp(root *os.Root, index *findingIndex, part string) (*storedFinding, error) {
	var matches []findingRow
	lower := strings.ToLower(part)
	for _, row := range index.rows {
		if row.id == part {
			return s.readRow(root, row)
		}
		if part != "" && strings.Contains(strings.ToLower(row.id+"\n"+row.title+"\n"+path.Base(row.file)), lower) {
			matches = append(matches, row)
		}
	}
	switch len(matches) {
	case 0:
		return nil, noSuchFinding(part)
	case 1:
		return s.readRow(root, matches[0])
	}
	return nil, invalidf("%.60q matches %d findings, among them %s and %s: give more of the ID", part, len(matches), matches[0].id, matches[1].id)
}

func (s *Session) readRow(root *os.Root, row findingRow) (*storedFinding, error) {
	f := &storedFinding{markdownPath: row.markdownPath(), twinPath: row.twin}
	f.load(root)
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	s.resolve(f, clean)
	f.ID = row.id
	return f, nil
}

// findingDirs are the folders that hold findings. Pensar Apex puts what is no
// weakness in informational/.
var findingDirs = []string{"findings", "informational", "findings/informational"}

func findingFilesIn(root *os.Root, dir string) ([]string, error) {
	folder, err := root.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	return onlyFindingFiles(names), err
}

func onlyFindingFiles(names []string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return !isFindingFile(name) })
}

// isFindingFile leaves out what editors and file managers put beside a file.
func isFindingFile(name string) bool {
	return !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "~$") && (hasExt(name, ".md") || hasExt(name, ".json"))
}

func hasExt(name, ext string) bool { return strings.EqualFold(path.Ext(name), ext) }

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

func (s *Session) readFindings(root *os.Root) ([]*storedFinding, error) {
	return s.readFindingsWith(root, (*Session).loadFindings)
}

// A findingLoader fills in the findings that it is given the paths of, and keeps their order.
type findingLoader func(*Session, *os.Root, []*storedFinding, cleaner) []*storedFinding

func (s *Session) loadFindings(root *os.Root, all []*storedFinding, clean cleaner) []*storedFinding {
	inParallel(all, func(f *storedFinding) { f.load(root) })
	all = pairRenamed(all)
	inParallel(all, func(f *storedFinding) { s.resolve(f, clean) })
	return all
}

func (s *Session) readFindingsWith(root *os.Root, load findingLoader) ([]*storedFinding, error) {
	byStem := map[string]*storedFinding{}
	for _, dir := range findingDirs {
		names, err := findingFilesIn(root, dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, name := range names {
			name = dir + "/" + name
			f := cmp.Or(byStem[stemOf(name)], &storedFinding{})
			byStem[stemOf(name)] = f
			if hasExt(name, ".md") {
				f.markdownPath = name
			} else {
				f.twinPath = name
			}
		}
	}
	all := slices.SortedFunc(maps.Values(byStem), func(a, b *storedFinding) int {
		return cmp.Or(len(a.file())-len(b.file()), strings.Compare(a.file(), b.file())) // an original before its copy
	})
	clean, err := s.cleaner()
	if err != nil {
		return nil, err
	}
	all = load(s, root, all, clean)
	s.renumberCopies(all)
	slices.SortFunc(all, func(a, b *storedFinding) int {
		return cmp.Or(a.Severity.Rank()-b.Severity.Rank(), a.Created.Compare(b.Created), strings.Compare(a.file(), b.file()))
	})
	return all, nil
}

// pairRenamed joins a Markdown file to the twin that has its ID under another name.
// A twin that remit wrote and that stays alone is no finding: its Markdown was deleted.
func pairRenamed(all []*storedFinding) []*storedFinding {
	orphans := map[string]*storedFinding{}
	all = slices.DeleteFunc(all, func(f *storedFinding) bool {
		orphan := f.markdownPath == "" && f.twin != nil && f.twin.Digests != nil
		if orphan {
			orphans[f.twin.ID] = f
		}
		return orphan
	})
	for _, f := range all {
		if f.twinPath != "" || f.doc == nil {
			continue
		}
		if orphan := orphans[f.doc.Get("ID")]; orphan != nil {
			f.twinPath, f.twin = orphan.twinPath, orphan.twin
			delete(orphans, orphan.twin.ID)
		}
	}
	return all
}

// renumberCopies gives a finding that was started from a copy of another its own ID.
func (s *Session) renumberCopies(all []*storedFinding) {
	owners := map[string]*storedFinding{}
	for _, f := range all {
		if owner := owners[f.ID]; owner == nil || owner.twin == nil && f.twin != nil {
			owners[f.ID] = f
		}
	}
	for _, f := range all {
		if owners[f.ID] != f {
			f.ID = s.findingID(stemOf(f.file()))
		}
	}
}
