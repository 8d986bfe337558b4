//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("With an issuer", func() {
	var authority []byte
	BeforeEach(func() {
		space.Apply(`
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: root}, spec: {selfSigned: {}}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: ca},
  spec: {isCA: true, commonName: ca, secretName: ca, issuerRef: {name: root}}}
---
{apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: ca}, spec: {ca: {secretName: ca}}}
`)
		authority = space.Secret("ca", "ca.crt")
	})

	It("servers are verified by every name, replicate, and take a renewal with no query failing", func() {
		s := &shop{members: 1, shards: 1, replicas: 2, spec: "tls: {issuerRef: {name: ca}}"}
		s.open()
		secure, first := throughService().TLS(authority), onPod(shopPod(0, 0)).TLS(authority)
		Expect(secure.Named("clickhouse-shop").Login()).To(Succeed())
		Expect(first.Login()).To(Succeed())
		Expect(first.Named("chi-shop-main-0-1").Login()).To(MatchError(ContainSubstring("certificate is valid for")))
		Expect(first.Query("SELECT DISTINCT port FROM system.clusters WHERE cluster = 'main'")).To(Equal("9440"))
		Expect(
			first.Query(
				"SELECT value FROM system.zookeeper WHERE path = '/tables/0/rows/replicas/chi-shop-main-0-1' AND " +
					"name = 'host'")).
			To(ContainSubstring("scheme: https"))

		load := s.trade(secure, secure)
		renewed := space.Renew("chi-shop-main-0-0-tls")
		Eventually(first.Certificate).Should(HaveField("SerialNumber", renewed.SerialNumber))
		s.await()
		s.settleUnnoticed(load)
	})

	It("a server can speak nothing but TLS", func() {
		space.Apply(`
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: shop}
spec:
  useTemplates: [{name: server}]
  tls: {issuerRef: {name: ca}}
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    clusters: [{name: main, insecure: "no"}]
`)
		space.Await("chi/shop")
		throughService().TLS(authority).Await("SELECT 1", "1")
		Expect(onPod(shopPod(0, 0)).Login()).To(HaveOccurred())
		// ClickHouse 18 does not have these protocols, so it is asked what it made of its files.
		Expect(space.Exec(shopPod(0, 0), "cat", "/var/lib/clickhouse/preprocessed_configs/config.xml")).
			To(And(ContainSubstring("<https_port>"), Not(MatchRegexp("<(mysql|postgresql)_port>"))))

		space.Delete("chi/shop")
		Eventually(space.TryKubectl).
			WithArguments("get", "certificates,secrets", "--selector", servers, "--output", "name").Should(BeEmpty())
	})

	It("an ensemble that speaks nothing but TLS forms a quorum, and takes a renewal with no restart", func() {
		space.Apply(`
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata: {name: vault}
spec:
  tls: {issuerRef: {name: ca}}
  configuration:
    clusters: [{name: main, insecure: "no", layout: {replicasCount: 3}}]
`)
		space.Await("chk/vault")
		before, member := space.Pods(""), space.Pod("chk-vault-main-0-0-0").Port(2281).TLS(authority)
		Expect(member.Certificate()).NotTo(BeNil())
		renewed := space.Renew("chk-vault-main-0-0-tls")
		Eventually(member.Certificate).Should(HaveField("SerialNumber", renewed.SerialNumber))
		space.Await("chk/vault")
		Expect(space.Pods("")).To(Equal(before))
	})
})
