package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A search compares the query's sketch with that of every memory, and then its vector with those of a shortlist.
const (
	sketchBytes = 64
	blockSlots  = 256
	shortlist   = 256
)

// Vector is an embedding. It is compared only with those of the same model and size.
type Vector struct {
	Model  string
	Values []float32
}

func (v Vector) space() int64 {
	return int64(xxhash.Sum64String(fmt.Sprint(v.Model, " ", len(v.Values))) | 1)
}

// sketch has the signs of a fixed random projection: the nearer two vectors are, the fewer bits differ. It is never all zero.
func (v Vector) sketch() (sketch [sketchBytes]byte) {
	var sums [sketchBytes * 8]float32
	signs := rand.NewPCG(1, 2)
	for i, value := range v.Values {
		sums[i%len(sums)] += value * float32(int(signs.Uint64()&2)-1)
	}
	for i, sum := range sums {
		if sum > 0 || i == 0 {
			sketch[i/8] |= 1 << (i % 8)
		}
	}
	return sketch
}

func (v Vector) quantized() []byte {
	scale := math.MaxInt8 / max(slices.Max(v.Values), -slices.Min(v.Values), 1e-30)
	bytes := make([]byte, len(v.Values))
	for i, value := range v.Values {
		bytes[i] = byte(int8(math.Round(float64(value * scale))))
	}
	return bytes
}

// Unembedded returns some of the memories that have no vector like this one.
func (s *Store) Unembedded(like Vector, limit int) ([]Memory, error) {
	// With != it would read every row.
	return rows(s, (*Memory).columns, selectMemories+"WHERE space < ?1 UNION ALL "+selectMemories+"WHERE space > ?1 LIMIT ?2", like.space(), limit)
}

// SetVectors replaces the vectors of memories with others, all of one model and size.
func (s *Store) SetVectors(ids []int64, vectors []Vector) error {
	space := vectors[0].space()
	return s.atomically(func() error {
		if err := s.moveSketches(ids, space, vectors); err != nil {
			return err
		}
		for i, id := range ids {
			changed, err := s.exec("UPDATE memories SET space = ? WHERE id = ?", space, id)
			if changed > 0 {
				_, err = s.exec("REPLACE INTO memory_vectors VALUES (?, ?, ?)", id, space, vectors[i].quantized())
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// moveSketches clears the sketches of those memories that still exist, and with vectors writes new ones in a space.
func (s *Store) moveSketches(ids []int64, space int64, vectors []Vector) error {
	blocks := map[[2]int64][]byte{}
	write := func(space, id int64, sketch [sketchBytes]byte) error {
		key := [2]int64{space, id / blockSlots}
		if blocks[key] == nil {
			stored, err := scan(s, one[[]byte], "SELECT sketches FROM memory_sketches WHERE space = ? AND block = ?", key[0], key[1])
			if err != nil {
				return err
			}
			blocks[key] = append(stored, make([]byte, blockSlots*sketchBytes))[0]
		}
		copy(blocks[key][id%blockSlots*sketchBytes:], sketch[:])
		return nil
	}
	for i, id := range ids {
		old, err := scan(s, one[int64], "SELECT space FROM memories WHERE id = ?", id)
		if len(old) > 0 && old[0] != 0 {
			err = write(old[0], id, [sketchBytes]byte{})
		}
		if len(old) > 0 && vectors != nil {
			err = cmp.Or(err, write(space, id, vectors[i].sketch()))
		}
		if err != nil {
			return err
		}
	}
	for key, block := range blocks {
		query, args := "REPLACE INTO memory_sketches VALUES (?, ?, ?)", []any{key[0], key[1], block}
		if slices.Max(block) == 0 {
			query, args = "DELETE FROM memory_sketches WHERE space = ? AND block = ?", args[:2]
		}
		if _, err := s.exec(query, args...); err != nil {
			return err
		}
	}
	return nil
}

// nearby returns the shortlist for a vector.
func (s *Store) nearby(v Vector) (ids []int64, err error) {
	statement, err := s.prepare("SELECT block, sketches FROM memory_sketches WHERE space = ?")
	if err != nil {
		return nil, err
	}
	cursor, err := statement.Query(v.space())
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	wanted := v.sketch()
	var byDistance [sketchBytes*8 + 1][]int64
	for cursor.Next() {
		var block int64
		var sketches sql.RawBytes
		if err := cursor.Scan(&block, &sketches); err != nil {
			return nil, err
		}
		for slot := range len(sketches) / sketchBytes {
			sketch, distance := (*[sketchBytes]byte)(sketches[slot*sketchBytes:]), 0
			for at := 0; at < sketchBytes; at += 8 {
				distance += bits.OnesCount64(binary.LittleEndian.Uint64(sketch[at:]) ^ binary.LittleEndian.Uint64(wanted[at:]))
			}
			if sketch[0] != 0 && len(byDistance[distance]) < shortlist {
				byDistance[distance] = append(byDistance[distance], block*blockSlots+int64(slot))
			}
		}
	}
	ids = slices.Concat(byDistance[:]...)
	return ids[:min(len(ids), shortlist)], cursor.Err()
}

// cosines compares a vector with those of the memories that have one like it.
func (s *Store) cosines(v Vector, ids []int64) (map[int64]float64, error) {
	cosines, wanted, space := map[int64]float64{}, v.quantized(), v.space()
	length := dot(wanted, wanted)
	for _, id := range ids {
		stored, err := scan(s, one[[]byte], "SELECT vector FROM memory_vectors WHERE memory = ? AND space = ?", id, space)
		if err != nil {
			return nil, err
		}
		for _, other := range stored {
			cosines[id] = dot(wanted, other) / max(1, math.Sqrt(length*dot(other, other)))
		}
	}
	return cosines, nil
}

func dot(a, b []byte) float64 {
	sum := 0
	for i := range min(len(a), len(b)) {
		sum += int(int8(a[i])) * int(int8(b[i]))
	}
	return float64(sum)
}
