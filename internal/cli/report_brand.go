package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/remit/remit"
	"github.com/remit/remit/internal/report"
)

type brandField struct {
	name, usage string
	field       *string
}

func brandFields(b *report.Brand) []brandField {
	return []brandField{
		{"firm", "your firm's `NAME`, for the cover and footer", &b.Firm},
		{"author", "the author's `NAME`", &b.Author},
		{"client", "the client's `NAME`", &b.Client},
		{"logo", "a PNG, JPEG or GIF `FILE` for the cover", &b.Logo},
		{"template", "the look of html and pdf: a CSS `FILE` or an HTML page template (not a session template)", &b.Template},
		{"styles", "a Word `FILE` whose styles and paper size docx takes", &b.Styles},
	}
}

type brandFlags struct {
	set      *pflag.FlagSet
	given    report.Brand
	remember bool
}

func (b *brandFlags) register(cmd *cobra.Command) {
	b.set = cmd.Flags()
	for _, f := range brandFields(&b.given) {
		b.set.StringVar(f.field, f.name, "", f.usage)
	}
	b.set.BoolVar(&b.remember, "remember", false, "keep the names, logo, template and styles for later reports (the client, for this session only)")
}

// brand is what was remembered, with the flags that were given laid over it.
func (b *brandFlags) brand(s *remit.Session) (report.Brand, error) {
	home := s.Store().Home()
	brand, err := report.SavedBrand(home, s.ID)
	if err != nil {
		return brand, err
	}
	for _, f := range brandFields(&brand) {
		if b.set.Changed(f.name) {
			*f.field = b.set.Lookup(f.name).Value.String()
		}
	}
	if b.remember {
		err = brand.Remember(home, s.ID)
	}
	return brand, err
}
