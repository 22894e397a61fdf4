package priority

import (
	"maps"
	"strings"
	"testing"
)

func FuzzFeedsGiveChancesWhateverTheLineEnds(f *testing.F) {
	f.Add("#model\ncve;epss\ncve-2099-1;0,5\n\n")
	f.Add("cveID,name\nCVE-2099-1,\"a, b\"\n")
	f.Add(`{"vulnerabilities":[{"cveID":"cve-2099-1"}]}`)
	f.Fuzz(func(t *testing.T, file string) {
		kev, errKEV := ParseKEV([]byte(file))
		epss, errEPSS := ParseEPSS([]byte(file))
		if (errKEV == nil) != (len(kev) > 0) || (errEPSS == nil) != (len(epss) > 0) {
			t.Fatalf("got %v, %v and %v, %v", kev, errKEV, epss, errEPSS)
		}
		for cve, chance := range epss {
			if inRange := chance >= 0 && chance <= 1; !inRange || !strings.HasPrefix(cve, "CVE-") {
				t.Fatalf("%q has the chance %v", cve, chance)
			}
		}
		if strings.ContainsFunc(file, func(r rune) bool { return r == '\r' || r == '\x1f' || r > '~' }) {
			return
		}
		fromWindows := []byte("\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"))
		kevAgain, _ := ParseKEV(fromWindows)
		if epssAgain, _ := ParseEPSS(fromWindows); !maps.Equal(kev, kevAgain) || !maps.Equal(epss, epssAgain) {
			t.Fatalf("%v and %v became %v and %v", kev, epss, kevAgain, epssAgain)
		}
	})
}
