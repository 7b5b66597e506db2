// Package chans has the two operations on a channel that never wait.
package chans

// Ring wakes whoever listens to a channel with room for one. Rings that come before it listens again count as one.
func Ring(bell chan<- struct{}) {
	select {
	case bell <- struct{}{}:
	default:
	}
}

// Closed suits a channel on which nothing is ever sent.
func Closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
