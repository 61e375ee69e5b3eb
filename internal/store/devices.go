package store

import (
	"github.com/causeway/causeway/internal/sqldb"
	"github.com/causeway/causeway/internal/wire"
)

// A Device is a row of the devices table. Secrets are hashed, and times are
// Unix milliseconds.
type Device struct {
	Name        string
	Token       string
	Revoked     bool
	Relay       bool
	LinkExpires int64
	LinkUsed    bool
	Visit
}

// A Visit is what a device's latest sync showed about it.
type Visit struct {
	Synced     int64
	Pending    int
	ClockError int64 // seconds ahead
	WildStamp  int64 // when it last sent one
}

const selectDevices = `SELECT name, coalesce(token, ''), revoked, relay, link_expires, link_used,
	synced, pending, clock_error, wild_stamp FROM devices `

func (d *Device) columns() []any {
	return []any{&d.Name, &d.Token, &d.Revoked, &d.Relay, &d.LinkExpires, &d.LinkUsed, &d.Synced, &d.Pending, &d.ClockError, &d.WildStamp}
}

func (t Tx) device(where, value string) (d Device, found bool, err error) {
	found, err = t.sql.Row(selectDevices+where, value).Find(d.columns()...)
	return d, found, err
}

// DeviceNamed finds a device by its name.
func (t Tx) DeviceNamed(name string) (Device, bool, error) { return t.device(`WHERE name = $1`, name) }

// A Holder is what each request needs to know of the device that has a token.
type Holder struct {
	Name           string
	Revoked, Relay bool
}

// Holder finds a device by the hash of its token.
func (t Tx) Holder(hash string) (h Holder, found bool, err error) {
	found, err = t.sql.Row(`SELECT name, revoked, relay FROM devices WHERE token = $1`, hash).Find(&h.Name, &h.Revoked, &h.Relay)
	return h, found, err
}

// DeviceWithLink finds a device by the hash of its latest link's code.
func (t Tx) DeviceWithLink(hash string) (Device, bool, error) {
	return t.device(`WHERE link = $1`, hash)
}

// Devices returns all devices, by name.
func (t Tx) Devices() ([]Device, error) {
	return sqldb.Collect(t.sql.Rows(selectDevices+`ORDER BY name`), (*Device).columns)
}

// Invite gives a device, new or known, a link in place of any earlier one. A
// relay stays a relay.
func (t Tx) Invite(name, linkHash string, expires int64, relay bool) error {
	return t.sql.Exec(`INSERT INTO devices (name, link, link_expires, relay) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET link = $2, link_expires = $3, link_used = FALSE, relay = devices.relay OR $4`, name, linkHash, expires, relay)
}

// Admit uses up a device's link, and gives it a token in place of any earlier one.
func (t Tx) Admit(name, tokenHash string) error {
	return t.sql.Exec(`UPDATE devices SET token = $2, link_used = TRUE, revoked = FALSE WHERE name = $1`, name, tokenHash)
}

// Revoke voids a device's token and link. The token's hash stays, so that the
// device can be told why it is turned away.
func (t Tx) Revoke(name string) error {
	return t.sql.Exec(`UPDATE devices SET revoked = TRUE, link = NULL, link_expires = 0 WHERE name = $1`, name)
}

// RecordVisit notes a sync. A zero WildStamp keeps the earlier one.
func (t Tx) RecordVisit(name string, v Visit) error {
	return t.sql.Exec(`UPDATE devices SET synced = $2, pending = $3, clock_error = $4,
		wild_stamp = coalesce(nullif($5, 0), wild_stamp) WHERE name = $1`, name, v.Synced, v.Pending, v.ClockError, v.WildStamp)
}

// Grant sets a device's access to a space, which it creates if need be.
func (t Tx) Grant(device, space string, access wire.Access) error {
	if err := t.ensureSpace(space); err != nil {
		return err
	}
	return t.sql.Exec(`INSERT INTO grants (space, device, access) VALUES ($1, $2, $3)
		ON CONFLICT (space, device) DO UPDATE SET access = $3`, space, device, access)
}

// Ungrant takes a space from a device, and reports whether it had it.
func (t Tx) Ungrant(device, space string) (bool, error) {
	return t.sql.Change(`DELETE FROM grants WHERE space = $1 AND device = $2`, space, device)
}

// On a relay, a device may do no more than the upstream lets the relay do.
const (
	fromGrants   = ` FROM grants g LEFT JOIN relayed r USING (space) `
	cappedAccess = `CASE WHEN r.access IN ('none', 'read') THEN r.access ELSE g.access END`
)

// Access returns what a device may do in a space.
func (t Tx) Access(device, space string) (wire.Access, error) {
	access := wire.None
	_, err := t.sql.Row(`SELECT `+cappedAccess+fromGrants+`WHERE space = $1 AND device = $2`, space, device).Find(&access)
	return access, err
}

// A Grant is a space and one device's access to it.
type Grant struct {
	Space
	Access wire.Access
}

// Grants returns the spaces of a device, by name.
func (t Tx) Grants(device string) (map[string]Grant, error) {
	grants := map[string]Grant{}
	rows := t.sql.Rows(`SELECT space, head, tag, stamp, arrived, `+cappedAccess+fromGrants+
		`JOIN spaces USING (space) WHERE device = $1 AND (r.access IS NULL OR r.access != 'none')`, device)
	for g, err := range sqldb.Scan(rows, func(g *Grant) []any { return append(g.columns(), &g.Access) }) {
		if err != nil {
			return nil, err
		}
		grants[g.Name] = g
	}
	return grants, nil
}
