package client

import "github.com/causeway/causeway/internal/wire"

// Sizes of a batch or a page, in bytes of JSON. A failure below lightBytes is
// not put down to size, unless something says so.
const (
	fullBytes  = wire.MaxPageBytes
	lightBytes = 4 << 10
)

// regrowAfter is how many successes in a row double the sizes again.
const regrowAfter = 8

// A pace is how much one round trip may carry. It has one rule: halve what
// failed, but first send a probe with no edits, so that an outage does not cost
// a whole ladder of uploads.
type pace struct {
	batch, page int
	streak      int  // successes since the last change of size
	probing     bool // the next request is the probe
	loneFailed  bool // the oldest edit has failed once on its own
}

func newPace() pace { return pace{batch: fullBytes, page: fullBytes} }

func (p *pace) succeeded(edits int) {
	p.probing, p.loneFailed = false, p.loneFailed && edits == 0
	if p.streak++; p.streak == regrowAfter {
		p.batch, p.page, p.streak = min(2*p.batch, fullBytes), min(2*p.page, fullBytes), 0
	}
}

// failed reports whether to try again after a request that had so many edits
// and bytes, and whether its one edit cannot get through.
func (p *pace) failed(why cause, edits, bytes int) (retry, hopeless bool) {
	p.streak = 0
	switch {
	case why == cutShort && p.page > lightBytes:
		p.page, p.probing = p.page/2, edits > 0
		return true, false
	case edits == 0 || why != tooLarge && bytes <= lightBytes:
		return false, false
	case edits > 1:
		p.batch = bytes / 2
	default:
		hopeless = p.loneFailed || why == tooLarge
		p.loneFailed = !hopeless
	}
	p.probing = why != tooLarge
	return true, hopeless
}
