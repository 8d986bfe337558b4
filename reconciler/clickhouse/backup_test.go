package clickhouse

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestABackupsIndexShowsWhatWasDroppedOrRenamedAsItBegan(t *testing.T) {
	g := NewWithT(t)
	listed := Contents{Objects: []Object{
		{Kind: databaseKind, Database: "é"}, {Kind: tableKind, Database: "é", Name: "a.b"},
		{Kind: tableKind, Database: "é", Name: "before"}, {Kind: tableKind, Database: "é", Name: "shared", Place: "/s"},
	}}
	index := "<config><contents>"
	for _, name := range []string{
		"metadata/%C3%A9.sql", "metadata/%C3%A9/a%2Eb.sql", "metadata/%C3%A9/after.sql", "metadata/system/users.sql",
		"metadata/%C3%A9/%2Etmp%2Einner_id%2E1.sql", "data/%C3%A9/after/all_1_1_0/data.bin",
	} {
		index += "<file><name>" + name + "</name><size>1</size></file>"
	}
	confirmed, unlisted, err := listed.Confirmed(strings.NewReader(index+"</contents></config>"), sets.New("/s"))
	g.Expect(unlisted, err).To(ConsistOf("é.after"))
	g.Expect(confirmed.Objects).
		To(HaveExactElements(HaveField("Name", ""), HaveField("Name", "a.b"), HaveField("Name", "shared")))
}

func TestAnAlteredOrExchangedTableIsRedefined(t *testing.T) {
	const one, two = "UUID '11111111-1111-1111-1111-111111111111' ", "UUID '22222222-2222-2222-2222-222222222222' "
	var listed Contents
	var present []definition
	for name, ddl := range map[string][2]string{
		"same": {one + "(a Int8)", one + "(a Int8)"}, "refreshed": {one + "(a Int8)", two + "(a Int8)"},
		"altered": {one + "(a Int8)", one + "(b Int8)"}, "exchanged": {one + "(a Int8)", two + "(b Int8)"},
		"hidden": {"", one + "(a Int8)"}, "dropped": {one + "(a Int8)", ""},
	} {
		listed.Objects = append(listed.Objects, Object{Kind: tableKind, Database: "db", Name: name, DDL: ddl[0]})
		if ddl[1] != "" {
			present = append(present, definition{objectKey: objectKey{tableKind, objectName{"db", name}}, DDL: ddl[1]})
		}
	}
	NewWithT(t).Expect(listed.redefinedIn(present)).To(ConsistOf("db.altered", "db.exchanged"))
}
