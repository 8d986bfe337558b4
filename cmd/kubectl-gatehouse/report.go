package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/gatehouse-operator/gatehouse/api/backup/v1alpha1"
	"github.com/gatehouse-operator/gatehouse/api/status"
	"github.com/gatehouse-operator/gatehouse/cmd/internal/release"
)

func (p *plugin) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "report NAME",
		Short: "Print what someone needs to help with a resource, without its secrets",
		Long: "Print what someone needs to help with a resource: its status, hosts, pods, claims, backups\n" +
			"and events, and the outline of its spec. It reads no Secret and no server's log, and hides the\n" +
			"values of users, settings, files, hooks, commands and variables.",
		Example:           "  kubectl gatehouse report analytics > report.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: p.completeName,
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		api, seen, err := p.find(command.Context(), args[0])
		if err != nil {
			return err
		}
		made, err := reportOn(command.Context(), lenientReader{api, command}, seen)
		if err != nil {
			return err
		}
		made.Hosts = seen.hosts(p.askServers(command.Context(), seen))
		text, err := yaml.Marshal(made)
		if err == nil {
			_, err = command.OutOrStdout().Write(text)
		}
		return err
	}
	return command
}

// report has only what is known to hold no secret, so that a new field of an object cannot leak one.
type report struct {
	About   string                                        `json:"about"`
	Spec    any                                           `json:"spec"`
	Status  status.Status                                 `json:"status"`
	Hosts   []hostState                                   `json:"hosts"`
	Pods    map[string]corev1.PodStatus                   `json:"pods"`
	Claims  map[string]corev1.PersistentVolumeClaimStatus `json:"claims"`
	Backups map[string]v1alpha1.BackupStatus              `json:"backups,omitempty"`
	Events  []string                                      `json:"events"`
}

func reportOn(ctx context.Context, reader client.Reader, seen running) (report, error) {
	made := report{
		About: fmt.Sprintf("%s in %s, generation %d, at %s, by the plugin %s", seen, seen.Namespace, seen.Generation,
			time.Now().UTC().Format(time.RFC3339), release.Version()),
		Spec: outline("", seen.Written(), false), Status: seen.Status.Status, Pods: map[string]corev1.PodStatus{},
		Claims: map[string]corev1.PersistentVolumeClaimStatus{}, Backups: map[string]v1alpha1.BackupStatus{},
	}
	// The Altinity operator leaves whole copies of the spec there.
	made.Status.Legacy = status.Legacy{}
	var claims corev1.PersistentVolumeClaimList
	var backups v1alpha1.ClickHouseBackupList
	var events corev1.EventList
	here := client.InNamespace(seen.Namespace)
	err := errors.Join(reader.List(ctx, &claims, here, client.MatchingLabels(seen.engine.ChildLabels(seen.Name))),
		reader.List(ctx, &backups, here), reader.List(ctx, &events, here))
	names := []string{seen.Name}
	for _, host := range seen.form.Hosts() {
		names = append(names, host.Host.StatefulSet, host.Host.PodName())
	}
	for name, pod := range seen.pods {
		made.Pods[name] = withoutLastWords(pod.Status)
	}
	for _, claim := range claims.Items {
		made.Claims[claim.Name], names = claim.Status, append(names, claim.Name)
	}
	for _, backup := range backups.Items {
		if backup.Spec.Installation == seen.Name {
			made.Backups[backup.Name] = backup.Status
		}
	}
	for _, event := range events.Items {
		if slices.Contains(names, event.InvolvedObject.Name) {
			made.Events = append(made.Events, eventLine(event))
		}
	}
	slices.Sort(made.Events)
	return made, err
}

// aboutImage matches the reasons for which a container waits before anything of it has run.
var aboutImage = regexp.MustCompile(`^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName)$`)

// withoutLastWords takes out the end of each container's log.
func withoutLastWords(pod corev1.PodStatus) corev1.PodStatus {
	pod = *pod.DeepCopy()
	for _, container := range slices.Concat(pod.InitContainerStatuses, pod.ContainerStatuses,
		pod.EphemeralContainerStatuses) {
		for _, state := range []corev1.ContainerState{container.State, container.LastTerminationState} {
			if state.Terminated != nil {
				state.Terminated.Message = ""
			}
			if state.Waiting != nil && !aboutImage.MatchString(state.Waiting.Reason) {
				state.Waiting.Message = ""
			} else if state.Waiting != nil {
				state.Waiting.Message = withoutQueries(state.Waiting.Message)
			}
		}
	}
	return pod
}

// quotesCommand matches the reasons of the events that can repeat a container's command, or its output.
var quotesCommand = regexp.MustCompile(`^(Failed|Unhealthy|ProbeWarning|Failed\w+Hook)$`)

func eventLine(event corev1.Event) string {
	at, message := event.LastTimestamp.Time, event.Message
	if at.IsZero() {
		at = event.EventTime.Time
	}
	isFailedPull := event.Reason == "Failed" && strings.HasPrefix(message, "Failed to pull image ")
	if quotesCommand.MatchString(event.Reason) && event.InvolvedObject.Kind == "Pod" && !isFailedPull {
		message = hidden
	}
	return fmt.Sprintf("%s %s %s %s/%s: %s", at.UTC().Format(time.RFC3339), event.Type, event.Reason,
		strings.ToLower(event.InvolvedObject.Kind), event.InvolvedObject.Name, withoutQueries(message))
}

var urlQuery = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

// withoutQueries shortens the URLs in a text, since a registry redirects to signed ones.
func withoutQueries(text string) string {
	return urlQuery.ReplaceAllString(text, "$1")
}
