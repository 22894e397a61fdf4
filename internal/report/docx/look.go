package docx

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"regexp"
	"strings"
)

//go:embed styles.xml
var ownStyles string

const maxPart = 64 << 20

// A Look is what a Word file has apart from its content: styles, theme, numbering and paper.
type Look struct {
	styles, theme, numbering, paper string
	ids                             map[string]string // by name, since Word translates the IDs
	width                           int               // of the text
}

type styleSheet struct {
	XMLName xml.Name `xml:"http://schemas.openxmlformats.org/wordprocessingml/2006/main styles"`
	Styles  []struct {
		ID   string `xml:"styleId,attr"`
		Type string `xml:"type,attr"`
		Name struct {
			Value string `xml:"val,attr"`
		} `xml:"name"`
		Content string `xml:",innerxml"`
	} `xml:"style"`
}

type section struct {
	Size struct {
		Width  int `xml:"w,attr"`
		Height int `xml:"h,attr"`
	} `xml:"body>sectPr>pgSz"`
	Margin struct {
		Top    int `xml:"top,attr"`
		Right  int `xml:"right,attr"`
		Bottom int `xml:"bottom,attr"`
		Left   int `xml:"left,attr"`
	} `xml:"body>sectPr>pgMar"`
}

// DefaultLook is remit's own, on A4.
func DefaultLook() *Look {
	l := &Look{styles: ownStyles}
	l.setPaper(section{})
	_ = l.completeStyles() // its input is embedded
	return l
}

// ReadLook takes the look of a firm's Word file, and none of its content.
func ReadLook(path string) (*Look, error) {
	z, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("it is not a Word file: save it as .docx or .dotx, without a password")
	} else if err != nil {
		return nil, err
	}
	defer z.Close()
	var l Look
	var body string
	for name, content := range map[string]*string{"styles": &l.styles, "theme/theme1": &l.theme, "numbering": &l.numbering, "document": &body} {
		if *content, err = readPart(z, "word/"+name+".xml"); err != nil {
			return nil, err
		}
	}
	if err := l.completeStyles(); err != nil {
		return nil, fmt.Errorf("it has no styles that can be read (%w): save it again as .docx from Word or LibreOffice", err)
	}
	var paper section
	if xml.Unmarshal([]byte(body), &paper) != nil {
		paper = section{}
	}
	l.setPaper(paper)
	// Picture bullets lead to images that stay behind.
	l.numbering = regexp.MustCompile(`(?s)<w:numPicBullet .*?</w:numPicBullet>|<w:lvlPicBulletId [^>]*>`).ReplaceAllString(l.numbering, "")
	return &l, nil
}

// readPart gives nothing for a part that is absent.
func readPart(z fs.FS, name string) (string, error) {
	f, err := z.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, maxPart+1))
	if len(content) > maxPart {
		return "", fmt.Errorf("its %s is over %d MiB: save a copy without the text", name, maxPart>>20)
	}
	return string(content), err
}

func (l *Look) setPaper(s section) {
	size, margin := &s.Size, &s.Margin
	if size.Width-margin.Left-margin.Right <= 0 {
		size.Width, size.Height = 11906, 16838
		margin.Top, margin.Right, margin.Bottom, margin.Left = 1134, 1134, 1247, 1134
	}
	l.width = size.Width - margin.Left - margin.Right
	l.paper = fmt.Sprintf(`<w:pgSz w:w="%d" w:h="%d"/><w:pgMar w:top="%d" w:right="%d" w:bottom="%d" w:left="%d" w:header="567" w:footer="567" w:gutter="0"/>`,
		size.Width, size.Height, margin.Top, margin.Right, margin.Bottom, margin.Left)
}

// completeStyles adds those of remit's styles that the look lacks.
func (l *Look) completeStyles() error {
	var theirs, ours styleSheet
	decoder := xml.NewDecoder(strings.NewReader(l.styles))
	if err := cmp.Or(decoder.Decode(&theirs), xml.Unmarshal([]byte(ownStyles), &ours)); err != nil {
		return err
	}
	end := int(decoder.InputOffset()) - len("</w:styles>")
	if end < 0 || !strings.HasPrefix(l.styles[end:], "</w:styles>") {
		return errors.New("their XML is unusual")
	}
	l.ids = map[string]string{}
	taken := map[string]bool{}
	for _, s := range theirs.Styles {
		l.ids[strings.ToLower(s.Name.Value)], taken[s.ID] = html.EscapeString(s.ID), true
	}
	var added strings.Builder
	for _, s := range ours.Styles {
		if l.id(s.Name.Value) != "" {
			continue
		}
		for taken[s.ID] {
			s.ID += "1"
		}
		l.ids[strings.ToLower(s.Name.Value)] = s.ID
		content := strings.ReplaceAll(s.Content, `<w:basedOn w:val="Normal"/>`, `<w:basedOn w:val="`+l.id("Normal")+`"/>`)
		fmt.Fprintf(&added, `<w:style w:type="%s" w:styleId="%s">%s</w:style>`, s.Type, s.ID, content)
	}
	l.styles = strings.TrimPrefix(l.styles[:end], "\ufeff") + added.String() + l.styles[end:]
	return nil
}

func (l *Look) id(style string) string { return l.ids[strings.ToLower(style)] }
