//go:build e2e

package e2e

import (
	"fmt"
	"net/url"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/gatehouse-operator/gatehouse/test/support/rig"
)

// fetch asks for a URL from inside a pod, with no login.
func fetch(pod, address string) (string, error) {
	return space.Exec(pod, "timeout", "20", "wget", "-O", "-", address)
}

// locally runs a statement from inside a pod on its own server, as default with no password.
func locally(pod, sql string) (string, error) {
	return fetch(pod, "http://127.0.0.1:8123/?query="+url.QueryEscape(sql))
}

// loginAsDefault has the server in a pod log in to another host, with no password.
func loginAsDefault(pod, host string) error {
	// This goes over HTTP, because chDB does not outlive the refusal of a login over the native protocol.
	_, err := onPod(pod).Try("SELECT * FROM url('http://" + host + ":8123/?query=SELECT+1', TSV, 'n UInt8')")
	return err
}

func beUnauthorized() OmegaMatcher {
	return MatchError(MatchRegexp(`401 Unauthorized|403 Forbidden`))
}

const onEveryShard = "SELECT count() FROM cluster(main, system, one)"

var _ = Describe("By default", func() {
	const installation = `
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: %s}
spec:
  useTemplates: [%s]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0", %s}
    clusters: [{name: main, layout: {shardsCount: %d}, %s}]
`
	first := shopPod(0, 0)

	DescribeTable("shop-dev cannot log in to shop, whose hosts query each other", Label("ci"),
		func(templates, cluster string) {
			space.Apply(fmt.Sprintf(installation, "shop", templates, "", 2,
				cluster) + fmt.Sprintf(installation, "shop-dev",
				templates, "", 1, cluster))
			space.Await("chi/shop", "chi/shop-dev")
			onPod(first).Await(onEveryShard, "2")
			Expect(locally(first, onEveryShard)).To(Equal("2"))
			Expect(loginAsDefault("chi-shop-dev-main-0-0-0", "chi-shop-main-0-0")).To(rig.BeDenied())
			if cluster == "" {
				Expect(loginAsDefault(shopPod(1, 0), "chi-shop-main-0-0")).To(rig.BeDenied())
			}
		},
		Entry("with the generated secret", "", ""),
		Entry("by their names", "{name: server}", "secret: {auto: false}"),
	)

	It("default can be given a password, with no restart and no query failing", Label("ci"), func() {
		const byNames = "secret: {auto: false}"
		space.Apply(fmt.Sprintf(installation, "shop", "{name: server}", "", 2, byNames))
		space.Await("chi/shop")
		onPod(first).Await(onEveryShard, "2")
		before, session := space.Pods(""), onPod(first)
		reads := rig.NewStream(50*time.Millisecond, func(int) error {
			_, err := session.Try(onEveryShard)
			return err
		})
		space.Apply(fmt.Sprintf(installation, "shop", "{name: server}", "default/password: own", 2, byNames))
		space.Await("chi/shop")
		reads.Await(5)
		_, failures := reads.Stop()
		Expect(failures).To(BeEmpty())
		Expect(locally(first, "SELECT 1")).Error().To(beUnauthorized())
		Expect(space.Exec(first, "clickhouse-client", "--password=own", "--query", onEveryShard)).To(Equal("2"))
		Expect(space.Pods("")).To(Equal(before))
	})

	It("the replication port hands out no part without a login", Label("ci"), func() {
		s := &shop{members: 1, shards: 1, replicas: 2}
		s.open()
		part := onPod(first).Query("SELECT name FROM system.parts WHERE table = 'rows' AND active LIMIT 1")
		request := url.Values{
			"endpoint": {"DataPartsExchange:/tables/0/rows/replicas/chi-shop-main-0-0"}, "part": {part},
			"compress": {"false"},
		}
		Expect(fetch(space.Visitor(), "http://chi-shop-main-0-0:9009/?"+request.Encode())).Error().To(beUnauthorized())
	})

	It("the node's network does not make strangers local", func() {
		space.Kubectl("label", "namespace", space.Name, "pod-security.kubernetes.io/enforce-")
		space.Apply(fmt.Sprintf(installation, "shop", "{name: server}", "", 1, "") +
			"  templates: {podTemplates: [{name: server, spec: {hostNetwork: true}}]}")
		space.Await("chi/shop")
		Expect(locally(first, "SELECT 1")).Error().To(beUnauthorized())
		Expect(space.Exec(first, "clickhouse-client", "--query", "SELECT 1")).To(Equal("1"))
	})
})
