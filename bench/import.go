package main

import (
	"bufio"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const scanBytes = 100e6

// A scanFormat writes a scan as a head, items with a separator between them, and a tail.
type scanFormat struct {
	name, head, separator, tail string
	item                        func(rule int, host, path, request, reply string) string
}

func scanFormats() []scanFormat {
	encoded := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	return []scanFormat{
		{"nuclei", "", "\n", "\n", func(rule int, host, path, request, reply string) string {
			return fmt.Sprintf(`{"template-id":"rule-%d","info":{"name":"Weakness %[1]d","severity":"low","description":"A header is missing."},"type":"http","host":%q,"matched-at":%q,"request":%q,"response":%q}`,
				rule, host, host+path, request, reply)
		}},
		{"ZAP XML", `<?xml version="1.0"?><OWASPZAPReport><site><alerts>`, "\n", "</alerts></site></OWASPZAPReport>", func(rule int, host, path, request, reply string) string {
			return fmt.Sprintf(`<alertitem><pluginid>%d</pluginid><name>Weakness %[1]d</name><riskcode>1</riskcode><desc>A header is missing.</desc><instances><instance><uri>%s</uri><method>GET</method><requestheader>%s</requestheader><responsebody>%s</responsebody></instance></instances></alertitem>`,
				rule, host+path, request, html.EscapeString(reply))
		}},
		{"ZAP JSON", `{"site":[{"alerts":[`, ",\n", "]}]}", func(rule int, host, path, request, reply string) string {
			return fmt.Sprintf(`{"pluginid":"%d","name":"Weakness %[1]d","riskcode":"1","desc":"A header is missing.","instances":[{"uri":%q,"method":"GET","request-header":%q,"response-body":%q}]}`,
				rule, host+path, request, reply)
		}},
		{"Burp", `<?xml version="1.1"?><issues>`, "\n", "</issues>", func(rule int, host, path, request, reply string) string {
			return fmt.Sprintf(`<issue><type>%d</type><name>Weakness %[1]d</name><host>%s</host><path><![CDATA[%s]]></path><severity>Low</severity><issueDetail><![CDATA[A <b>header</b> is missing.]]></issueDetail><requestresponse><request base64="true"><![CDATA[%s]]></request><response base64="true"><![CDATA[%s]]></response></requestresponse></issue>`,
				rule, host, path, encoded(request), encoded(reply))
		}},
		{"SARIF", `{"version":"2.1.0","runs":[{"tool":{"driver":{"name":"scanner"}},"results":[`, ",\n", "]}]}", func(rule int, host, path, request, reply string) string {
			return fmt.Sprintf(`{"ruleId":"rule-%d","level":"note","message":{"text":"A header is missing."},"locations":[{"physicalLocation":{"artifactLocation":{"uri":%q}}}],"webRequest":{"body":{"text":%q}},"webResponse":{"body":{"text":%q}}}`,
				rule, host+path, request, reply)
		}},
	}
}

// write makes a scan of 50 weaknesses on each host, with each result at a path of its own.
func (f scanFormat) write(path string, replyLines, hosts int) (results int, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriter(file)
	reply := "HTTP/1.1 200 OK\r\n\r\n" + strings.Repeat(`<li class="row"><a href="/orders">An order of yours</a></li>`+"\n", replyLines)
	for size, before := 0, f.head; size < scanBytes; results, before = results+1, f.separator {
		page := fmt.Sprintf("/page-%d", results)
		n, _ := out.WriteString(before + f.item(results%50, fmt.Sprintf("https://app%d.test", results/50%hosts), page, "GET "+page+" HTTP/1.1\r\n\r\n", reply))
		if size += n; n == 0 {
			break // Flush tells why
		}
	}
	_, _ = out.WriteString(f.tail)
	return results, errors.Join(out.Flush(), file.Close())
}

func (b *bench) imports(ctx context.Context) error {
	scan, home := filepath.Join(b.dir, "scan"), filepath.Join(b.dir, "import")
	fresh := func(measure func(*exec.Cmd) (float64, error)) (float64, error) {
		if err := os.RemoveAll(home); err != nil {
			return 0, err
		}
		if _, err := output(b.remit(ctx, home, "new", "https://app0.test")); err != nil {
			return 0, err
		}
		return measure(b.remit(ctx, home, "import", scan))
	}
	var rows [][]string
	for _, format := range scanFormats() {
		for _, shape := range []struct{ replyLines, hosts int }{{100, 10}, {5, 10}, {100, 290}} {
			results, err := format.write(scan, shape.replyLines, shape.hosts)
			if err != nil {
				return err
			}
			progress("importing %d results of %s", results, format.name)
			var times, peaks []float64
			for range b.rounds {
				ms, errTime := fresh(wallTime)
				mib, errMemory := fresh(peakMemory)
				if err := errors.Join(errTime, errMemory); err != nil {
					return err
				}
				times, peaks = append(times, ms/1000), append(peaks, mib)
			}
			rows = append(rows, []string{format.name, strconv.Itoa(results), strconv.Itoa(min(results, 50*shape.hosts)), figure(median(times)), figure(median(peaks))})
		}
	}
	printTable([]string{"Import of 100 MB", "Results", "Findings", "s", "MiB"}, rows)
	return nil
}
