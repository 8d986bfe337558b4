//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = Describe("Replication", func() {
	It("runs through a three-member ensemble whose Services come from templates", Label("ci"), func() {
		space.Apply(`
apiVersion: clickhouse-keeper.altinity.com/v1
kind: ClickHouseKeeperInstallation
metadata: {name: zones}
spec:
  configuration:
    clusters:
      - name: main
        templates: {replicaServiceTemplate: east}
        layout:
          replicasCount: 3
          replicas: [{}, {}, {templates: {replicaServiceTemplate: west}}]
  templates:
    serviceTemplates:
      - name: east
        metadata:
          annotations: {example.com/zone: east}
        spec:
          ports: [{name: zk, port: 2181}, {name: raft, port: 9444}]
      - name: west
        metadata:
          annotations: {example.com/zone: west}
        spec:
          ports: [{name: zk, port: 2181}, {name: raft, port: 9444}]
---
apiVersion: clickhouse.altinity.com/v1
kind: ClickHouseInstallation
metadata: {name: pair}
spec:
  useTemplates: [{name: server}, {name: disk}]
  configuration:
    users: {app/password: secret, app/networks/ip: "::/0"}
    zookeeper:
      keeper: {name: zones}
    clusters:
      - name: main
        layout: {replicasCount: 2}
`)
		space.Await("chk/zones", "chi/pair")
		for name, zone := range map[string]string{
			"chk-zones-main-0-0": "east", "chk-zones-main-0-1": "east", "chk-zones-main-0-2": "west",
		} {
			var service corev1.Service
			Expect(space.Get(name, &service)).To(Succeed())
			Expect(service.Annotations).To(HaveKeyWithValue("example.com/zone", zone))
			Expect(service.Spec.PublishNotReadyAddresses).To(BeTrue())
		}
		Expect(space.Get("keeper-zones", &corev1.Service{})).To(Succeed())

		const create = "CREATE TABLE IF NOT EXISTS rows (n UInt64) ENGINE = " +
			"ReplicatedMergeTree('/tables/{shard}/rows', '{replica}') ORDER BY n"
		first := space.Pod("chi-pair-main-0-0-0").As("app", "secret")
		second := space.Pod("chi-pair-main-0-1-0").As("app", "secret")
		first.Await(create, "")
		second.Await(create, "")
		first.Query("INSERT INTO rows VALUES (1), (2)")
		second.Await("SELECT sum(n) FROM rows", "3")
		second.Query("INSERT INTO rows VALUES (10)")
		first.Await("SELECT sum(n) FROM rows", "13")
	})
})
