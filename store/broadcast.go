package store

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

const (
	eventsChannel = "bobbin_events"
	peersChannel  = "bobbin_peers"
	// pieceBytes is under the server's limit for a notification, once it is in base64.
	pieceBytes = 5700
)

// Broadcast sends a message of any size to every replica that listens, the sender too. It is not kept.
func (s *Store) Broadcast(ctx context.Context, message []byte) error {
	return s.write(ctx, func(t tx) error {
		// The server delivers a transaction's notifications together and in order, but drops equal ones.
		left := (len(message) + pieceBytes - 1) / pieceBytes
		tag := randomID()
		for piece := range slices.Chunk(message, pieceBytes) {
			left--
			t.exec(`SELECT pg_notify($1, $2)`, peersChannel, fmt.Sprint(left, " ", tag, " ", base64.StdEncoding.EncodeToString(piece)))
		}
		return nil
	})
}

// Listen wakes this replica's followers for other replicas' commits, and passes on broadcasts, until
// its connection fails. It calls listening once nothing more can be missed. Replicas broadcast every
// second, so a long silence counts as a failure.
func (s *Store) Listen(ctx context.Context, listening func(), heard func(message []byte)) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return fmt.Errorf("connecting to PostgreSQL to listen for other replicas: %w", err)
	}
	defer (&postgresConn{conn: conn}).close()
	if _, err := conn.Exec(ctx, "LISTEN "+eventsChannel+"; LISTEN "+peersChannel); err != nil {
		return fmt.Errorf("listening for other replicas: %w", err)
	}
	s.followers.wakeAll()
	listening()
	var message []byte
	for {
		waiting, cancel := context.WithTimeout(ctx, serverPatience)
		notice, err := conn.WaitForNotification(waiting)
		cancel()
		if err != nil {
			return err
		}
		fields := strings.Fields(notice.Payload)
		if notice.Channel == eventsChannel {
			s.wakeFor(fields)
			continue
		}
		if len(fields) != 3 {
			continue
		}
		message, err = base64.StdEncoding.AppendDecode(message, []byte(fields[2]))
		if err != nil {
			return fmt.Errorf("decoding another replica's message: %w", err)
		}
		if fields[0] == "0" {
			heard(message)
			message = nil
		}
	}
}

// wakeFor takes a notice's words: the name of the replica that committed, and then thread ids.
func (s *Store) wakeFor(words []string) {
	if slices.Contains(words, s.replica) {
		return
	}
	for _, word := range words {
		if id, err := strconv.ParseInt(word, 36, 64); err == nil {
			s.followers.wake(ThreadID(id), nil)
		}
	}
}
