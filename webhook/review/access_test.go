package review_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/keys"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/test/support/altinityfixture"
	"github.com/gatehouse-operator/gatehouse/test/support/fixture"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
)

func passwordOf(form *normalized.Form, name string) *normalized.Password {
	for _, user := range form.Access.Users {
		if user.Name == name {
			return user.Password
		}
	}
	return nil
}

func TestOnlyAWrittenPasswordLetsAUserIn(t *testing.T) {
	g, written := NewWithT(t), fixture.New(engine.ClickHouse, "users.app/pasword=x")
	g.Expect(passwordOf(written.Form(), "app")).To(HaveValue(Equal(normalized.Locked())))
	site := fixture.Empty(stored.ConfigurationKind, "spec.clickhouse.configuration.user.default.password=of-the-site")
	g.Expect(passwordOf(written.Form(site), "app").Hash).
		To(Equal(fmt.Sprintf("%x", sha256.Sum256([]byte("of-the-site")))))
}

func TestAnUpdateCannotEmptyAPassword(t *testing.T) {
	before := fixture.New(engine.ClickHouse,
		"users={app/password: x, default/password: x, default/networks/ip: '::/0'}")
	for edit, user := range map[string]string{
		"users.app/password=''": "app", "users.app={password: null} | users.app/password=": "app",
		"users.app/password= | users.app/password_sha256_hex=''":                                       "app",
		"users.app/password= | users.app/password_sha256_hex=" + fmt.Sprintf("%x", sha256.Sum256(nil)): "app",
		"users.default/password=''": "default", "users.default/password=": "default",
	} {
		expectOnly(t, refusals(before.With(edits(edit)...), before.Over(nil)), finding.EmptyPassword, user)
	}
	for _, edit := range []string{
		"users.app/password=", "users.default/password= | users.default/networks/ip=",
		"users.default/password= | users.default/no_password=''",
		"users.app/password='' | users.app/ldap/server=directory",
		"users.app/password='' | users.app/k8s_secret_password=passwords/app",
	} {
		NewWithT(t).Expect(refusals(before.With(edits(edit)...), before.Over(nil))).To(BeEmpty(), edit)
	}
}

func TestAnUpdateCannotEmptyAPasswordInAFile(t *testing.T) {
	for _, user := range []string{"filed", "default"} {
		with := func(login string) fixture.Manifest {
			return fixture.New(engine.ClickHouse, "files.users~d/a~yaml='users: {"+user+": {"+login+"}}'")
		}
		old := with("password: x").Over(nil)
		expectOnly(t, refusals(with(`password: ""`), old), finding.EmptyPassword, user)
		NewWithT(t).Expect(refusals(with("password: y"), old)).To(BeEmpty())
		NewWithT(t).Expect(refusals(with(`no_password: "", password: {"@remove": 1}`), old)).To(BeEmpty())
		NewWithT(t).Expect(refusals(fixture.New(engine.ClickHouse), old)).To(BeEmpty())
	}
}

func TestHidingCredentialsFromEveryoneRestartsTheServers(t *testing.T) {
	before := fixture.New(engine.ClickHouse)
	after := before.With(
		`files.users~d/a~xml=<clickhouse><users><a><no_password/><allow_databases incl="x"/></a></users></clickhouse>`)
	revision := func(resource *stored.Resource) string { return fixture.FormOf(resource).Hosts()[0].Host.Revision }
	NewWithT(t).Expect(revision(after.Over(before.Over(nil)))).NotTo(Equal(revision(before.Over(nil))))
}

func TestHowHostsAndOwnPodsAreKnown(t *testing.T) {
	const loginInFile = "files.users~d/d~yaml='users: {default: {password: {\"@replace\": 1, \"#text\": x}}}'"
	for edit, want := range map[string]normalized.Peers{
		"spec.taskID=":              {Interserver: true, OwnPod: normalized.ByLocalhost},
		"pod.spec.hostNetwork=true": {Interserver: true, OwnPod: normalized.ByPassword},

		"annotations.consul~hashicorp~com/connect-inject='true'": {Interserver: true, OwnPod: normalized.ByPassword},
		"pod.metadata.annotations.consul~hashicorp~com/connect-inject='true'": {
			Interserver: true, OwnPod: normalized.ByPassword,
		},

		"users.default/networks/ip=10.0.0.0/8":  {Interserver: true},
		"users.default/networks/ip=127.0.0.0/1": {Interserver: true},
		"users.default={networks/ip: [127.0.0.1/32, '::1/128'], networks/host: localhost, password: ''}": {
			Interserver: true, OwnPod: normalized.ByLocalhost,
		},
		"settings.listen_reuse_port=1": {Interserver: true, OwnPod: normalized.ByLocalhost},
		"users.default/password=x":     {Interserver: true, DefaultClosed: true},
		"users.default=_removed_":      {Interserver: true, DefaultClosed: true},
		loginInFile:                    {Interserver: true, DefaultClosed: true},
		"files.01-clickhouse-01-listen~xml=<clickhouse><listen_host>::</listen_host></clickhouse>": {Interserver: true},
		"settings.interserver_http_credentials=_removed_": {
			OwnPod: normalized.ByLocalhost,
		},
		"settings.interserver_http_credentials={user: a, password: b}": {
			OwnPod: normalized.ByLocalhost,
		},
	} {
		NewWithT(t).Expect(fixture.New(engine.ClickHouse, edit).Form().Peers).To(Equal(want), edit)
	}
}

func TestOnlyNamedAnnotationsBecomeMetricLabels(t *testing.T) {
	g := NewWithT(t)
	written := fixture.New(engine.ClickHouse, "metadata.labels.team=a",
		"annotations={owner: b, note: c, kubernetes.io/change-cause: d}")
	g.Expect(written.Form().Metrics.Labels).To(Equal(map[string]string{"team": "a"}))
	site := fixture.Empty(stored.ConfigurationKind,
		"spec.metrics.annotations.include=[owner, kubernetes.io/change-cause]")
	g.Expect(written.Form(site).Metrics.Labels).To(Equal(map[string]string{"team": "a", "owner": "b"}))
	g.Expect(everything(written.Form(site))).
		To(And(ContainSubstring("note: c"), Not(ContainSubstring(keys.ChangeCause))))
}

func TestNamesakesMayNotShareAnEnsembleAndRoot(t *testing.T) {
	const ref, nodes = "config.zookeeper.keeper={name: main, namespace: infra}", "config.zookeeper.nodes="
	inFile := func(text string) string {
		return "files.zk~xml=<clickhouse><zookeeper>" + text + "</zookeeper></clickhouse>"
	}
	for _, c := range []struct {
		first, second string
		shared        bool
	}{
		{ref, ref, true},
		{ref, nodes + "[{host: keeper-main.infra.svc.cluster.local.}]", true},
		{nodes + "[{host: chk-main-cluster-0-1.infra}]", ref, true},
		{nodes + "[{host: zk-0.zk.infra.svc}]", nodes + "[{host: zk.infra}]", true},
		{nodes + "[{host: 10.0.0.1}, {host: 10.0.0.2}]", nodes + "[{host: 10.0.0.2}]", true},
		{ref + " | config.zookeeper.root=/a", ref + " | config.zookeeper.root=/a/", true},

		{inFile("<node><host>zk.infra</host></node>"), nodes + "[{host: zk.infra}]", true},

		{ref, ref + " | " + inFile("<root>/own</root>"), false},
		{nodes + "[{host: zk-0.zk}]", nodes + "[{host: zk-0.zk}]", false},
		{nodes + "[{host: zookeeper-1.headless}]", nodes + "[{host: zookeeper-1.headless}]", false},
		{ref, ref + " | config.zookeeper.root=/own", false},
		{ref, ref + " | metadata.name=other", false},
		{ref, nodes + "[{host: chk-main-dev-cluster-0-1.infra}]", false},
		{nodes + "[{host: zk}]", nodes + "[{host: zk}]", false},
		{nodes + "[{host: 127.0.0.1}]", nodes + "[{host: 127.0.0.1}]", false},
		{nodes + "[{host: zk.example.com}]", nodes + "[{host: zk.example.com, port: 2182}]", false},
	} {
		deps := fixture.Dependencies()
		deps.Namesakes = []*normalized.Form{
			fixture.New(engine.ClickHouse, edits(c.first)...).With("metadata.namespace=prod").Form(),
		}
		second := fixture.New(engine.ClickHouse, edits(c.second)...)
		if !c.shared {
			NewWithT(t).Expect(confirm(second, nil, deps)).To(BeEmpty(), c.second)
			continue
		}
		expectOnly(t, confirm(second, nil, deps), finding.SharedEnsemble, "namespace prod ... zookeeper.root")
		NewWithT(t).Expect(confirm(second, nil, deps)[0].IsFault()).To(BeTrue())
		NewWithT(t).Expect(confirm(second, second.Over(nil), deps)[0].IsFault()).
			To(BeFalse(), "one that runs can be edited")
	}
}

func TestATakeoverWaitsForAUserWhoseOnlyPasswordIsTheFallback(t *testing.T) {
	g, i := NewWithT(t), left(engine.ClickHouse, "users.app/password=")
	users := altinityfixture.Get[*corev1.ConfigMap](i, "common-usersd").Data
	hash := func(password string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(password))) }
	users["chop-generated-users.xml"] = strings.Replace(users["chop-generated-users.xml"],
		hash(altinityfixture.AppPassword), hash("default"), 1)
	g.Expect(adopt(i).Form.Hold).To(HaveField("Message", ContainSubstring("would be locked: app")))
	g.Expect(adopt(i, "annotations.gatehouse~dev/adopt=anyway").Form.Hold).NotTo(BeNil())
	g.Expect(adopt(i, "users.app/password=default").Form.Hold).To(BeNil())
}

func TestATakeoverMendsTheStockFilesAndSaysSo(t *testing.T) {
	g, verdict := NewWithT(t), adopt(left(engine.ClickHouse))
	g.Expect(verdict.Form.Hold).To(BeNil())
	g.Expect(ofRule(finding.NewDefault, verdict)).
		To(ContainElements(ContainSubstring("FINAL"), ContainSubstring("logs less")))
	g.Expect(encode(verdict.Form)).
		To(And(ContainSubstring("prefer_localhost_replica"), Not(MatchRegexp("select_final|1000M"))))
	g.Expect(verdict.Form.Common.Files).To(ContainElement(HaveField("Text", ContainSubstring("shutdown_wait"))))
}

func TestAnAdoptedResourceStaysOpenUntilThatPartIsEdited(t *testing.T) {
	g := NewWithT(t)
	i := altinityfixture.New(altinityfixture.Options{Engine: engine.ClickHouse, Replicas: 2, Keepers: 1, Old: true})
	first := adopt(i)
	g.Expect(later(i, first).Form).
		To(And(HaveField("Peers", BeZero()), HaveField("Clusters", HaveEach(HaveField("Secret", BeNil())))))

	closed := later(i, first, "users.default/password=x").Form
	g.Expect(closed.Peers).To(Equal(normalized.Peers{Interserver: true, DefaultClosed: true}))
	g.Expect(closed.Clusters[0].Secret).NotTo(BeNil())
	g.Expect(closed.Hosts()[0].Host.Revision).
		NotTo(Equal(first.Form.Hosts()[0].Host.Revision), "its pod lacks the secret")

	keeper := left(engine.Keeper)
	g.Expect(later(keeper, adopt(keeper)).Form.NetworkPolicy).To(BeNil())
	g.Expect(render.All(later(keeper, adopt(keeper), "spec.networkPolicy.enabled=true").Form,
		render.Facts{}).NetworkPolicy).NotTo(BeNil())
}

func TestNobodySeesSecretsInDefinitionsIfSomeUsersRightsCannotBeKnown(t *testing.T) {
	for edit, shown := range map[string]bool{
		"users.app/password=x": true,
		"users={app/password: x, app/access_management: {valueFrom: {secretKeyRef: {name: s, key: k}}}}": false,
		"cluster.files.u~xml=<clickhouse><users><app><password>x</password></app></users></clickhouse>":  false,
		"files.users~d/u~xml=<clickhouse><users><app incl='app'/></users></clickhouse>":                  false,
		"container.volumeMounts=[{name: data, mountPath: /etc/clickhouse-server/users.xml}]":             false,
	} {
		files := render.All(fixture.New(engine.ClickHouse, edit).Form(), render.Facts{}).Common.Data
		_, present := files[normalized.ShowSecretsFile]
		NewWithT(t).Expect(present).To(Equal(shown), edit)
	}
}
