package report

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"mime"
	"path"
	"strings"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/report/document"
	"github.com/remit/remit/internal/report/docx"
)

func writeHTML(w io.Writer, r *Report) error {
	template, d, err := r.page()
	if err != nil {
		return err
	}
	return template.HTML(w, d, r)
}

func writePDF(w io.Writer, r *Report) error {
	template, d, err := r.page()
	if err != nil {
		return err
	}
	r.options.Progress("Printing the PDF", 0, 0)
	return template.PDF(r.options.Context, w, d, r)
}

// page is what HTML and PDF are made from.
func (r *Report) page() (document.Template, *document.Document, error) {
	template, badTemplate := r.Brand.template()
	d, err := r.illustrated()
	return template, d, cmp.Or(badTemplate, err)
}

func writeDOCX(w io.Writer, r *Report) error {
	look, badStyles := r.Brand.look()
	d, err := r.illustrated()
	if err := cmp.Or(badStyles, err); err != nil {
		return err
	}
	return docx.Write(w, d, look)
}

// illustrated is the document with its logo and screenshots. It warns of an image that it leaves out.
func (r *Report) illustrated() (d *document.Document, err error) {
	d = compose(r, func(a remit.Attachment) *document.Image {
		image, err := readScreenshot(r.source, a)
		if err != nil && strings.HasPrefix(mime.TypeByExtension(path.Ext(a.Path)), "image/") {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s is named in the report, but not shown: %v", a.Path, err))
		}
		return image
	})
	d.Logo, err = r.Brand.logo()
	return d, err
}

func readScreenshot(s *remit.Session, a remit.Attachment) (*document.Image, error) {
	file, err := s.OpenAttachment(a)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	image, err := document.ReadImage(file)
	if err == nil && a.SHA256 != "" && a.SHA256 != fmt.Sprintf("%x", sha256.Sum256(image.Data)) {
		return nil, errors.New("it has changed since it was attached")
	}
	return image, err
}
