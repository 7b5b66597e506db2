// Package store keeps conversations, spending, grants and trust in one SQLite
// file that many processes share. It does not know what an event means.
package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"

	"sven/tools/whole"
)

// The migrations run in the order of their names; the database's user_version counts those it has had.
//
//go:embed migrations/*.sql
var migrationFiles embed.FS

// In WAL mode, synchronous=normal keeps every commit through a crash of the
// process, and a consistent database through a power cut.
const pragmas = "_pragma=busy_timeout(10000)&_pragma=synchronous(normal)&_pragma=foreign_keys(on)&_pragma=secure_delete(on)"

var errNewer = errors.New("a newer sven wrote it; upgrade sven")

// Store is the database. It opens on first use, and tries again after a failure.
type Store struct {
	dir     string
	started time.Time
	clock   readings

	mu         sync.Mutex
	db         *sql.DB
	conn       *sqlite3.Conn // the one that db has
	statements map[string]*sql.Stmt
	today      daySum
	// searching is the database once it has FTS5.
	searching *sql.DB
}

// New returns the store kept in the folder dir.
func New(dir string) *Store {
	return &Store{dir: dir, started: time.Now(), statements: map[string]*sql.Stmt{}}
}

func (s *Store) path() string { return filepath.Join(s.dir, "sven.db") }

func (s *Store) address() string {
	source := url.URL{Scheme: "file", OmitHost: true, Path: s.path()}
	return source.String() + "?modeof=" + url.PathEscape(s.path()) + "&" + pragmas
}

// Close may be called on a store that was never used.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// use runs work with the one connection to itself.
func (s *Store) use(work func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			s.abandon()
			if _, bug := cause.(runtime.Error); bug {
				panic(cause)
			}
			err = s.explain(fmt.Errorf("%v", cause))
		}
	}()
	if s.db == nil {
		if err := s.open(); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(work())
}

// abandon follows a panic, which is how SQLite runs out of memory. database/sql would keep the connection
// for ever, and with it any lock on the file. Closing rolls back, and the next use opens a new one.
func (s *Store) abandon() {
	if s.conn != nil {
		for _, statement := range slices.Collect(s.conn.Stmts()) {
			_ = statement.Close() // it only repeats the statement's last error
		}
		_ = s.conn.Close()
	}
	s.db, s.conn, s.today = nil, nil, daySum{}
	clear(s.statements)
}

func (s *Store) open() error {
	if err := os.MkdirAll(s.lockDir(), 0o700); err != nil {
		return err
	}
	// SQLite would create the file for all to read. modeof passes the mode on to its log.
	file, err := os.OpenFile(s.path(), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	_ = file.Close()
	db, err := driver.Open(s.address(), func(conn *sqlite3.Conn) error {
		s.conn = conn
		return keepPlans(conn)
	})
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if err := s.migrate(db); err != nil {
		_ = db.Close()
		return err
	}
	s.db = db
	return nil
}

// keepPlans stops SQLite from compiling a statement anew for each value of a range or a limit, as FTS5 has for each word that it
// finds or erases. That is for the sake of statistics, which sven never gathers.
func keepPlans(conn *sqlite3.Conn) error {
	_, err := conn.Config(sqlite3.DBCONFIG_ENABLE_QPSG, true)
	return err
}

func (s *Store) migrate(db *sql.DB) error {
	migrations, err := migrationFiles.ReadDir("migrations")
	if err != nil {
		return err
	}
	var version int
	readVersion := func() error { return db.QueryRow("PRAGMA user_version").Scan(&version) }
	if err := readVersion(); err != nil || version == len(migrations) {
		return err
	}
	// The switch to WAL fails at once, whatever the busy timeout, if two processes try it together.
	unlock, err := whole.Lock(filepath.Join(s.lockDir(), "migration"))
	if err != nil {
		return err
	}
	defer unlock()
	if err := readVersion(); err != nil {
		return err
	}
	if version > len(migrations) {
		return errNewer
	}
	if err := s.loadSearch(db); err != nil {
		return err
	}
	script := []byte("PRAGMA journal_mode = wal; BEGIN IMMEDIATE;\n")
	for _, migration := range migrations[version:] {
		statements, err := migrationFiles.ReadFile("migrations/" + migration.Name())
		if err != nil {
			return err
		}
		script = append(script, statements...)
	}
	_, err = db.Exec(fmt.Sprintf("%s PRAGMA user_version = %d; COMMIT", script, len(migrations)))
	return err
}

func (s *Store) explain(err error) error {
	var remedy string
	switch {
	case err == nil, errors.Is(err, ErrNotFound):
		return err
	case errors.Is(err, sqlite3.CORRUPT), errors.Is(err, sqlite3.NOTADB):
		remedy = "; it is damaged and was left as it is: restore a copy, or move it away to start afresh"
	case errors.Is(err, sqlite3.BUSY):
		remedy = "; another program holds it: close that and try again"
	case errors.Is(err, sqlite3.FULL), errors.Is(err, sqlite3.IOERR), errors.Is(err, syscall.ENOSPC):
		remedy = "; if the disk is full, free some space and try again"
	case errors.Is(err, os.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, sqlite3.READONLY):
		remedy = "; make it writable, or point XDG_DATA_HOME at a folder that is"
	}
	return fmt.Errorf("cannot use the database %s: %w%s", s.path(), err, remedy)
}

// The methods below run inside use.

func (s *Store) prepare(query string) (statement *sql.Stmt, err error) {
	if statement = s.statements[query]; statement == nil {
		if statement, err = s.db.Prepare(query); err == nil {
			s.statements[query] = statement
		}
	}
	return statement, err
}

// exec returns how many rows changed.
func (s *Store) exec(query string, args ...any) (int64, error) {
	statement, err := s.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := statement.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// atomically is use for work that is stored whole or not at all.
func (s *Store) atomically(work func() error) error {
	return s.use(func() error { return s.transact(work) })
}

func (s *Store) transact(work func() error) error {
	if _, err := s.exec("BEGIN IMMEDIATE"); err != nil {
		return err
	}
	err := work()
	if err == nil {
		_, err = s.exec("COMMIT")
	}
	if err != nil {
		_, _ = s.exec("ROLLBACK") // some failures have rolled back already
	}
	return err
}

// change runs one statement on its own.
func (s *Store) change(query string, args ...any) (changed bool, err error) {
	err = s.use(func() error {
		count, err := s.exec(query, args...)
		changed = count > 0
		return err
	})
	return changed, err
}

// rows runs one query on its own. columns gives the places in a T that a row fills.
func rows[T any](s *Store, columns func(*T) []any, query string, args ...any) (found []T, err error) {
	err = s.use(func() error {
		found, err = scan(s, columns, query, args...)
		return err
	})
	return found, err
}

// scan is rows inside use.
func scan[T any](s *Store, columns func(*T) []any, query string, args ...any) (found []T, err error) {
	statement, err := s.prepare(query)
	if err != nil {
		return nil, err
	}
	cursor, err := statement.Query(args...)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	for cursor.Next() {
		var row T
		if err := cursor.Scan(columns(&row)...); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, cursor.Err()
}
