package saved

// Menu is a quicker List for choosing from: the newest chats that are wanted and not archived, without a stored one's Turns.
func (c Chats) Menu(limit int, wanted func(Row) bool) (rows []Row, err error) {
	for row, err := range c.candidates("") {
		if err != nil || len(rows) == limit {
			return rows, err
		}
		if !row.Archived && wanted(row) && (row.File == "" || c.describe(&row)) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
