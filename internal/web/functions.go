package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/remit/remit/internal/prose"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"lower":    func(word any) string { return strings.ToLower(fmt.Sprint(word)) },
		"join":     strings.Join,
		"path":     url.PathEscape,
		"number":   number,
		"when":     timeAs("2006-01-02 15:04"),
		"clock":    timeAs(time.TimeOnly),
		"moment":   timeAs("2006-01-02 15:04:05.000 MST"),
		"markdown": func(s string) template.HTML { return template.HTML(prose.HTML(s)) },
	}
}

func timeAs(layout string) func(time.Time) string {
	return func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return t.Local().Format(layout)
	}
}

func number(n int) string { return humanize.Comma(int64(n)) }
