package clustertest

import (
	"context"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// StorageClass is the cluster's default class. A claim of any other stays pending.
const StorageClass = "directory"

const storageClassManifest = `apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: ` + StorageClass + `
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: berth.test/directory
`

// VolumeDir is where the files of the named PersistentVolume are.
func (c *Cluster) VolumeDir(volume string) string { return filepath.Join(c.dir, "volumes", volume) }

// provisionVolumes gives each claim a directory, for as long as the claim exists.
func (c *Cluster) provisionVolumes(ctx context.Context) error {
	control(c, metav1.NamespaceAll, "persistentvolumeclaims", func(ctx context.Context, claim *corev1.PersistentVolumeClaim, gone bool) error {
		class := claim.Spec.StorageClassName
		if gone || claim.Spec.VolumeName != "" || class == nil || *class != StorageClass {
			return nil
		}
		return c.createVolume(ctx, claim)
	})
	control(c, metav1.NamespaceAll, "persistentvolumes", func(ctx context.Context, volume *corev1.PersistentVolume, gone bool) error {
		if gone || volume.Status.Phase != corev1.VolumeReleased || volume.DeletionTimestamp != nil {
			return nil
		}
		return c.deleteVolume(ctx, volume.Name)
	})
	_, err := c.Kubectl(ctx, storageClassManifest, "create", "--validate=false", "--filename=-")
	return err
}

func (c *Cluster) createVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	name := "pvc-" + string(claim.UID)
	dir := c.VolumeDir(name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	// The kubelet does not apply a Pod's fsGroup to a directory of the host.
	if err := os.Chmod(dir, 0o777); err != nil {
		return err
	}
	err := c.core.Post().Resource("persistentvolumes").Body(&corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       StorageClass,
			AccessModes:            claim.Spec.AccessModes,
			Capacity:               claim.Spec.Resources.Requests,
			ClaimRef:               &corev1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: dir}},
		},
	}).Do(ctx).Error()
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (c *Cluster) deleteVolume(ctx context.Context, name string) error {
	if err := os.RemoveAll(c.VolumeDir(name)); err != nil {
		return err
	}
	return c.core.Delete().Resource("persistentvolumes").Name(name).Do(ctx).Error()
}
