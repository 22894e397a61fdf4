package remit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/remit/remit"
)

func editorSaves() map[string]func(string) string {
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	return map[string]func(string) string{
		"as it was":        func(s string) string { return s },
		"BOM and CRLF":     func(s string) string { return "\ufeff" + crlf(s) },
		"CR alone":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"stripping spaces": func(s string) string { return strings.TrimSpace(strings.ReplaceAll(s, "  \n", "\n")) },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf(s))
			return s
		},
	}
}

func TestHandEditShowsAndIsKeptAndLogged(t *testing.T) {
	for name, saved := range editorSaves() {
		t.Run(name, func(t *testing.T) {
			r := newRecord(t)
			old := r.add(sampleFinding())
			edited := saved(strings.NewReplacer("MEDIUM", "high", "Downgrade.", "Vol de séance.\n\n## Timeline\n\nMonday").Replace(r.read(old.Path)))
			r.save(old.Path, edited)
			want := old
			want.Severity, want.Impact, want.Sections = remit.High, "Vol de séance.", []remit.Section{{Heading: "Timeline", Text: "Monday"}}
			r.equal(r.findings(), []remit.Finding{want})

			r.note("any write")
			r.equal(r.read(old.Path), edited)
			r.contains(r.read(twinPathOf(old)), "Vol de séance.")
			r.contains(r.read("findings-summary.md"), "[HIGH]")

			want.Status = remit.FindingConfirmed
			r.equal(r.confirm(old.ID), want)
			r.contains(r.read(old.Path), "**Severity:** high", "Vol de séance.\n\n## Timeline\n\nMonday")
			old.Path, want.Path, want.Status = "", "", remit.FindingOpen
			r.equal(r.eventsByHand(), []recordEvent{{Action: "edited", ByHand: true, Finding: &want, Replaced: &old}})
		})
	}
}

func TestEditsToBothFilesAreMerged(t *testing.T) {
	r := newRecord(t)
	want := r.add(sampleFinding())
	r.replace(want.Path, "No HSTS.", "No CSP!!") // the same size, at once
	r.replace(twinPathOf(want), `"Add it."`, `"Add them.", "ticket": 7`)
	r.save(want.Path, r.read(want.Path)+"\nSeen again.\n")
	want.Description, want.Remediation, want.Sections = "No CSP!!", "Add them.", []remit.Section{{Heading: "Remarks", Text: "Seen again."}}
	r.equal(r.findings(), []remit.Finding{want})
	r.note("any write")
	r.equal(r.findings(), []remit.Finding{want})
	r.contains(r.read(want.Path), "No CSP!!", "Add them.", "Seen again.")
	r.contains(r.read(twinPathOf(want)), "No CSP!!", "Add them.", `"ticket": 7`)
}

func TestRenamedCopiedAndDeletedFindingFiles(t *testing.T) {
	r := newRecord(t)
	f := r.add(sampleFinding())
	renamed := filepath.Join(r.FindingsPath, "hsts.md")
	r.ok(os.Rename(f.Path, renamed))
	f.Path = renamed
	r.equal(r.findings(), []remit.Finding{f})
	r.note("any write")
	r.equal(len(r.files(r.FindingsPath)), 3)
	r.contains(r.read("findings/hsts.json"), f.ID)

	r.save("findings/a.md", strings.Replace(r.read(f.Path), "MEDIUM", "LOW", 1))
	copied := r.findings()[1]
	if r.findings()[0].ID != f.ID || copied.ID == f.ID {
		t.Fatalf("the original and its copy are %s and %s", r.findings()[0].ID, copied.ID)
	}
	copied = r.confirm(copied.ID)

	r.ok(os.Remove(f.Path))
	r.equal(r.findings(), []remit.Finding{copied})
	r.note("any write")
	last := r.eventsByHand()[2]
	r.equal([]string{last.Action, last.Replaced.Evidence}, []string{"removed", f.Evidence})
}

func TestMarkdownWithoutItsTwinIsStillTheFinding(t *testing.T) {
	r := newRecord(t)
	f := r.add(sampleFinding())
	r.ok(os.Remove(twinPathOf(f)))
	got := r.confirm(f.ID)
	r.equal([]any{got.Title, got.Impact, got.Created}, []any{f.Title, f.Impact, f.Created})
	r.contains(r.read(twinPathOf(f)), f.ID)
}

func TestDamagedFindingFilesAreListedAndLeftAlone(t *testing.T) {
	r := newRecord(t)
	f := r.add(sampleFinding())
	r.save("findings/cut.json", `{"title": "Cut`)
	r.save(twinPathOf(f), "")
	r.note("any write")
	found := r.findings()
	r.equal([]any{len(found), found[0].Title, found[1].Title}, []any{2, f.Title, "cut.json"})
	r.contains(found[0].Problem, filepath.Base(twinPathOf(f)))
	r.contains(found[1].Problem, "findings/cut.json", "line 1")
	if r.RemoveFinding("cut") == nil {
		t.Error("removed a file that the history could not keep")
	}
	r.equal(len(r.eventsByHand()), 0)
}

func TestMistypedSeverityIsReportedUntilItIsMended(t *testing.T) {
	r := newRecord(t)
	f := r.add(sampleFinding())
	r.replace(f.Path, "MEDIUM", "HIHG")
	f = r.confirm(f.ID)
	r.equal(f.Severity, remit.Medium)
	r.contains(f.Problem, `"HIHG"`)
	f, err := r.EditFinding(f.ID, func(f *remit.Finding) error { f.Severity = remit.High; return nil })
	r.ok(err)
	r.equal([]any{f.Severity, f.Problem}, []any{remit.High, ""})
}

func TestMistypedSeverityInTheTwinGivesWayToTheMarkdown(t *testing.T) {
	r := newRecord(t)
	r.replace(twinPathOf(r.add(sampleFinding())), "MEDIUM", "HIHG")
	r.equal(r.findings()[0].Severity, remit.Medium)
	r.contains(r.findings()[0].Problem, `"HIHG"`)
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	r := newRecord(t)
	f := r.add(sampleFinding())
	dir, err := r.StateDir()
	r.ok(err)
	r.replace(filepath.Join(dir, "findings.index"), "MEDIUM", "LOW")
	r.equal(r.add(sampleFinding()), f)
	r.contains(r.read("findings-summary.md"), "[MEDIUM]")
	r.equal(len(r.eventsByHand()), 0)
}

func TestAnAddAfterAHandEditLogsItFirstAndLeavesNothingStaged(t *testing.T) {
	r := newRecord(t)
	edited := r.add(sampleFinding())
	r.replace(edited.Path, "MEDIUM", "HIGH")
	again, likely, err := r.AddAndCompare(sampleFinding(), remit.File{Name: "a.txt", Content: strings.NewReader("seen")})
	r.ok(err)
	edited.Severity = remit.High
	r.equal(likely, []remit.Finding{edited})
	r.equal(r.findings(), []remit.Finding{edited, again})
	r.equal([]int{len(r.eventsByHand()), len(again.Attachments)}, []int{1, 1})
	r.equal(len(got(os.ReadDir(r.FindingsPath))), 4)
	r.contains(r.read("findings-summary.md"), "[HIGH]", "[MEDIUM]")

	plain := r.add(remit.Finding{Title: "Weak TLS", Severity: remit.Low})
	r.replace(plain.Path, "Weak TLS", "Open SSH")
	if r.add(remit.Finding{Title: "Weak TLS", Severity: remit.Low}).ID == plain.ID {
		t.Error("an add was taken for a repeat of what a finding said before it was edited")
	}
}
