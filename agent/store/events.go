package store

// Record is one stored event. Seq counts from 1 in each conversation, and Parent is 0 at its start.
type Record struct {
	Seq, Parent int64
	// At counts microseconds since 1970.
	At   int64
	Kind string
	Body []byte
	// Encode, if set, gives the Body as it is stored, so that those of many records need not be in memory together.
	Encode func() ([]byte, error)
	// Receipt, if it has a key, is stored with the event.
	Receipt Receipt
}

// Receipt says which message a client's key stands for.
type Receipt struct{ Key, Message string }

const insertReceipt = "INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)"

// Received returns the message that was stored under a key, or "".
func (s *Store) Received(id, key string) (string, error) {
	found, err := rows(s, one[string], "SELECT message FROM receipts WHERE conversation = ? AND key = ?", id, key)
	if len(found) == 0 {
		return "", err
	}
	return found[0], err
}

// Receive stores the receipt of a message that is no event.
func (l *Lock) Receive(receipt Receipt) error {
	_, err := l.store.change(insertReceipt, l.id, receipt.Key, receipt.Message)
	return err
}

// Records returns a conversation's events of every branch, in the order written.
func (s *Store) Records(id string) ([]Record, error) {
	return rows(s, func(r *Record) []any { return []any{&r.Seq, &r.Parent, &r.At, &r.Kind, &r.Body} },
		"SELECT seq, parent, at, kind, body FROM events WHERE conversation = ? ORDER BY seq", id)
}

// Outline is Records with only each one's Seq, Parent and Kind.
func (s *Store) Outline(id string) ([]Record, error) {
	return rows(s, func(r *Record) []any { return []any{&r.Seq, &r.Parent, &r.Kind} },
		"SELECT seq, parent, kind FROM events WHERE conversation = ? ORDER BY seq", id)
}

// Append stores one or more events in one transaction, and moves the head to the last.
func (l *Lock) Append(records ...Record) error {
	s := l.store
	err := s.atomically(func() error { return s.insert(l.id, records) })
	if err == nil {
		l.witness(records[len(records)-1].Seq)
	}
	return err
}

func (s *Store) insert(id string, records []Record) error {
	last := records[len(records)-1]
	count, err := s.exec("UPDATE conversations SET head = ?1, newest = ?1, updated_at = ?2 WHERE id = ?3", last.Seq, last.At, id)
	if err != nil {
		return err
	}
	if count == 0 {
		return ErrNotFound
	}
	for _, record := range records {
		if record.Encode != nil {
			if record.Body, err = record.Encode(); err != nil {
				return err
			}
		}
		_, err := s.exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", id, record.Seq, record.Parent, record.At, record.Kind, record.Body)
		if err == nil && record.Receipt.Key != "" {
			_, err = s.exec(insertReceipt, id, record.Receipt.Key, record.Receipt.Message)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Delete erases the conversation, its events and its search rows.
func (l *Lock) Delete() error {
	if err := l.store.unindex(l.id); err != nil {
		return err
	}
	if _, err := l.store.change("DELETE FROM conversations WHERE id = ?", l.id); err != nil {
		return err
	}
	l.remove()
	return l.store.emptyLog()
}

// emptyLog follows an erasure, since the log holds the erased text until then.
func (s *Store) emptyLog() error {
	_, err := s.change("PRAGMA wal_checkpoint(truncate)")
	return err
}
