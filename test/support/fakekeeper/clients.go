package fakekeeper

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	largestFrame = 16 << 20
	opGetData    = 4
	// A request starts with its xid and operation, a reply with the xid, a zxid and an error.
	requestHeader, replyHeader = 8, 16
	// statDataLength is where a znode's Stat has the length of its data.
	statDataLength = 52
)

var keeperConfig, zookeeperConfig = sized([]byte("/keeper/config")), sized([]byte("/zookeeper/config"))

func (s *server) answerClient(ctx context.Context, client net.Conn) {
	requests := bufio.NewReader(client)
	opening, err := requests.Peek(4)
	if err != nil {
		return
	}
	// No frame is so long that its length starts with a letter.
	if opening[0] >= 'a' {
		_, _ = io.WriteString(client, s.answerWord(ctx, string(opening)))
		return
	}
	if s.status(ctx).mode == "" {
		return
	}
	child, err := dial(ctx, s.child.address(clientPort))
	if err != nil {
		return
	}
	_ = client.SetDeadline(time.Time{})
	var reads configReads
	go func() {
		relay(pausable{child, &s.pause}, requests, reads.request)
		hangUp(child)
	}()
	relay(client, bufio.NewReader(child), reads.reply)
}

// relay copies frames, and edits all but the first, which is the handshake.
func relay(to io.Writer, from io.Reader, edit func([]byte) []byte) {
	for first := true; ; first = false {
		frame, err := readSized(from)
		if err != nil {
			return
		}
		if !first {
			frame = edit(frame)
		}
		if _, err := to.Write(sized(frame)); err != nil {
			return
		}
	}
}

// configReads turns a session's reads of /keeper/config into reads of ZooKeeper's own
// list, so that they keep their place among its other requests.
type configReads struct{ xids sync.Map }

func (c *configReads) request(frame []byte) []byte {
	if len(frame) < requestHeader || binary.BigEndian.Uint32(frame[4:]) != opGetData ||
		!bytes.HasPrefix(frame[requestHeader:], keeperConfig) {
		return frame
	}
	c.xids.Store(binary.BigEndian.Uint32(frame), true)
	const noWatch = 0
	return slices.Concat(frame[:requestHeader], zookeeperConfig, []byte{noWatch})
}

func (c *configReads) reply(frame []byte) []byte {
	if len(frame) < replyHeader {
		return frame
	}
	if _, ours := c.xids.LoadAndDelete(binary.BigEndian.Uint32(frame)); !ours {
		return frame
	}
	data, err := readSized(bytes.NewReader(frame[replyHeader:]))
	if err != nil {
		return frame
	}
	stat, listed := frame[replyHeader+4+len(data):], sized([]byte(parseMembers(string(data)).znode()))
	copy(stat[statDataLength:], listed[:4])
	return slices.Concat(frame[:replyHeader], listed, stat)
}

func sized(data []byte) []byte {
	//nolint:gosec // largestFrame bounds it.
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

func readSized(from io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(from, binary.BigEndian, &size); err != nil {
		return nil, err
	}
	if size > largestFrame {
		return nil, errors.New("the frame is too long")
	}
	data := make([]byte, size)
	_, err := io.ReadFull(from, data)
	return data, err
}
