package render_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
)

func TestTheNodesOfAKeeperThatChanges(t *testing.T) {
	const (
		three, withTLS = "layout.replicasCount=3", "spec.tls.issuerRef.name=ca"
		throughService = "config.zookeeper.keeper.serviceType=Service"
	)
	type edits = []string
	for name, c := range map[string]struct {
		before, after, installation edits
		want                        string
	}{
		"joiners are listed at once": {after: edits{three}, want: "0-0:2181 0-1:2181 0-2:2181"},
		"leavers stay listed":        {before: edits{three}, want: "0-0:2181 0-1:2181 0-2:2181"},
		"a successor comes last": {
			after: edits{"layout.replicas=[{name: next}]"}, want: "0-0:2181 0-next:2181",
		},
		"both ports are listed": {
			after: edits{"settings.keeper_server/tcp_port=9181"}, want: "0-0:2181 0-0:9181",
		},
		"TLS is added to the plain port": {
			after: edits{withTLS}, installation: edits{withTLS}, want: "0-0:2181 0-0:2281/tls",
		},
		"TLS is not for who cannot verify": {after: edits{withTLS}, want: "0-0:2181"},
		"unless there is no other port": {
			after: edits{withTLS, "cluster.insecure='no'"}, want: "0-0:2181 0-0:2281/tls",
		},
		"the Service stands for all": {
			before: edits{three}, installation: edits{throughService}, want: "keeper-demo:2181",
		},
	} {
		t.Run(name, func(t *testing.T) {
			installation := fixture.New(engine.ClickHouse, "config.zookeeper.keeper.name=demo").
				With(c.installation...).Form()
			reported := render.KeeperMembers(fixture.New(engine.Keeper, c.before...).Form(), nil)
			var got []string
			for _, node := range render.KeeperNodes(installation, installation.KeeperRefs()[0],
				fixture.New(engine.Keeper, c.after...).Form(), reported) {
				service, _, _ := strings.Cut(strings.TrimPrefix(node.Host, "chk-demo-main-"), ".")
				got = append(got, fmt.Sprintf("%s:%d%s", service, node.Port,
					map[bool]string{true: "/tls"}[ptr.Deref(node.Secure, false)]))
			}
			NewWithT(t).Expect(strings.Join(got, " ")).To(Equal(c.want))
		})
	}
}
