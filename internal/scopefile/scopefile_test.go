package scopefile

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/remit/remit/scope"
)

const (
	hackerOne = `identifier,asset_type,instruction,eligible_for_submission
*.a.test,WILDCARD,Go slowly,true
api-*.b.test,WILDCARD,,true
pay.a.test,URL,,false
blog.a.test,OTHER,,false
https://git.test/a,SOURCE_CODE,,true
*.com,WILDCARD,,true
old.a.test,URL.,,false
`
	burp = `{"target":{"scope":{"include":[{"prefix":"https://a.test/","include_subdomains":true},
{"host":"10.1.1-2.1-9","protocol":"any"},{"host":".*"},{"enabled":false,"prefix":"b.test"}],
"exclude":[{"prefix":"https://a.test/log"},{"host":"pay"}]}}}`
	zap = `<configuration><context><inscope>true</inscope><incregexes>https://a.test.*</incregexes>
<incregexes>\Qhttp://b.test:81/app/\E.*</incregexes><incregexes>https?://.*\.c\.test/.*</incregexes><incregexes>.*d.test.*</incregexes>
<excregexes>.*logout.*</excregexes><excregexes>https://pay\.c\.test.*</excregexes></context></configuration>`
	list = "Hosts for Q1\na.test b.test:22 # two\n10.0.1,3.5\n!10.0.3.5\nask before c.test\n2024\n"
)

func allows(t *testing.T, content, input string) bool {
	t.Helper()
	f, err := Parse([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	s, err := scope.New(scope.Options{Allow: f.Allow, Exclude: f.Exclude})
	if err != nil {
		t.Fatal(err)
	}
	target, err := scope.ParseTarget(input)
	if err != nil {
		t.Fatal(err)
	}
	return s.Decide(target).Allowed
}

func TestFormats(t *testing.T) {
	for _, c := range []struct{ content, in, out string }{
		{hackerOne, "x.a.test api-1.b.test", "pay.a.test old.a.test blog.a.test git.test x.com b.test"},
		{burp, "https://a.test https://x.a.test 10.1.2.9:22", "https://a.test/logout pay.a.test:443 b.test 10.1.2.10"},
		{zap, "https://a.test/x http://b.test:81/app/x http://x.c.test", "a.test.evil.test a.test:22 http://b.test:81/ https://a.test/LogOut pay.c.test:443 d.test"},
		{"Our context\n" + zap, "https://a.test/x", "https://a.test/LogOut"},
		{list, "a.test b.test:22 10.0.1.5", "b.test:23 10.0.2.5 10.0.3.5 c.test hosts 2024"},
	} {
		for input := range strings.FieldsSeq(c.in + " " + c.out) {
			if want := slices.Contains(strings.Fields(c.in), input); allows(t, c.content, input) != want {
				t.Errorf("%.12s: %s: want allowed %v", c.content, input, want)
			}
		}
	}
}

func TestSpreadsheetFormsGiveTheSameRules(t *testing.T) {
	rules := func(content string) string {
		f, err := Parse([]byte(content))
		if err != nil {
			t.Fatal(err)
		}
		return strings.ToLower(strings.Join(f.Allow, " ") + " ! " + strings.Join(f.Exclude, " ") + " " + f.Rows[0].Instruction)
	}
	for _, form := range []string{
		strings.ReplaceAll(hackerOne, ",", ";"), strings.ReplaceAll(hackerOne, ",", "\t"), strings.ReplaceAll(hackerOne, "\n", "\r"),
		strings.ToUpper(hackerOne), "\ufeffScope,,\n\n" + hackerOne + ",,,\n", "\xff\xfe" + strings.Join(strings.Split(hackerOne, ""), "\x00") + "\x00",
	} {
		if got := rules(form); got != rules(hackerOne) {
			t.Errorf("%.20q gave %s", form, got)
		}
	}
}

func TestErrors(t *testing.T) {
	for content, want := range map[string]string{
		hackerOne + "all our blogs,URL,,false": "line 9: cannot understand the exclusion",
		hackerOne + "x.test,URL,,maybe":        "write true or false",
		"a.test\nOut of scope:\nb.test":        "put ! before",
		"<excregexes>(?!x)</excregexes>":       "exclusion",
		"// from Burp\n" + burp:                "line 1 is not valid Burp JSON",
		"```json\n" + burp + "\n```":           "no comment, trailing comma or text around it",
		"{\n// off\n" + burp[1:]:               "line 2 is not valid Burp JSON",
		"{}":                                   "no target.scope",
		"":                                     "no scope rule",
		strings.Repeat("a", maxSize+1):         "at most 8 MiB",
	} {
		if _, err := Parse([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSamples(t *testing.T) {
	dir := os.Getenv("REMIT_SAMPLES")
	if dir == "" {
		t.Skip("REMIT_SAMPLES is not set")
	}
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, "scope", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	for _, line := range slices.Collect(strings.Lines(read("expected.tsv")))[1:] {
		if row := strings.Fields(line); strconv.FormatBool(allows(t, read(row[0]), row[1])) != row[2] {
			t.Errorf("want %s", line)
		}
	}
}

func FuzzParsedRulesMakeAScope(f *testing.F) {
	for _, content := range []string{hackerOne, burp, zap, list} {
		f.Add([]byte(content))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := Parse(data); err == nil {
			if _, err := scope.New(scope.Options{Allow: file.Allow, Exclude: file.Exclude}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
