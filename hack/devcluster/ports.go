package devcluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

// ReserveAddress returns a loopback address that stays free for TCP until Stop, even while its server
// is down. The port is below those that Linux hands out by itself, and other dev clusters keep off
// it because this one holds the UDP port of the same number.
func (c *Cluster) ReserveAddress() (string, error) {
	for range 1000 {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(10000))
		reservation, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		probe, err := net.Listen("tcp", address)
		if err != nil {
			reservation.Close()
			continue
		}
		c.onStop(reservation.Close)
		return address, probe.Close()
	}
	return "", errors.New("found no free loopback port from 20000 to 29999")
}
