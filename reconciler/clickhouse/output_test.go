package clickhouse_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/reconciler/clickhouse"
)

func TestTheLastWordsOfAServer(t *testing.T) {
	const prefix = "2030.01.02 03:04:05.678901 [ 7 ] {} "
	for output, words := range map[string]string{ //nolint:gosec // They are made up.
		"":                          "",
		"one\ntwo\r\nthree\n\nfour": "two | three | four",
		prefix + "<Information> Application: starting\n" +
			prefix + "<Error> Application: Code: 36. DB::Exception: No disk 'cold'. (BAD_ARGUMENTS), Stack trace:\n" +
			"0. DB::Exception::Exception() @ 0x1\n1. main @ 0x2\n" +
			prefix + "<Information> Application: shutting down\n": "<Error> Application: Code: 36. " +
			"DB::Exception: No disk 'cold'. (BAD_ARGUMENTS)",
		"+ echo from-a-secret":                       "+ echo [hidden]",
		"+ export CLICKHOUSE_PASSWORD=hunter22 x":    "+ export CLICKHOUSE_PASSWORD=[hidden] x",
		"<Error> near <password>hunter22</password>": "<Error> near <password>[hidden]</password>",
		"<Error> cannot parse 'hunter22'":            "<Error> cannot parse [hidden]",
		"bad line password: hunter22":                "bad line password: [hidden]",
		"+ client --password hunter22 -q":            "+ client --password [hidden] -q",
		"Authorization: Bearer abc.def":              "Authorization: Bearer [hidden]",
		"GET /c?sv=1&sig=abc123":                     "GET /c?sv=1&sig=[hidden]",
		"cannot reach https://me:hunter22@store/x":   "cannot reach https:[hidden]store/x",
	} {
		NewWithT(t).Expect(clickhouse.LastWords(output, []string{"from-a-secret\n", "a"})).To(Equal(words))
	}
}
