package docx

import (
	"encoding/xml"
	"html"
	"slices"
	"testing"
)

func FuzzAFirmsStylesAreCompleted(f *testing.F) {
	const start = `<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">`
	f.Add(start + `<w:style w:styleId="Title"><w:name w:val="Normal"/></w:style></w:styles>`)
	f.Add(start + `</w:styles><!-- </w:styles> -->`)
	own := DefaultLook()
	f.Fuzz(func(t *testing.T, styles string) {
		l := Look{styles: styles}
		if l.completeStyles() != nil {
			return
		}
		var sheet styleSheet
		if err := xml.Unmarshal([]byte(l.styles), &sheet); err != nil {
			t.Fatal(err)
		}
		var ids []string
		for _, s := range sheet.Styles {
			ids = append(ids, s.ID)
		}
		for name := range own.ids {
			if !slices.ContainsFunc(ids, func(id string) bool { return html.EscapeString(id) == l.id(name) }) {
				t.Fatalf("the style %q is missing", name)
			}
		}
	})
}
