package server

import (
	"context"
	"errors"

	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/internal/store"
	"github.com/causeway/causeway/internal/wire"
)

// An outcome is what a commit did with one space's batch.
type outcome struct {
	rewind    bool
	verdicts  []wire.Verdict // one for each of the batch
	head      wire.Mark      // of a log in which the verdicts are true
	grew      bool
	conflicts []store.Conflict
}

// commit stores the device's batches and notes its visit, all or nothing.
func (r *round) commit(ctx context.Context) error {
	s := r.server
	var visit store.Visit
	err := s.store.Write(ctx, func(tx store.Tx) error {
		if _, err := authenticate(tx, r.tokenHash); err != nil {
			return err
		}
		visit = store.Visit{Synced: s.now().UnixMilli(), Pending: r.request.Pending, ClockError: r.clockError}
		if err := r.commitBatches(tx, &visit); err != nil {
			return err
		}
		return tx.RecordVisit(r.device, visit)
	})
	if errors.Is(err, sqldb.ErrDisk) && len(r.batches) == 0 {
		// A full disk is no reason to keep a device from reading.
		s.log.Error("cannot note a sync", "device", r.device, "error", err)
		return nil
	}
	if err != nil {
		return err
	}

	for _, space := range r.spaces {
		o := r.outcomes[space]
		if o.grew {
			s.waiters.wake(space)
		}
		s.announce(o.conflicts)
		r.warn(space, o.verdicts)
	}
	if visit.WildStamp != 0 {
		s.log.Warn("wild stamp: the edit is kept, but no clock follows it", "device", r.device)
	}
	return nil
}

func (r *round) warn(space string, verdicts []wire.Verdict) {
	counts := map[wire.Status]int{}
	for _, v := range verdicts {
		counts[v.Status]++
	}
	if counts[wire.Refused]+counts[wire.Review] > 0 {
		r.server.log.Warn("edits not stored", "device", r.device, "space", space,
			"refused", counts[wire.Refused], "for_review", counts[wire.Review])
	}
}

func (r *round) commitBatches(tx store.Tx, visit *store.Visit) error {
	r.outcomes = map[string]outcome{}
	for _, space := range r.spaces {
		if len(r.batches[space]) == 0 {
			continue
		}
		o, err := r.commitBatch(tx, space)
		if err != nil {
			return err
		}
		r.outcomes[space] = o
		visit.Pending = max(0, visit.Pending-len(o.verdicts))
		for _, v := range o.verdicts {
			if v.Wild {
				visit.WildStamp = visit.Synced
			}
		}
	}
	return nil
}

func (r *round) commitBatch(tx store.Tx, name string) (o outcome, err error) {
	space, _, err := tx.Space(name)
	if err != nil {
		return o, err
	}
	if has, err := tx.Has(space, r.request.Spaces[name].Cursor.Head); !has {
		return outcome{rewind: true}, err
	}
	access, err := tx.Access(r.device, name)
	if err != nil {
		return o, err
	}
	log := r.server.appendTo(tx, space)
	take := log.add
	if access != wire.Write {
		take = log.keepForReview
	}
	o.verdicts = make([]wire.Verdict, len(r.batches[name]))
	for i, c := range r.batches[name] {
		if o.verdicts[i], err = take(c, r.device); err != nil {
			return o, err
		}
	}
	o.conflicts, err = log.finish()
	o.head, o.grew = log.space.Head, log.space.Head != space.Head
	return o, err
}
