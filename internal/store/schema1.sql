-- Times are Unix milliseconds, and 0 for never. Each BLOB is sealed JSON.

CREATE TABLE settings (
	id      TEXT NOT NULL,
	url     TEXT NOT NULL,
	changes BIGINT NOT NULL
);
INSERT INTO settings VALUES ('', '', 0);

CREATE TABLE devices (
	name         TEXT NOT NULL PRIMARY KEY,
	token        TEXT UNIQUE, -- SHA-256
	revoked      BOOLEAN NOT NULL DEFAULT FALSE,
	link         TEXT UNIQUE, -- SHA-256 of the code
	link_expires BIGINT NOT NULL DEFAULT 0,
	link_used    BOOLEAN NOT NULL DEFAULT FALSE,
	synced       BIGINT NOT NULL DEFAULT 0,
	pending      BIGINT NOT NULL DEFAULT 0,
	clock_error  BIGINT NOT NULL DEFAULT 0, -- seconds ahead
	wild_stamp   BIGINT NOT NULL DEFAULT 0  -- when it last sent one
);

CREATE TABLE grants (
	space  TEXT NOT NULL,
	device TEXT NOT NULL,
	access TEXT NOT NULL,
	PRIMARY KEY (space, device)
) WITHOUT ROWID;
CREATE INDEX grants_by_device ON grants (device);

-- The end of each log, and its clocks.
CREATE TABLE spaces (
	space   TEXT NOT NULL PRIMARY KEY,
	head    BIGINT NOT NULL DEFAULT 0,
	tag     TEXT NOT NULL DEFAULT '',
	stamp   BIGINT NOT NULL DEFAULT 0,
	arrived BIGINT NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The log. Rows are only ever added.
CREATE TABLE versions (
	space    TEXT NOT NULL,
	position BIGINT NOT NULL,
	id       TEXT NOT NULL,
	key      TEXT NOT NULL,
	author   TEXT NOT NULL,
	stamp    BIGINT NOT NULL, -- unsigned; those from 2^63 up read as negative
	wild     BOOLEAN NOT NULL, -- the stamp is not believed
	tag      TEXT NOT NULL,
	arrived  BIGINT NOT NULL, -- hybrid time
	via      TEXT NOT NULL,
	body     BLOB NOT NULL,
	PRIMARY KEY (space, position),
	UNIQUE (space, id)
);
CREATE INDEX versions_by_key ON versions (space, key, position);

-- What is live.
CREATE TABLE records (
	space    TEXT NOT NULL,
	key      TEXT NOT NULL,
	changed  BIGINT NOT NULL, -- the position of its latest arrival
	siblings BIGINT NOT NULL,
	heads    BLOB NOT NULL,
	PRIMARY KEY (space, key)
) WITHOUT ROWID;
CREATE INDEX records_by_change ON records (space, changed);
CREATE INDEX records_in_conflict ON records (space, key) WHERE siblings > 1;

-- Ids that were named before they arrived.
CREATE TABLE awaited (
	space TEXT NOT NULL,
	key   TEXT NOT NULL,
	id    TEXT NOT NULL,
	PRIMARY KEY (space, key, id)
) WITHOUT ROWID;

-- Every conflict, as it was when it arose.
CREATE TABLE conflicts (
	space    TEXT NOT NULL,
	position BIGINT NOT NULL,
	key      TEXT NOT NULL,
	kind     TEXT NOT NULL,
	siblings BIGINT NOT NULL,
	pair     BLOB NOT NULL,
	PRIMARY KEY (space, position)
);

-- Versions from devices that may not write to the space.
CREATE TABLE reviews (
	space    TEXT NOT NULL,
	id       TEXT NOT NULL,
	via      TEXT NOT NULL,
	stamp    BIGINT NOT NULL,
	received BIGINT NOT NULL,
	rejected BOOLEAN NOT NULL DEFAULT FALSE,
	body     BLOB NOT NULL,
	PRIMARY KEY (space, id)
);
