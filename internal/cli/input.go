package cli

import (
	"io"
	"os"
	"strings"

	"github.com/remit/remit/internal/bounded"
	"github.com/remit/remit/internal/text"
)

// openInput opens a file that the user named, or standard input for "-".
func (a *app) openInput(name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(a.streams.In), nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, usagef("%w", err)
	}
	return file, nil
}

func inputName(name string) string {
	if name == "-" {
		return "standard input"
	}
	return name
}

// readInput reads what openInput opens, as it was saved.
func (a *app) readInput(name string) ([]byte, error) {
	return parseInput(a, name, func(data []byte) ([]byte, error) { return data, nil })
}

// readText is readInput for text that goes to no parser with a decoder of its own.
func (a *app) readText(name string) (string, error) {
	data, err := parseInput(a, name, text.Decode)
	return string(data), err
}

// parseInput is parseFrom for what openInput opens.
func parseInput[T any](a *app, name string, parse func([]byte) (T, error)) (parsed T, err error) {
	in, err := a.openInput(name)
	if err != nil {
		return parsed, err
	}
	defer in.Close()
	return parseFrom(inputName(name), in, parse)
}

// parseFrom reads a file with a parser, and blames the file for what that finds.
func parseFrom[T any](name string, in io.Reader, parse func([]byte) (T, error)) (parsed T, err error) {
	data, err := bounded.Read(name, in)
	if err != nil {
		return parsed, usagef("%w", err)
	}
	if parsed, err = parse(data); err != nil {
		return parsed, usagef("%s: %w", name, err)
	}
	return parsed, nil
}

// textOrInput gives an argument as it is, or for "-" standard input without its last line end.
func (a *app) textOrInput(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	content, err := a.readText(arg)
	return strings.TrimRight(content, "\r\n"), err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// filledLines gives the lines that are not blank, trimmed, whatever ends them.
func filledLines(content string) (lines []string) {
	for line := range strings.FieldsFuncSeq(content, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
