package adoption

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gatehouse-operator/gatehouse/api/altinity"
	chv1 "github.com/gatehouse-operator/gatehouse/api/clickhouse/v1"
	"github.com/gatehouse-operator/gatehouse/api/configfile"
	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/migration"
	"github.com/gatehouse-operator/gatehouse/api/stored"
	"github.com/gatehouse-operator/gatehouse/webhook/decode"
	"github.com/gatehouse-operator/gatehouse/webhook/document"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
)

// AltinityDeployment is the Altinity operator's own set-up, all from its namespace.
type AltinityDeployment struct {
	Pod            corev1.PodSpec
	ConfigMaps     []corev1.ConfigMap
	Configurations []*stored.Resource
}

// Conversion is what gives Gatehouse the same defaults.
type Conversion struct {
	Resources []*stored.Resource
	// Notes say what could not be converted.
	Notes []string

	namespace string
}

const siteFolder = "/etc/clickhouse-operator"

// folders returns the files that the operator's container mounts, by their folder below its own.
func (s AltinityDeployment) folders() map[string]map[string]string {
	folders := map[string]map[string]string{}
	for _, mount := range s.Pod.Containers[slices.IndexFunc(s.Pod.Containers, altinity.IsOperator)].VolumeMounts {
		volume := slices.IndexFunc(s.Pod.Volumes, func(volume corev1.Volume) bool {
			return volume.Name == mount.Name && volume.ConfigMap != nil
		})
		folder, below := strings.CutPrefix(path.Clean(mount.MountPath)+"/", siteFolder+"/")
		for _, configMap := range s.ConfigMaps {
			if below && volume >= 0 && configMap.Name == s.Pod.Volumes[volume].ConfigMap.Name {
				// Older releases have no folder for each kind.
				folders[strings.Trim(strings.TrimPrefix(folder, "chi/"), "/")] = configMap.Data
			}
		}
	}
	return folders
}

// Convert returns resources for Gatehouse's namespace. The pod must have that operator's container.
func (s AltinityDeployment) Convert(namespace string) (Conversion, error) {
	c, folders := Conversion{namespace: namespace}, s.folders()
	var errs []error
	if text, mounted := folders[""]["config.yaml"]; mounted {
		var written any
		encoded, err := yaml.YAMLToJSON([]byte(text))
		if err != nil || kjson.Unmarshal(encoded, &written) != nil {
			return c, errors.New("its config.yaml is not YAML")
		}
		// The name sorts first, as the file was read before any resource.
		errs = append(errs, c.configuration("00-altinity", written))
	}
	for _, configuration := range s.Configurations {
		if configuration.Namespace != namespace {
			errs = append(errs, c.configuration(configuration.Name, configuration.Written()))
		}
	}
	errs = append(errs, c.stockFiles(folders), c.templates(folders["templates.d"]))
	for _, folder := range []string{"keeper_config.d", "conf.d", "users.d"} {
		ours := normalize.Stock(engine.Keeper, nil)
		for _, name := range slices.Sorted(maps.Keys(folders["chk/"+folder])) {
			text := folders["chk/"+folder][name]
			if configfile.IsMerged(name) && !sameMeaning(name, ours["config.d/"+name], withoutKeeperPorts(name, text)) {
				c.note(
					"Keepers that exist keep the site's file %s. Write it under spec.configuration.files of a new "+
						"one, if you want it there.", name)
			}
		}
	}
	return c, errors.Join(errs...)
}

func (c *Conversion) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func add[Spec any](c *Conversion, kind, name string, spec Spec) error {
	encoded, err := json.Marshal(spec)
	c.Resources = append(c.Resources, &stored.Resource{
		TypeMeta:   metav1.TypeMeta{APIVersion: engine.ClickHouseGroup + "/v1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: c.namespace}, Spec: encoded,
	})
	return err
}

// configuration leaves out what has no effect here, the operator's own password among it.
func (c *Conversion) configuration(name string, written any) error {
	findings := &finding.List{}
	spec := decode.Into[chv1.OperatorSpec](written, finding.Spec, findings)
	faults, _ := finding.Split(findings.All())
	for _, fault := range faults {
		c.note("Left out of %s: %s", name, fault)
	}
	var watch struct{ Include []string }
	if raw := cmp.Or(spec.Watch.Namespaces, &apiextensionsv1.JSON{}).Raw; json.Unmarshal(raw, &watch) != nil {
		_ = json.Unmarshal(raw, &watch.Include) // Older releases have a plain list.
	}
	if watched := slices.Concat(watch.Include, spec.WatchNamespaces); len(watched) > 0 {
		c.note("The Altinity operator watches only %s. Set the chart's watchNamespaces to do the same.",
			finding.Enumerate(watched, 10))
	}
	for _, addon := range spec.ClickHouse.Addons.Rules {
		if !isStockAddon(addon.Spec.Configuration) {
			c.note(
				"The addon for the version %s is not converted. Put its configuration into a template with the "+
					"policy auto.", finding.Quote(addon.Version))
		}
	}
	c.dropUnsafeStock(spec)
	dropInert(reflect.ValueOf(spec).Elem())
	return add(c, stored.ConfigurationKind, name, spec)
}

// startOnly are that operator's stock patterns for what needs no restart, though the server reads it only at its start.
var startOnly = []string{
	"settings/access_control_path", "settings/logger", "settings/logger/*", "settings/user_directories/*",
	"settings/display_secrets_in_show_and_select", "files/config.d/*dict*.xml",
}

// catchAll are those that repeat our own first rules, and would hide the exceptions to them.
var catchAll = []string{"settings/*", "files/*.xml", "files/config.d/*.xml"}

// dropUnsafeStock leaves out the values that every site has without anyone having chosen them.
func (c *Conversion) dropUnsafeStock(spec *chv1.OperatorSpec) {
	for _, password := range []*string{
		&spec.ClickHouse.Configuration.User.Default.Password, &spec.UserDefaultPassword,
	} {
		if *password == "default" {
			*password = ""
			c.note(`The password "default" for users who have none is left out. Give each such user a password.`)
		}
	}
	for _, grace := range []*manifest.Int{&spec.Pod.TerminationGracePeriod, &spec.TerminationGracePeriod} {
		if *grace == altinityGrace {
			*grace = 0
		}
	}
	for i := range spec.ClickHouse.ConfigurationRestartPolicy.Rules {
		versioned := &spec.ClickHouse.ConfigurationRestartPolicy.Rules[i]
		for _, group := range versioned.Rules {
			maps.DeleteFunc(group, func(pattern string, restart manifest.Bool) bool {
				if restart == manifest.True {
					return versioned.Version == "*" && slices.Contains(catchAll, pattern)
				}
				return slices.Contains(startOnly, pattern)
			})
		}
		versioned.Rules = slices.DeleteFunc(versioned.Rules, func(group map[string]manifest.Bool) bool {
			return len(group) == 0
		})
	}
}

func isStockAddon(addon chv1.AddonConfiguration) bool {
	for _, section := range []manifest.Settings{
		addon.Users, addon.Profiles, addon.Quotas, addon.Settings, addon.Files,
	} {
		for key := range section {
			if !strings.HasPrefix(key, "{clickhouseOperatorUser}/") &&
				!strings.HasPrefix(key, normalize.OperatorUser+"/") && key != "display_secrets_in_show_and_select" {
				return false
			}
		}
	}
	return true
}

func dropInert(value reflect.Value) {
	for i := 0; value.Kind() == reflect.Struct && i < value.NumField(); i++ {
		if value.Type().Field(i).Tag.Get("inert") != "" {
			value.Field(i).SetZero()
		} else {
			dropInert(value.Field(i))
		}
	}
}

// stockFiles makes a template of the site's files that are not the same as ours.
func (c *Conversion) stockFiles(folders map[string]map[string]string) error {
	files, ours := map[string]string{}, normalize.Stock(engine.ClickHouse, nil)
	for key := range ours {
		_, present := folders[path.Dir(key)][path.Base(key)]
		if !present && folders[path.Dir(key)] != nil && !isOwnStock(key) {
			files[key] = "_removed_"
		}
	}
	for _, folder := range normalize.Directories {
		for name, text := range folders[folder] {
			key, text := folder+"/"+name, migration.FullyMended(name, text)
			if configfile.IsMerged(name) && !sameMeaning(name, ours[key], text) && !isOnlyForTheOperator(key, text) {
				files[key] = text
			}
		}
	}
	if len(files) == 0 {
		return nil
	}
	var spec struct {
		Templating    chv1.Templating `json:"templating"`
		Configuration struct {
			Files map[string]string `json:"files"`
		} `json:"configuration"`
	}
	spec.Templating.Policy, spec.Configuration.Files = chv1.Auto, files
	return add(c, stored.TemplateKind, "00-altinity-files", spec)
}

func (c *Conversion) templates(files map[string]string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !slices.Contains([]string{".yaml", ".json"}, strings.ToLower(path.Ext(name))) {
			continue
		}
		documents, _ := document.Parse(name, []byte(files[name]), c.namespace) // An empty file has no template.
		for _, doc := range documents {
			if doc.Resource == nil {
				errs = append(errs, fmt.Errorf("its template %s: %s", name, doc.Findings[0]))
				continue
			}
			errs = append(errs, add(c, stored.TemplateKind, doc.Resource.Name, doc.Resource.Spec))
			template := c.Resources[len(c.Resources)-1]
			template.Labels, template.Annotations = doc.Resource.Labels, doc.Resource.Annotations
		}
	}
	return errors.Join(errs...)
}
