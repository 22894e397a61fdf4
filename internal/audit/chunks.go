package audit

import "sync"

const (
	chunkSize = 128 << 10
	maxChunks = 48
)

// chunkMemory is not on the heap, where the collector would let as much garbage gather
// beside it. It takes memory only as far as it has been used.
var chunkMemory [maxChunks][chunkSize]byte

var spareChunks struct {
	sync.Mutex
	returned [][]byte
	used     int
}

// takeChunk gives an empty chunk, or nil if all are taken.
func takeChunk() (chunk []byte) {
	s := &spareChunks
	s.Lock()
	defer s.Unlock()
	if last := len(s.returned) - 1; last >= 0 {
		chunk, s.returned = s.returned[last], s.returned[:last]
	} else if s.used < maxChunks {
		chunk = chunkMemory[s.used][:]
		s.used++
	}
	return chunk[:0]
}

func returnChunks(chunks [][]byte) {
	spareChunks.Lock()
	defer spareChunks.Unlock()
	spareChunks.returned = append(spareChunks.returned, chunks...)
}
