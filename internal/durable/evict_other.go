//go:build !linux

package durable

// Evict is advice that only Linux takes.
func (*Appender) Evict(int64) {}
