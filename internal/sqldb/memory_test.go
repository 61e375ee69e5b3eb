package sqldb

import (
	"cmp"
	"database/sql"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var twoTables = Format{File: "test.db", ApplicationID: 7, Migrations: []string{`
	CREATE TABLE notes (n INTEGER PRIMARY KEY, tag TEXT, body BLOB, done BOOLEAN);
	CREATE TABLE tags (tag TEXT PRIMARY KEY, uses BIGINT) WITHOUT ROWID`}}

func openMemory(t *testing.T) (*Memory, *DB) {
	t.Helper()
	disk, err := NewMemory()
	check(t, err)
	t.Cleanup(func() { check(t, disk.Close()) })
	db, err := disk.Open(twoTables)
	check(t, err)
	return disk, db
}

// look asks the same few questions again and again, as a simulation does.
func look(tx *Tx) (answers []any, err error) {
	for _, q := range []struct {
		query string
		args  []any
	}{
		{`SELECT n, tag, body, done FROM notes ORDER BY n`, nil},
		{`SELECT n, tag, uses, NULL FROM Notes JOIN TAGS USING (tag) ORDER BY n`, nil},
		{`SELECT tag, uses, $2, $1 FROM tags WHERE tag >= $1 ORDER BY tag`, []any{"a", "b"}},
		{`SELECT tag, uses, $2, $1 FROM tags WHERE tag >= $1 ORDER BY tag`, []any{"ab", ""}},
		{`SELECT count(*), ?, 0.5, 0 FROM notes`, []any{[]byte(nil)}},
		{`SELECT count(*), ?, 0, 0 FROM notes`, []any{1}},
		{`SELECT count(*), ?, 0, 0 FROM notes`, []any{"1"}},
		{`SELECT count(*), ?, 0, 0 FROM notes`, []any{[]byte("1")}},
	} {
		rows, err := Collect(tx.Rows(q.query, q.args...), func(r *[4]sql.Null[any]) []any { return []any{&r[0], &r[1], &r[2], &r[3]} })
		if answers = append(answers, rows); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

func lookAt(t *testing.T, db *DB) (answers []any) {
	t.Helper()
	check(t, db.Read(t.Context(), func(tx *Tx) (err error) {
		answers, err = look(tx)
		return err
	}))
	return answers
}

// scribble makes a random write, which fails one time in four, and returns all that it saw.
func scribble(t *testing.T, db *DB, seed uint64) (saw []any) {
	random, undone := rand.New(rand.NewPCG(seed, 0)), errors.New("undone")
	err := db.Write(t.Context(), func(tx *Tx) error {
		for range random.IntN(4) {
			n, tag := random.IntN(6), []string{"", "a", "ab", "b\x00नाम"}[random.IntN(4)]
			statements := [][]any{
				{`REPLACE INTO notes VALUES (?, ?, ?, ?)`, n, tag, []byte(strings.Repeat(tag, 500*n)), n > 2},
				{`UPDATE notes SET tag = $2 WHERE n = $1`, n, nil},
				{`DELETE FROM notes WHERE n = ?`, n},
				{`INSERT INTO tags VALUES ($1, $2) ON CONFLICT (tag) DO UPDATE SET uses = uses - $2`, tag, n},
				{`DELETE FROM tags WHERE tag IN (SELECT tag FROM notes WHERE done)`},
			}
			s := statements[random.IntN(len(statements))]
			changed, err := tx.Change(s[0].(string), s[1:]...)
			answers, lookErr := look(tx)
			if saw = append(saw, changed, answers); cmp.Or(err, lookErr) != nil {
				return cmp.Or(err, lookErr)
			}
		}
		if random.IntN(4) == 0 {
			return undone
		}
		return nil
	})
	if !errors.Is(err, undone) {
		check(t, err)
	}
	return append(saw, lookAt(t, db))
}

func TestMemoryAnswersAsAFileDoes(t *testing.T) {
	file := open(t, t.TempDir(), twoTables)
	_, memory := openMemory(t)
	for seed := range uint64(200) {
		if got, want := scribble(t, memory, seed), scribble(t, file, seed); !reflect.DeepEqual(got, want) {
			t.Fatalf("write %d: %.40v, and in a file %.40v", seed, got, want)
		}
	}
}

func TestAnImageBringsBackWhatWasCopied(t *testing.T) {
	var disks [2]*Memory
	var dbs [2]*DB
	for i := range disks {
		disks[i], dbs[i] = openMemory(t)
	}
	var images []Image
	var shown [][]any
	random := rand.New(rand.NewPCG(1, 0))
	for seed := range uint64(300) {
		i := random.IntN(2)
		scribble(t, dbs[i], seed)
		if len(images) == 0 || random.IntN(2) == 0 {
			image, err := disks[i].Copy()
			check(t, err)
			images, shown = append(images, image), append(shown, lookAt(t, dbs[i]))
			continue
		}
		n := max(0, len(images)-1-random.IntN(3))
		if check(t, disks[i].Load(images[n])); !reflect.DeepEqual(lookAt(t, dbs[i]), shown[n]) {
			t.Fatalf("after write %d, image %d is not what was copied", seed, n)
		}
	}
}

func TestOnlyAFaultAfterTheCommitLeavesTheWrite(t *testing.T) {
	for _, moment := range []Moment{Querying, Changing, Committing, Committed} {
		disk, db := openMemory(t)
		before := lookAt(t, db)
		disk.Fault = func(now Moment) error { return map[Moment]error{moment: ErrDisk}[now] }
		err := db.Write(t.Context(), func(tx *Tx) error {
			err := tx.Exec(`INSERT INTO notes (n) VALUES (1)`)
			_, lookErr := look(tx)
			return cmp.Or(err, lookErr)
		})
		disk.Fault = nil
		if stands := !reflect.DeepEqual(lookAt(t, db), before); !errors.Is(err, ErrDisk) || stands != (moment == Committed) {
			t.Errorf("moment %d: %v, and the write stands: %t", moment, err, stands)
		}
	}
}

func TestMemoryRefusesWhatItWouldGetWrong(t *testing.T) {
	_, db := openMemory(t)
	before := lookAt(t, db)
	check(t, db.Write(t.Context(), func(tx *Tx) error {
		check(t, tx.Exec(`INSERT INTO notes (n) VALUES (1)`))
		errs := []error{db.Read(t.Context(), func(*Tx) error { return nil }), tx.Exec(`DELETE FROM tags; DELETE FROM notes`)}
		for range tx.Rows(`SELECT n FROM notes`) {
			errs = append(errs, tx.Row(`SELECT n FROM notes`).Scan(new(int)))
		}
		if len(errs) != 3 || slices.Contains(errs, nil) {
			t.Errorf("a nested read, two statements and a query within itself: %v", errs)
		}
		return nil
	}))
	if reflect.DeepEqual(lookAt(t, db), before) {
		t.Error("a refusal undid the write")
	}

	disk, err := NewMemory()
	check(t, err)
	defer disk.Close()
	if _, err := disk.Open(Format{Migrations: []string{`CREATE VIEW v AS SELECT 1`}}); err == nil {
		t.Error("it takes a view")
	}
}
