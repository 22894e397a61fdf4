package remit

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/remit/remit/internal/fingerprint"
)

const (
	mostDuplicates = 5
	alikeTitles    = 0.6 // above "SQL injection in login" against "SQL injection in search"
)

// LikelyDuplicates gives up to five other findings that may be the same weakness,
// likeliest first: those with f's CWE at f's endpoint, whatever IDs are in its
// path, and those with a title like f's.
func (s *Session) LikelyDuplicates(f Finding) ([]Finding, error) {
	likely := []Finding{}
	err := s.inFolder(func(root *os.Root) error {
		index, err := s.currentIndex(root)
		if err == nil {
			likely, err = s.duplicatesAmong(root, index.rows, f)
		}
		return err
	})
	return likely, err
}

// AddAndCompare is [Session.AddFinding] and [Session.LikelyDuplicates] with one check
// of the findings' files. An error means that the finding was not recorded.
func (s *Session) AddAndCompare(f Finding, files ...File) (added Finding, likely []Finding, err error) {
	added, rows, err := s.addFinding(f, files)
	if err != nil {
		return Finding{}, nil, err
	}
	_ = s.inFolder(func(root *os.Root) (err error) { // the finding is stored, and must not be reported as lost
		likely, err = s.duplicatesAmong(root, rows, added)
		return err
	})
	return added, likely, nil
}

func (s *Session) duplicatesAmong(root *os.Root, rows []findingRow, f Finding) ([]Finding, error) {
	likely := []Finding{}
	for _, row := range likeliest(f, rows) {
		other, err := s.readRow(root, row.findingRow)
		if err != nil {
			return nil, err
		}
		if !errors.Is(other.damage, fs.ErrNotExist) { // or it was removed meanwhile
			likely = append(likely, other.Finding)
		}
	}
	return likely, nil
}

type scoredRow struct {
	findingRow
	score float64
}

func likeliest(f Finding, rows []findingRow) (likely []scoredRow) {
	title, place := fingerprint.TitleOf(f.Title), fingerprint.PlaceOf(f.Endpoint)
	cwe, _ := parseCWE(f.CWE) // one that cannot be read matches none
	for _, row := range rows {
		sameCWE := cwe != "" && row.cwe == cwe
		if !sameCWE && title.LikenessAtMost(row.title) < alikeTitles {
			continue
		}
		score := title.Likeness(fingerprint.TitleOf(row.title))
		alike := score >= alikeTitles
		if row.id == f.ID || !alike && !sameCWE {
			continue
		}
		samePlace := place.Matches(fingerprint.PlaceOf(row.endpoint))
		for _, sign := range []bool{sameCWE, samePlace, samePlace && row.endpoint == f.Endpoint} {
			if sign {
				score += 0.5
			}
		}
		if alike || samePlace {
			likely = append(likely, scoredRow{row, score})
		}
	}
	slices.SortStableFunc(likely, func(a, b scoredRow) int { return cmp.Compare(b.score, a.score) })
	return likely[:min(len(likely), mostDuplicates)]
}
