package topology

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gatehouse-operator/gatehouse/api/engine"
	"github.com/gatehouse-operator/gatehouse/reconciler/kube"
	"github.com/gatehouse-operator/gatehouse/reconciler/state"
)

// addMembership finds out whom the servers have been told of.
func (s *Snapshot) addMembership() error {
	stored, err := state.MembershipOf(kube.Get[*corev1.ConfigMap](s.Live, s.Form.Common.ConfigMap))
	if err != nil {
		return err
	}
	s.Membership = stored
	var members []state.Member
	if stored != nil {
		members = stored.Members
	}
	if s.Form.Engine == engine.Keeper {
		members, err = s.keeperMembers()
		s.Members = members
	}
	for i, member := range members {
		if host := s.byName[member.Name]; host != nil {
			host.Member, host.Listed = &members[i], member.IsListed()
		}
	}
	if stored == nil && s.Form.Engine == engine.ClickHouse {
		for _, host := range s.All() {
			host.Listed = (host.StatefulSet != nil || host.Pod != nil) && host.Stage.Phase != state.Joining
		}
	}
	return err
}

// keeperMembers returns those of the stored membership. Without one, the StatefulSets remember
// their members, and if there are none, all hosts found the ensemble together.
func (s *Snapshot) keeperMembers() ([]state.Member, error) {
	var members []state.Member
	if s.Membership != nil {
		members = s.Membership.Members
	} else {
		for _, host := range s.All() {
			member, err := state.MemberOf(host.StatefulSet)
			if err != nil {
				return nil, err
			}
			if member != nil {
				members = append(members, *member)
			}
		}
	}
	if len(members) == 0 {
		return state.EveryHost(s.Form).Members, nil
	}
	return members, nil
}
