package normalized

import (
	"errors"
	"fmt"

	"github.com/gatehouse-operator/gatehouse/api/engine"
)

// Check reports whether a form can be used without following a reference to nowhere.
// Only a form that was stored past the webhook can fail.
func (f *Form) Check() error {
	if f.Version != Version {
		return fmt.Errorf("it has version %d", f.Version)
	}
	if f.Engine != engine.ClickHouse && f.Engine != engine.Keeper {
		return errors.New("it names no engine")
	}
	hosts := f.Hosts()
	if len(hosts) == 0 && f.Hold == nil {
		return errors.New("it has no hosts")
	}
	sound := true
	for _, pod := range f.Pods {
		sound = sound && within(pod.Server, pod.Spec.Containers)
		for _, claim := range pod.Claims {
			sound = sound && f.Claim(claim) != nil
		}
	}
	for _, service := range f.AllServices() {
		sound = sound && within(service.Template, f.ServiceTemplates)
	}
	for _, position := range hosts {
		sound = sound && f.resolves(position.Host)
	}
	if !sound {
		return errors.New("it refers to an entry that it does not have")
	}
	return nil
}

func (f *Form) resolves(host *Host) bool {
	for _, file := range host.Files {
		if !within(file, f.HostFiles) {
			return false
		}
	}
	return within(host.Pod, f.Pods) &&
		(host.Settings == nil || within(*host.Settings, f.HostSettings)) &&
		(host.KeeperID != nil) == (f.Engine == engine.Keeper)
}

func within[T any](index int, list []T) bool {
	return index >= 0 && index < len(list)
}
