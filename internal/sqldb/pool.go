package sqldb

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// A read that lasts for slowAfter, such as an export to a slow client, gives
	// up its turn to the next, unless maxSlow others have done so.
	slowAfter = time.Second
	maxSlow   = 8
)

// A pool runs transactions on connections that keep their prepared statements.
// With database/sql's own transactions, preparing them again and again was a
// quarter of the cost of a small sync.
type pool struct {
	open    func() (session, error)
	begin   string // the statement
	writing bool
	turns   chan struct{} // holds one for each transaction under way
	slow    chan struct{} // or else this does; nil if none may give up its turn
	keep    int           // how many idle connections stay open

	mu     sync.Mutex
	idle   []session
	closed bool
}

func newWriters(size int, open func() (session, error), begin string) *pool {
	return &pool{open: open, begin: begin, writing: true, turns: make(chan struct{}, size), keep: size}
}

func newReaders(size int, open func() (session, error), begin string) *pool {
	return &pool{open: open, begin: begin, turns: make(chan struct{}, size), slow: make(chan struct{}, maxSlow), keep: size}
}

func (p *pool) run(ctx context.Context, fn func(*Tx) error) error {
	return p.with(ctx, func(s session) error {
		if err := s.begin(ctx, p.begin); err != nil {
			return err
		}
		tx := &Tx{session: s, writing: p.writing}
		defer func() { tx.session = ended{} }()
		if err := fn(tx); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return s.commit()
	})
}

// with lends fn a connection. Unless fn fails, it must leave no transaction open.
func (p *pool) with(ctx context.Context, fn func(session) error) (err error) {
	select {
	case p.turns <- struct{}{}:
		defer p.holdTurn()()
	case <-ctx.Done():
		return ctx.Err()
	}
	s, err := p.take()
	if err != nil {
		return err
	}
	done := false // even after a panic
	defer func() { p.give(s, done || s.abandon(err)) }()
	err = fn(s)
	done = err == nil
	return err
}

func (p *pool) holdTurn() (release func()) {
	if p.slow == nil {
		return func() { <-p.turns }
	}
	ended := make(chan struct{})
	timer := time.AfterFunc(slowAfter, func() {
		select {
		case p.slow <- struct{}{}:
			<-p.turns
			<-ended
			<-p.slow
		case <-ended:
			<-p.turns
		}
	})
	return func() {
		if close(ended); timer.Stop() {
			<-p.turns
		}
	}
}

func (p *pool) take() (session, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("the database is closed")
	}
	if last := len(p.idle) - 1; last >= 0 {
		s := p.idle[last]
		p.idle = p.idle[:last]
		return s, nil
	}
	return p.open()
}

// give takes back a connection, and keeps it if it is known to be sound.
func (p *pool) give(s session, sound bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if sound && !p.closed && len(p.idle) < p.keep {
		p.idle = append(p.idle, s)
	} else {
		_ = s.hangUp() // the transaction has its own result to give
	}
}

func (p *pool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.idle {
		err = errors.Join(err, s.hangUp())
	}
	p.idle, p.closed = nil, true
	return err
}
