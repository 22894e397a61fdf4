//go:build !linux

package durable

func createUnnamed(string) (file *Appender, link func() error) { return nil, nil }
