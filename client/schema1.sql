-- Times are Unix milliseconds, and 0 for never. Each BLOB is sealed JSON.

CREATE TABLE device (
	name        TEXT NOT NULL DEFAULT '',
	server      TEXT NOT NULL DEFAULT '', -- its id
	url         TEXT NOT NULL DEFAULT '',
	token       TEXT NOT NULL DEFAULT '',
	join_link   TEXT NOT NULL DEFAULT '', -- SHA-256 of the latest link tried
	join_token  TEXT NOT NULL DEFAULT '', -- the token offered for it
	replies     INTEGER NOT NULL DEFAULT 0, -- counts the replies applied
	changes     INTEGER NOT NULL DEFAULT 0, -- numbers the rows of records and outbox
	asked       INTEGER NOT NULL DEFAULT 0, -- the seq of the last edit in review asked after
	synced      INTEGER NOT NULL DEFAULT 0,
	problem     TEXT NOT NULL DEFAULT '',
	clock_error INTEGER NOT NULL DEFAULT 0, -- seconds ahead
	wild_stamp  INTEGER NOT NULL DEFAULT 0  -- when the server last disbelieved one
);
INSERT INTO device DEFAULT VALUES;

CREATE TABLE spaces (
	space    TEXT NOT NULL PRIMARY KEY,
	access   TEXT NOT NULL,
	cursor   TEXT NOT NULL DEFAULT '',
	complete BOOLEAN NOT NULL DEFAULT FALSE,
	stamp    INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- A row for each key that has been pulled or is in the outbox.
CREATE TABLE records (
	change   INTEGER PRIMARY KEY,
	space    TEXT NOT NULL,
	key      TEXT NOT NULL,
	conflict BOOLEAN NOT NULL,
	body     BLOB NOT NULL,
	UNIQUE (space, key)
);
CREATE INDEX records_in_conflict ON records (space, key) WHERE conflict;

-- Versions that the server has not said are in its log, oldest first.
CREATE TABLE outbox (
	seq      INTEGER PRIMARY KEY,
	space    TEXT NOT NULL,
	key      TEXT NOT NULL,
	id       TEXT NOT NULL,
	replaces TEXT NOT NULL, -- ids, joined by spaces, so that what is live can be told without the bodies
	state    TEXT NOT NULL DEFAULT 'pending',
	reason   TEXT NOT NULL DEFAULT '',
	replaced BOOLEAN NOT NULL DEFAULT FALSE, -- by a version that the device may no longer hold
	body     BLOB NOT NULL,
	UNIQUE (space, key, id)
);
CREATE INDEX outbox_by_state ON outbox (state);

-- The device's own stored versions, kept in case the server goes back in time.
CREATE TABLE past (
	upto     INTEGER PRIMARY KEY, -- the bytes of this row and all earlier ones
	space    TEXT NOT NULL,
	key      TEXT NOT NULL,
	id       TEXT NOT NULL,
	replaces TEXT NOT NULL,
	body     BLOB NOT NULL
);
