package adoption

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/api/manifest"
	"github.com/gatehouse-operator/gatehouse/api/normalized"
	"github.com/gatehouse-operator/gatehouse/reconciler/render"
	"github.com/gatehouse-operator/gatehouse/webhook/finding"
	"github.com/gatehouse-operator/gatehouse/webhook/normalize"
	"github.com/gatehouse-operator/gatehouse/webhook/operatorconfig"
	"github.com/gatehouse-operator/gatehouse/webhook/source"
)

// Diff is what taking an installation over with one form would do.
type Diff struct {
	Takeover *normalized.Adoption
	// Changes name fields and elements, and never their values.
	Changes []string
	// NewDefaults are the changes that need nobody's consent.
	NewDefaults []string
	// Locked are the users who would lose a password that the manifest does not have.
	Locked []string
}

type differ struct {
	*Existing

	form         *normalized.Form
	objects      *render.Objects
	needsRestart func(tag string, names ...string) bool
	// affected holds the objects that each change is for, and order the changes as they were met.
	affected map[string][]string
	order    []string
}

// Diff compares the live objects with those of a form, by meaning.
func (f *Existing) Diff(form *normalized.Form, defaults operatorconfig.Defaults) Diff {
	// This is what the running pods get.
	facts := render.AtAdoption(form)
	// Grants that spell out a user's rights are among the new defaults, and no change to ask about.
	asWritten := *form
	asWritten.Access.ImplicitRights = nil
	s := &differ{
		Existing: f, form: form, objects: render.All(&asWritten, facts),
		needsRestart: normalize.RestartPolicy(f.engine, defaults), affected: map[string][]string{},
	}
	diff := Diff{Takeover: f.Record(), NewDefaults: s.newDefaults(), Locked: s.lockedUsers()}
	diff.Takeover.Hosts = s.hosts()
	s.shared()
	s.services()
	s.claims()
	if len(diff.Locked) > 0 {
		locked := finding.Enumerate(diff.Locked, 6)
		diff.Changes = []string{"the users " + locked + " would be locked, so it waits until each has a password"}
	}
	for _, change := range s.order {
		diff.Changes = append(diff.Changes, strings.Replace(change, "%s", finding.Enumerate(s.affected[change], 3), 1))
	}
	return diff
}

// note takes a change with %s in the place of the object's name.
func (s *differ) note(object, change string) {
	if s.affected[change] == nil {
		s.order = append(s.order, change)
	}
	s.affected[change] = append(s.affected[change], object)
}

func (s *differ) noteAll(object, change string, paths []string) {
	if len(paths) > 0 {
		s.note(object, change+finding.Enumerate(paths, 6))
	}
}

// clustersFile is the same for all hosts, and grows with their number, so it is compared only once.
var clustersFile = render.GeneratedName("remote_servers")

func withoutClusters(files map[string]string) map[string]string {
	files = maps.Clone(files)
	delete(files, clustersFile)
	return files
}

func (s *differ) hosts() map[string]normalized.FoundHost {
	found, sets := map[string]normalized.FoundHost{}, map[string]*appsv1.StatefulSet{}
	for i := range s.Sets {
		set := &s.Sets[i]
		sets[set.Name], found[set.Name] = set, normalized.FoundHost{Generation: set.Generation, Member: s.member(set)}
	}
	base := imagePorts(s.engine)
	liveCommon := withoutClusters(s.files[s.common])
	common := withoutClusters(s.objects.Common.Data)
	for _, host := range s.objects.Hosts {
		name, tag := host.Host.StatefulSet, normalized.ImageTag(s.form.Pods[host.Host.Pod].Image())
		set := sets[name]
		delete(sets, name)
		if set == nil {
			s.note(name, "%s would be added")
			continue
		}
		if s.form.Stop && ptr.Deref(set.Spec.Replicas, 1) > 0 {
			s.note(name, "%s would be stopped")
		}
		inPod := podDifferences(s.form, host.Position, &set.Spec.Template.Spec, &host.StatefulSet.Spec.Template.Spec)
		inFiles := serverDifferences(s.engine, host.Position, merge(base, s.ownFiles(set), liveCommon).leaves(),
			merge(base, host.ConfigMap.Data, common).leaves())
		restarts := slices.ContainsFunc(inFiles, func(at string) bool { return s.readsOnlyAtStart(tag, at) })
		s.noteAll(name, "%s would restart, for the pod's ", inPod)
		s.noteAll(name, map[bool]string{true: "%s would restart, for its ", false: "%s would reload its "}[restarts],
			inFiles)

		entry := found[name]
		entry.Current = len(inPod) == 0 && !restarts
		entry.NeedsStart = s.awaitsRestart(tag)
		entry.LacksSchema = s.lacksSchema(host.Host)
		if entry.Current && entry.NeedsStart {
			s.note(name, "%s would restart, unless it has since the last edit")
		}
		found[name] = entry
	}
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if !slices.Contains(s.form.Policy.Keep, "StatefulSet") {
			s.note(name, "%s would be removed")
		}
	}
	return found
}

func (s *differ) readsOnlyAtStart(tag, at string) bool {
	if name, isFile := strings.CutPrefix(at, filePrefix); isFile {
		return s.needsRestart(tag, "files/"+name, "files/config.d/"+name)
	}
	return !keeperNode.MatchString(at) && s.needsRestart(tag, "settings/"+at)
}

// awaitsRestart reports whether an unfinished run was to restart the hosts for something that
// no live object shows, since the files that all hosts share were written at its beginning.
func (s *differ) awaitsRestart(tag string) bool {
	if !s.unfinished || s.form.Restart.Requested {
		return s.unfinished
	}
	if s.completed == nil || s.inFlight == nil {
		return false
	}
	for section, pair := range map[string][2]source.Entries{
		"settings/": {s.completed.Settings, s.inFlight.Settings},
		"files/":    {s.completed.Files, s.inFlight.Files},
		"profiles/": {s.completed.Profiles, s.inFlight.Profiles},
	} {
		for _, key := range slices.Concat(slices.Collect(maps.Keys(pair[0])), slices.Collect(maps.Keys(pair[1]))) {
			forUsers := section == "files/" &&
				normalize.SectionOf(key, normalize.CommonSection) == normalize.UsersSection
			if !pair[0][key].SameValue(pair[1][key]) && !forUsers && s.needsRestart(tag, section+key) {
				return true
			}
		}
	}
	return false
}

func (s *differ) lacksSchema(host *normalized.Host) bool {
	given := s.resource.Status.HostsWithTablesCreated
	return s.unfinished && s.engine == engine.ClickHouse && len(given) > 0 &&
		!slices.ContainsFunc(given, func(name string) bool {
			return strings.HasPrefix(name+".", host.Service.Name+".")
		})
}

// member returns a Keeper's host as the live Raft file lists it, since neither its id nor its address can change.
func (s *differ) member(set *appsv1.StatefulSet) *normalized.FoundMember {
	if s.engine != engine.Keeper {
		return nil
	}
	leaves := merge(nil, s.ownFiles(set), s.files[s.common]).leaves()
	for at, ids := range leaves {
		if !strings.HasPrefix(at, "keeper_server/raft_configuration/") || path.Base(at) != "id" ||
			!slices.Equal(ids, leaves["keeper_server/server_id"]) {
			continue
		}
		id, idErr := strconv.Atoi(ids[0])
		port, portErr := strconv.ParseUint(strings.Join(leaves[path.Dir(at)+"/port"], ""), 10, 16)
		if idErr == nil && portErr == nil {
			return &normalized.FoundMember{
				ID: id, Address: strings.Join(leaves[path.Dir(at)+"/hostname"], ""), Port: int32(port),
			}
		}
	}
	return nil
}

func (s *differ) shared() {
	only := func(files map[string]string) map[string][]string {
		return merge(nil, map[string]string{clustersFile: files[clustersFile]}).leaves()
	}
	s.noteAll("", "the servers would reload their %s",
		serverDifferences(s.engine, s.objects.Hosts[0].Position, only(s.files[s.common]), only(s.objects.Common.Data)))
	if live, exists := s.files[s.users]; exists {
		s.noteAll("", "the servers would reload their %s",
			userDifferences(s.form, merge(nil, live).leaves(), merge(nil, s.objects.UserFiles(s.form)).leaves()))
	}
}

func (s *differ) services() {
	wanted := map[string]*corev1.Service{}
	for _, service := range s.objects.Services {
		wanted[service.Name] = service
	}
	for _, live := range s.Services {
		service := wanted[live.Name]
		delete(wanted, live.Name)
		switch {
		case service != nil:
			s.service(&live.Spec, service)
		case len(live.OwnerReferences) > 0 && !slices.Contains(s.form.Policy.Keep, "Service"):
			s.note(live.Name, "the Service %s would be removed")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		// That operator deletes the shared Services of a stopped installation.
		kind := wanted[name].Spec.Type
		if !s.form.Stop && (kind == corev1.ServiceTypeLoadBalancer || kind == corev1.ServiceTypeNodePort) {
			s.note(name, "the Service %s would be made, with the type "+string(kind))
		}
	}
}

func (s *differ) service(live *corev1.ServiceSpec, wanted *corev1.Service) {
	have := *live
	if wanted.Spec.LoadBalancerClass == nil {
		have.LoadBalancerClass = nil
	}
	if live.Type != wanted.Spec.Type {
		s.note(wanted.Name, "the Service %s would go from the type "+string(live.Type)+" to "+string(wanted.Spec.Type))
	} else if field := render.FrozenServiceField(&have, &wanted.Spec); field != "" {
		s.note(wanted.Name, "the Service %s would be made anew, unless its template is given its present "+field)
	}
}

func (s *differ) claims() {
	label, retained := s.engine.Label(engine.LabelReclaimPolicy), map[string]bool{}
	for _, claim := range s.Claims {
		retained[claim.Name] = claim.Labels[label] == string(manifest.Retain)
	}
	for _, host := range s.objects.Hosts {
		for _, claim := range host.Claims {
			if retained[claim.Name] && claim.Labels[label] != string(manifest.Retain) {
				s.note(claim.Name, "the claim %s would lose its policy Retain")
			}
		}
	}
}
