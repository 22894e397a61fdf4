package mcp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit"
)

const maxPoc = 8 << 20

func addFindingTools(s *Server) {
	addTool(s, "document_finding", records, "Record a weakness. The report quotes the exchanges in log_ids. "+
		"poc is a path from save_poc or run_command.", call.documentFinding)
	addTool(s, "update_finding", revises, "Replace the given fields, each whole. log_ids are added.", call.updateFinding)
	addTool(s, "list_findings", reads, "List the findings, or read one by id.", call.listFindings)
	addTool(s, "save_poc", records, "Save a proof of concept.", call.savePoc)
}

type findingDetails struct {
	Description string   `json:"description,omitempty"`
	Impact      string   `json:"impact,omitempty"`
	Evidence    string   `json:"evidence,omitempty"`
	Remediation string   `json:"remediation,omitempty"`
	References  string   `json:"references,omitempty"`
	Endpoint    string   `json:"endpoint,omitempty"`
	CWE         string   `json:"cwe,omitempty"`
	CVSS        string   `json:"cvss,omitempty" jsonschema:"a vector"`
	LogIDs      []string `json:"log_ids,omitempty"`
	Poc         string   `json:"poc,omitempty"`
}

type newFinding struct {
	Title    string `json:"title"`
	Severity string `json:"severity" jsonschema:"CRITICAL, HIGH, MEDIUM, LOW or INFORMATIONAL"`
	findingDetails
}

type findingChange struct {
	ID       string `json:"id"`
	Title    string `json:"title,omitempty"`
	Severity string `json:"severity,omitempty"`
	Status   string `json:"status,omitempty" jsonschema:"such as confirmed or false-positive"`
	findingDetails
}

type storedFinding struct {
	ID               string          `json:"id"`
	Path             string          `json:"path"`
	LikelyDuplicates []listedFinding `json:"likely_duplicates"`
}

type listedFinding struct {
	ID       string              `json:"id"`
	Title    string              `json:"title"`
	Severity remit.Severity      `json:"severity"`
	Status   remit.FindingStatus `json:"status"`
	Endpoint string              `json:"endpoint,omitempty"`
	Actor    string              `json:"actor,omitempty"`
}

func (c call) documentFinding(ctx context.Context, in newFinding) (storedFinding, error) {
	var f remit.Finding
	edit, files, err := c.prepare(ctx, findingChange{Title: in.Title, Severity: in.Severity, findingDetails: in.findingDetails})
	if err == nil {
		err = edit(&f)
	}
	if err != nil {
		return storedFinding{}, err
	}
	return c.stored(c.session.AddAndCompare(f, files...))
}

func (c call) updateFinding(ctx context.Context, in findingChange) (storedFinding, error) {
	edit, files, err := c.prepare(ctx, in)
	if err != nil {
		return storedFinding{}, err
	}
	f, err := c.session.EditFinding(in.ID, edit, files...)
	if err != nil {
		return storedFinding{}, err
	}
	duplicates, _ := c.session.LikelyDuplicates(f) // the finding is stored, and must not be reported as lost
	return c.stored(f, duplicates, nil)
}

func (c call) stored(f remit.Finding, duplicates []remit.Finding, err error) (storedFinding, error) {
	listed, _ := pageOf(duplicates, 0, pageSize, c.listed)
	return storedFinding{f.ID, f.Path, listed}, err
}

// prepare does the slow part of a change, since other writers wait for its edit.
func (c call) prepare(ctx context.Context, in findingChange) (edit func(*remit.Finding) error, files []remit.File, err error) {
	saved := c.savedPoc(in.Poc)
	if in.Poc != "" && saved == "" {
		content, err := c.readConfined(ctx, strings.TrimPrefix(in.Poc, "~/"), maxPoc)
		if err != nil {
			return nil, nil, fmt.Errorf("poc: %w. Give a path from save_poc, or a file that run_command can read", err)
		}
		files = []remit.File{{Name: filepath.Base(in.Poc), Content: bytes.NewReader(content), Poc: true}}
	}
	return func(f *remit.Finding) error {
		f.PocPath = cmp.Or(saved, f.PocPath)
		return in.apply(f)
	}, files, nil
}

// savedPoc gives the session's own name for a file in pocs/, or "".
func (c call) savedPoc(path string) string {
	name := filepath.Base(path)
	full := filepath.Join(c.session.PocsPath, name)
	if info, err := os.Lstat(full); err != nil || !info.Mode().IsRegular() || !slices.Contains([]string{name, "pocs/" + name, full}, path) {
		return ""
	}
	return "pocs/" + name
}

func (in findingChange) apply(f *remit.Finding) (err error) {
	for field, given := range map[*string]string{
		&f.Title: in.Title, &f.Description: in.Description, &f.Impact: in.Impact, &f.Evidence: in.Evidence,
		&f.Remediation: in.Remediation, &f.References: in.References, &f.Endpoint: in.Endpoint, &f.CWE: in.CWE, &f.CVSS: in.CVSS,
	} {
		if strings.TrimSpace(given) != "" { // a model may fill what it means to leave out with a blank
			*field = given
		}
	}
	for _, id := range in.LogIDs {
		if !slices.Contains(f.Requests, id) {
			f.Requests = append(f.Requests, id)
		}
	}
	if in.Severity != "" {
		f.Severity, err = remit.ParseSeverity(in.Severity)
	}
	if in.Status != "" && err == nil {
		f.Status, err = remit.ParseFindingStatus(in.Status)
	}
	return err
}

func (c call) listed(f remit.Finding) listedFinding {
	return listedFinding{f.ID, c.clip(f.Title, 300), f.Severity, f.Status, c.clip(f.Endpoint, 300), f.Actor}
}

type findingsArgs struct {
	ID string `json:"id,omitempty"`
	from
}

type findingsPage struct {
	Findings []listedFinding `json:"findings"`
	Markdown string          `json:"markdown,omitempty"`
	more
}

func (c call) listFindings(_ context.Context, in findingsArgs) (out findingsPage, err error) {
	if in.ID == "" {
		findings, err := c.session.Findings()
		out.Findings, out.more = pageOf(findings, in.Offset, pageSize, c.listed)
		return out, err
	}
	f, err := c.session.Finding(in.ID)
	if err != nil {
		return out, err
	}
	markdown, p := page(c.scrubber.String(f.Markdown()), max(in.Offset, 0))
	return findingsPage{[]listedFinding{c.listed(f)}, markdown, more{1, p.NextOffset}}, nil
}

type pocArgs struct {
	Name    string `json:"name"`
	Content string `json:"content"`
}

type savedFile struct {
	Path string `json:"path"`
}

func (c call) savePoc(_ context.Context, in pocArgs) (savedFile, error) {
	path, err := c.session.SavePoc(in.Name, []byte(in.Content))
	return savedFile{path}, err
}
