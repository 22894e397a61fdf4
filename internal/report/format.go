package report

import (
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/remit/remit/internal/report/har"
)

// A Format renders a report.
type Format struct {
	Name       string
	Write      func(io.Writer, *Report) error
	extensions []string
}

var formats = []Format{
	{"md", writeMarkdown, []string{".md", ".markdown", ".txt"}},
	{"html", writeHTML, []string{".html", ".htm"}},
	{"pdf", writePDF, []string{".pdf"}},
	{"docx", writeDOCX, []string{".docx"}},
	{"json", writeJSON, []string{".json"}},
	{"sarif", writeSARIF, []string{".sarif"}},
	{"defectdojo", writeDefectDojo, nil},
	{"csv", writeCSV, []string{".csv"}},
	{"har", writeHAR, []string{".har"}},
}

// FormatNames lists the formats.
func FormatNames() (names []string) {
	for _, f := range formats {
		names = append(names, f.Name)
	}
	return names
}

// ChooseFormat goes by the format's name, or else by the file's extension. With neither it is Markdown.
func ChooseFormat(name, file string) (Format, error) {
	extension, problem := "."+name, fmt.Sprintf("format %q is unknown", name)
	if name == "" {
		extension = filepath.Ext(strings.Replace(file, ".sarif.json", ".sarif", 1))
		problem = fmt.Sprintf("%s has the extension of no known format", file)
	}
	for _, f := range formats {
		if extension == "" || strings.EqualFold(f.Name, name) || slices.Contains(f.extensions, strings.ToLower(extension)) {
			return f, nil
		}
	}
	return Format{}, fmt.Errorf("%s: the formats are %s", problem, strings.Join(FormatNames(), ", "))
}

// Extension ends the name of a file in this format.
func (f Format) Extension() string {
	if len(f.extensions) == 0 {
		return "." + f.Name + ".json"
	}
	return f.extensions[0]
}

// IsJSON reports whether the format is a kind of JSON.
func (f Format) IsJSON() bool {
	return slices.Contains([]string{"json", "sarif", "defectdojo", "har"}, f.Name)
}

// IsBinary reports whether the format would garble a terminal.
func (f Format) IsBinary() bool { return f.Name == "pdf" || f.Name == "docx" }

func writeJSON(w io.Writer, r *Report) error { return encodeJSON(w, r) }

func encodeJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

func writeHAR(w io.Writer, r *Report) error {
	return har.Write(r.options.Context, w, r.reader, r.options.Version, func(done, total int) { r.options.Progress("Writing the traffic", done, total) })
}
