package remit

import (
	"runtime"
	"slices"
	"sync"
)

// union joins lists in order, without repeats and without empty values.
func union[T comparable](lists ...[]T) (all []T) {
	var empty T
	seen := map[T]bool{empty: true}
	for _, value := range slices.Concat(lists...) {
		if !seen[value] {
			seen[value], all = true, append(all, value)
		}
	}
	return all
}

// joinSets makes in a set the changes that lead from before to after.
func joinSets[T comparable](set, before, after []T) []T {
	return union(without(set, without(before, after)), without(after, before))
}

func without[T comparable](list, others []T) []T {
	gone := make(map[T]bool, len(others))
	for _, item := range others {
		gone[item] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return gone[item] })
}

// appendNew is union, but keeps an empty item for the check that refuses it.
func appendNew(list, items []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(list, items), func(item string) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

// inParallel calls do for every item, with a share of them for each processor.
func inParallel[T any](all []T, do func(T)) {
	var shares sync.WaitGroup
	for share := range slices.Chunk(all, 64+len(all)/runtime.GOMAXPROCS(0)) {
		shares.Go(func() {
			for _, item := range share {
				do(item)
			}
		})
	}
	shares.Wait()
}
