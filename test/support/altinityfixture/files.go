package altinityfixture

import (
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

// XML wraps some elements in the root that the operator uses.
func XML(format string, args ...any) string {
	return "<yandex>\n" + fmt.Sprintf(format, args...) + "\n</yandex>\n"
}

// theirs gives our stock files the values in which that operator's differ.
var theirs = strings.NewReplacer(
	"<keeper_server>\n    <coordination_settings>", "<keeper_server><tcp_port>2181</tcp_port><coordination_settings>",
	"<count>3<", "<count>10<", "<size>100M<", "<size>1000M<", "<level>information</level>\n    <log>",
	"<level>debug</level><log>",
	"<log_queries>", "<do_not_merge_across_partitions_select_final>1</do_not_merge_across_partitions_select_final>"+
		"<os_thread_priority>2</os_thread_priority><parallel_view_processing>1</parallel_view_processing>"+
		"<prefer_localhost_replica>0</prefer_localhost_replica><log_queries>",
)

var onlyOurs = regexp.MustCompile(`secrets|limits|lifecycle`)

func (i *Installation) stock(directory string) map[string]string {
	files := map[string]string{}
	for key, text := range normalize.Stock(i.Engine, nil) {
		if path.Dir(key) == directory && !onlyOurs.MatchString(key) &&
			(!i.Old || !strings.Contains(key, "default-profile")) {
			files[path.Base(key)] = theirs.Replace(text)
		}
	}
	return files
}

func repeat(count int, each func(int) string) (text string) {
	for i := range count {
		text += each(i)
	}
	return text
}

func (i *Installation) commonFiles() map[string]string {
	files := i.stock("config.d")
	if i.Engine == engine.Keeper {
		files["chop-generated-raft.xml"] = XML(
			"<keeper_server><raft_configuration>%s</raft_configuration></keeper_server>",
			repeat(i.Replicas, func(id int) string {
				return fmt.Sprintf("<server><id>%d</id><hostname>%s</hostname><port>9444</port></server>",
					id, i.host(id))
			}))
		return files
	}
	replica := func(r int) string {
		return "<replica><host>" + i.host(r) + "</host><port>9000</port><secure>0</secure></replica>"
	}
	shard := func(internal bool, replicas string) string {
		return fmt.Sprintf("<shard><internal_replication>%s</internal_replication>%s</shard>",
			map[bool]string{true: "True", false: "False"}[internal], replicas)
	}
	secret, all := `<secret from_env="CLICKHOUSE_INTERNODE_CLUSTER_SECRET" />`, repeat(i.Replicas, replica)
	if i.Old {
		secret = ""
	}
	files["chop-generated-remote_servers.xml"] = XML(
		"<remote_servers><main>%s%s</main><all-replicated>%s</all-replicated><all-sharded>%[1]s%[4]s</all-sharded>"+
			"<all-clusters>%[2]s</all-clusters></remote_servers>",
		secret, shard(i.Replicas > 1, all), shard(true, all),
		repeat(i.Replicas, func(r int) string { return shard(false, replica(r)) }))
	files["chop-generated-settings.xml"] = XML("<max_concurrent_queries>150</max_concurrent_queries>")
	return files
}

func (i *Installation) userFiles() map[string]string {
	if i.Engine == engine.Keeper {
		return nil
	}
	user := func(name, address, login string) string {
		return fmt.Sprintf(
			`<%s><networks><host_regexp>(chi-demo-[^.]+\d+-\d+|clickhouse\-demo)`+
				`\.%s\.svc\.cluster\.local$</host_regexp>`+
				"<ip>::1</ip><ip>127.0.0.1</ip><ip>%s</ip></networks>%s<profile>default</profile>"+
				"<quota>default</quota>"+
				"</%[1]s>", name, i.Namespace, address, login)
	}
	hashed := func(password string) string {
		return fmt.Sprintf("<password_sha256_hex>%x</password_sha256_hex>", sha256.Sum256([]byte(password)))
	}
	files := i.stock("users.d")
	files["01-clickhouse-operator-profile.xml"] = XML(
		"<profiles><clickhouse_operator><log_queries>0</log_queries></clickhouse_operator></profiles>")
	files["chop-generated-users.xml"] = XML(
		"<users>%s%s%s<clickhouse_operator><networks><ip>10.244.0.1</ip>"+
			"</networks>%s<profile>clickhouse_operator</profile><quota>default</quota></clickhouse_operator></users>",
		user("app", "::/0", hashed(AppPassword)), user("default", "10.244.0.22", ""),
		user("reader", "::/0", `<password from_env="CONFIGURATION_USERS_READER_PASSWORD"></password>`),
		hashed("of-the-operator"))
	return files
}

func (i *Installation) hostFiles(replica int) map[string]string {
	if i.Engine == engine.Keeper {
		return map[string]string{
			"chop-generated-server-id.xml": XML("<keeper_server><server_id>%d</server_id></keeper_server>", replica),
		}
	}
	closed := "<tcp_port_secure>0</tcp_port_secure><https_port>0</https_port>"
	if i.Old {
		// It would try to listen on these, and open no other port after that has failed.
		closed = ""
	}
	files := map[string]string{
		"chop-generated-hostname-ports.xml": XML("%s<interserver_http_host>%s</interserver_http_host>", closed,
			i.host(replica)),
		"chop-generated-macros.xml": XML(
			"<macros><installation>demo</installation><all-sharded-shard>%d</all-sharded-shard>"+
				"<cluster>main</cluster><shard>0</shard><replica>%s</replica></macros>", replica, i.host(replica)),
	}
	if i.Keepers > 0 {
		files["chop-generated-zookeeper.xml"] = XML(
			"<zookeeper>%s</zookeeper><distributed_ddl><path>/clickhouse/demo/task_queue/ddl</path></distributed_ddl>",
			repeat(i.Keepers, func(member int) string {
				return fmt.Sprintf("<node><host>chk-demo-main-0-%d</host><port>2181</port></node>", member)
			}))
	}
	return files
}
