package harness

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
)

const (
	// RefusedWord makes a server refuse the file or the hook that holds it.
	RefusedWord = "refused_by_the_server"

	// QueriesMark is the annotation of a pod that says how many queries its server runs.
	QueriesMark = "test/queries"
	// LagMark says by how many seconds it lags.
	LagMark = "test/lag"
	// RowsMark says how many rows it has in the unreplicated table shop.notes.
	RowsMark = "test/rows"
	// HangMark keeps it from answering a scrape, or any query if it is Everything.
	HangMark = "test/hang"
	// Everything is a value of HangMark.
	Everything = "everything"
)

const fakeVersion = "25.8.1"

// stateRow has the columns of the reconciler's first question.
type stateRow struct {
	Version, CommonMarker, HostMarker, UsersMarker string
	Queries, OldestQuery                           int
}

func (s server) serveClickHouse(listener net.Listener) {
	// It ends with the listener.
	_ = (&http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}).Serve(listener)
}

// ServeHTTP goes by the purpose in a query's id. The statements themselves are tested on real engines.
func (s server) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	files, marks := s.files(), s.current().Annotations
	sql, _ := io.ReadAll(request.Body)
	s.node.mutex.Lock()
	s.node.queries[s.pod.Namespace]++
	s.node.mutex.Unlock()
	if marks[HangMark] == Everything {
		<-request.Context().Done()
		return
	}
	id := strings.TrimPrefix(request.URL.Query().Get("query_id"), clickhouse.QueryPrefix)
	purpose := id[:max(0, strings.LastIndex(id, "-"))]
	_, password, _ := request.BasicAuth()
	if !slices.Contains(values(files, "password_sha256_hex"), fmt.Sprintf("%x", sha256.Sum256([]byte(password)))) {
		http.Error(reply, "Code: 516. DB::Exception: Authentication failed", http.StatusForbidden)
		return
	}
	if purpose == "reload" && strings.Contains(files, RefusedWord) || strings.Contains(string(sql), RefusedWord) {
		http.Error(reply, "Code: 115. DB::Exception: Unknown setting '"+RefusedWord+"'. (UNKNOWN_SETTING)",
			http.StatusNotFound)
		return
	}
	marker := func(element string) string {
		if strings.Contains(files, RefusedWord) {
			return "earlier"
		}
		return strings.Join(values(files, element), "")
	}
	queries, _ := strconv.Atoi(marks[QueriesMark])
	lag, _ := strconv.ParseUint(marks[LagMark], 10, 32)
	switch answer := json.NewEncoder(reply); purpose {
	case "version":
		_ = answer.Encode(struct{ Version string }{fakeVersion})
	case "state":
		_ = answer.Encode(stateRow{
			Version:      fakeVersion,
			Queries:      queries,
			OldestQuery:  queries * 3600,
			CommonMarker: marker(normalized.CommonMacro),
			HostMarker:   marker(normalized.HostMacro),
			UsersMarker:  marker(normalized.UsersSetting),
		})
	case "loading":
		_ = answer.Encode(struct{ Loading int }{})
	case "replication":
		_ = answer.Encode(struct {
			Replicated, ReadOnly, Fetches, Lag, DiskFree, DiskTotal uint64
			DiskName                                                string
		}{Lag: lag, DiskName: "default", DiskFree: 5 << 30, DiskTotal: 10 << 30})
	case "metrics":
		switch {
		case marks[HangMark] != "":
			<-request.Context().Done()
		case strings.Contains(string(sql), "system.tables"):
			_ = answer.Encode(clickhouse.Sample{Name: "metrics"})
		default:
			_ = answer.Encode(clickhouse.Sample{Name: "event.Query", Value: 7})
		}
	case "hook":
		s.node.mutex.Lock()
		defer s.node.mutex.Unlock()
		s.node.hooks[s.pod.Namespace] = append(s.node.hooks[s.pod.Namespace], s.pod.Name+": "+string(sql))
	case "engines", "parts":
		if count, _ := strconv.Atoi(marks[RowsMark]); count > 0 {
			_ = answer.Encode(struct {
				Database, Name, Table, Engine string
				Total                         int
			}{"shop", "notes", "notes", "MergeTree", count})
		}
	case "reload", "listen", "addresses", "flush":
		// These orders change nothing that the fake has.
	case "macros", "replicas", "replicated-databases", "databases", "functions", "refreshes", "entities", "settings",
		"columns":
		// It has no replicated tables, databases, functions, views or users from SQL,
		// and no other answer depends on its macros.
	default:
		http.Error(reply, "Code: 47. DB::Exception: the fake has no answer about "+purpose, http.StatusNotFound)
	}
}

// Hooks returns the statements of hooks that have run in a namespace, as "pod: statement".
func (n *Node) Hooks(namespace string) []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return slices.Clone(n.hooks[namespace])
}

// Queries counts what the ClickHouse servers of a namespace have been asked.
func (n *Node) Queries(namespace string) int {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.queries[namespace]
}
