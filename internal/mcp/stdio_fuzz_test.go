package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzEveryLineIsPassedOnOrAnsweredAndNoneHangsUp(f *testing.F) {
	const ping = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	f.Add(ping + " \r\n\n[" + ping + "]\n" + ping + ping + "\nnull\n{\"id\":\"a\"}\n" + ping)
	f.Add(`{"jsonrpc":"2.0","id":{},"method":"ping"}` + "\n{\"id\":true}\n{\"id\":\"\xff\"}")
	f.Fuzz(func(t *testing.T, sent string) {
		var replies bytes.Buffer
		conn, err := streams(strings.NewReader(sent), &replies).Connect(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		owed, cramped := 0, bufio.NewReaderSize(strings.NewReader(sent), 16)
		for line := range strings.Lines(sent) {
			if got, _ := readLine(cramped); string(got) != line {
				t.Fatalf("the line %q was read as %q", line, got)
			}
			if strings.TrimSpace(line) != "" {
				owed++
			}
		}
		for _, err = conn.Read(t.Context()); err == nil; _, err = conn.Read(t.Context()) {
			owed--
		}
		if !errors.Is(err, io.EOF) {
			t.Fatalf("the SDK hung up: %v", err)
		}
		for line := range bytes.Lines(replies.Bytes()) {
			var reply map[string]any
			decoder := json.NewDecoder(bytes.NewReader(line))
			decoder.UseNumber()
			if owed--; decoder.Decode(&reply) != nil || reply["error"] == nil || !utf8.Valid(line) {
				t.Fatalf("the answer is %q", line)
			}
			switch reply["id"].(type) {
			case nil, string, json.Number:
			default:
				t.Fatalf("JSON-RPC has no such ID as in %s", line)
			}
		}
		if owed != 0 {
			t.Fatalf("%d lines are unaccounted for", owed)
		}

		name := clientName(sent)
		odd := func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		if name == "" || utf8.RuneCountInString(name) > 40 || strings.ContainsFunc(name, odd) {
			t.Fatalf("a client of that name would act as %q", name)
		}
	})
}
