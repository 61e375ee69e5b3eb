package client

import "github.com/causeway/causeway/internal/wire"

// Budgets, in bytes of JSON. A failure below minBudget is not put down to size,
// unless something says so.
const (
	maxBudget = wire.MaxPageBytes
	minBudget = 4 << 10
)

// A pace is how much one round trip may carry. It halves what failed, and grows
// with each success up to half of the smallest failure.
type pace struct {
	batch, page       int
	maxBatch, maxPage int
}

// start begins from the budget that earlier timeouts left, if any.
func (p *pace) start(budget int) {
	if budget == 0 {
		budget = maxBudget
	}
	if *p == (pace{}) {
		*p = pace{budget, budget, maxBudget, maxBudget}
	}
}

func (p *pace) grow() {
	p.batch, p.page = min(2*p.batch, p.maxBatch), min(2*p.page, p.maxPage)
}

func (p *pace) shrinkBatch(failed int) {
	p.maxBatch = max(1, failed/2)
	p.batch = p.maxBatch
}

func (p *pace) shrinkPage() {
	p.maxPage = max(minBudget, p.page/2)
	p.page = p.maxPage
}
