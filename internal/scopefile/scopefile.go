// Package scopefile turns HackerOne, Burp, ZAP and plain scope files into scope rules.
//
// A row that cannot be understood never widens the scope: it is skipped if it
// allows, and is an error if it excludes.
package scopefile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/remit/remit/internal/text"
	"github.com/remit/remit/scope"
)

const maxSize = 8 << 20

// What became of a row.
const (
	Taken    = "taken"
	Excluded = "excluded"
	Skipped  = "skipped"
)

// File is the rules of a scope file, and an account of each of its rows.
type File struct {
	Format  string   `json:"format"`
	Allow   []string `json:"allow"`
	Exclude []string `json:"exclude"`
	Rows    []Row    `json:"rows"`

	seen map[[2]string]bool
}

// Row is one entry of a scope file.
type Row struct {
	Line        int    `json:"line"`
	Text        string `json:"text"`
	Outcome     string `json:"outcome"`
	Why         string `json:"why,omitempty"`
	Instruction string `json:"instruction,omitempty"`
}

// Parse recognises a file's format by its content, and reads its rules.
func Parse(data []byte) (*File, error) {
	if len(data) > maxSize {
		return nil, fmt.Errorf("a scope file may hold at most %d MiB", maxSize>>20)
	}
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	f := &File{seen: map[[2]string]bool{}}
	table, isTable := findTable(content)
	start := strings.TrimSpace(content)
	// A line of a list never starts as JSON or XML does, so those are known even below a comment.
	opens := func(mark string) bool {
		return strings.HasPrefix(start, mark) || !isTable && strings.Contains(start, "\n"+mark)
	}
	switch {
	case strings.Contains(content, "\x00"):
		err = errors.New("the scope file is not text; save it as UTF-8")
	case opens("{") && !strings.HasPrefix(start, "<"):
		f.Format, err = "Burp JSON", f.readBurp(content)
	case opens("<"):
		f.Format, err = "ZAP context", f.readZAP(content)
	case isTable:
		f.Format, err = "HackerOne CSV", f.readHackerOne(table)
	default:
		f.Format, err = "plain list", f.readList(content)
	}
	if err == nil && f.Allow == nil && f.Exclude == nil {
		err = f.noRules()
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) noRules() error {
	if len(f.Rows) == 0 {
		return errors.New("the file holds no scope rule")
	}
	return fmt.Errorf("the file, read as %s, holds no usable rule; line %d: %s", f.Format, f.Rows[0].Line, f.Rows[0].Why)
}

// add takes the rules that a row stands for, all or none.
func (f *File) add(row Row, exclude bool, rules ...string) error {
	for _, rule := range rules {
		r, err := scope.ParseRule(rule)
		if err == nil && !exclude {
			err = r.CheckAllow()
		}
		if err != nil {
			return f.reject(row, exclude, err)
		}
	}
	list := &f.Allow
	if row.Outcome = Taken; exclude {
		list, row.Outcome = &f.Exclude, Excluded
	}
	for _, rule := range rules {
		if key := [2]string{row.Outcome, rule}; !f.seen[key] {
			f.seen[key], *list = true, append(*list, rule)
		}
	}
	f.Rows = append(f.Rows, row)
	return nil
}

// reject deals with a row that cannot be understood.
func (f *File) reject(row Row, exclude bool, why error) error {
	if exclude {
		return fmt.Errorf("line %d: cannot understand the exclusion: %w; correct or remove it", row.Line, why)
	}
	f.skip(row, why.Error())
	return nil
}

func (f *File) skip(row Row, why string) {
	row.Outcome, row.Why = Skipped, why
	f.Rows = append(f.Rows, row)
}
