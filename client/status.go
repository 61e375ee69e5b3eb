package client

import (
	"context"
	"time"
)

// wildStampMemory is how long [Status.WildStamp] stays set.
const wildStampMemory = 7 * 24 * time.Hour

// Counts is what is outstanding, on a device or in one of its spaces.
type Counts struct {
	// Edits in the outbox, by [State].
	Pending  int `json:"pending"`
	Review   int `json:"review"`
	Rejected int `json:"rejected"`
	Refused  int `json:"refused"`

	Conflicts int `json:"conflicts"` // records in conflict

	// Complete is false before a first sync, or after one that stopped short:
	// the server then has records that the device lacks.
	Complete bool `json:"complete"`
}

// A Status is where a device stands. [Device.Outbox] has each edit.
type Status struct {
	Name string `json:"name"`
	URL  string `json:"url"` // of the server
	Counts

	LastSync time.Time `json:"last_sync,omitzero"` // when it last had everything, by its own clock
	Problem  string    `json:"problem,omitzero"`   // why the latest sync failed

	// ClockError is how many seconds the device's clock was ahead of the
	// server's at the latest sync; 0 if within five minutes. It changes no outcome.
	ClockError int64 `json:"clock_error"`

	// WildStamp says that within the last week the server did not believe one of
	// the device's stamps. The edit was kept, and the Lamport clock set right.
	WildStamp bool `json:"wild_stamp,omitzero"`

	Spaces []SpaceStatus `json:"spaces"`
}

// A SpaceStatus is where a device stands in one space. A space that it has lost
// is listed while the outbox has edits for it.
type SpaceStatus struct {
	Space  string `json:"space"`
	Access Access `json:"access"`
	Counts
}

// Status returns the status as of one moment, without using the network.
func (d *Device) Status(ctx context.Context) (status Status, err error) {
	err = d.view(ctx, func(tx *Tx) error {
		me := tx.self
		if me.name == "" {
			return ErrNotJoined
		}
		status = Status{
			Name: me.name, URL: me.url, Problem: me.problem, ClockError: me.clockError,
			WildStamp: me.wildStamp != 0 && d.options.Now().Sub(time.UnixMilli(me.wildStamp)) < wildStampMemory,
			Counts:    Counts{Complete: true}, Spaces: []SpaceStatus{},
		}
		// JSON has no form for a year that a broken clock can give.
		if synced := time.UnixMilli(me.synced).UTC(); me.synced != 0 && synced.Year() >= 0 && synced.Year() <= 9999 {
			status.LastSync = synced
		}
		return tx.countSpaces(&status)
	})
	return status, err
}

func (tx *Tx) countSpaces(status *Status) error {
	spaces, err := tx.allSpaces()
	if err != nil {
		return err
	}
	counts := map[string]*Counts{}
	for _, s := range spaces {
		counts[s.name] = &Counts{}
	}
	for row := range tx.sql.Rows(`SELECT space, state, count(*) FROM outbox GROUP BY space, state
		UNION ALL SELECT space, '', count(*) FROM records JOIN spaces USING (space) WHERE conflict AND access != 'none' GROUP BY space`) {
		var space string
		var state State
		var n int
		if err := row.Scan(&space, &state, &n); err != nil {
			return err
		}
		counts[space].add(state, n)
		status.add(state, n)
	}
	for _, s := range spaces {
		if c := *counts[s.name]; s.access != None || c != (Counts{}) {
			c.Complete = s.complete || s.access == None
			status.Complete = status.Complete && c.Complete
			status.Spaces = append(status.Spaces, SpaceStatus{s.name, s.access, c})
		}
	}
	return nil
}

// add counts n edits in a state or, with no state, n conflicts.
func (c *Counts) add(state State, n int) {
	switch state {
	case Pending:
		c.Pending += n
	case Review:
		c.Review += n
	case Rejected:
		c.Rejected += n
	case Refused:
		c.Refused += n
	default:
		c.Conflicts += n
	}
}
