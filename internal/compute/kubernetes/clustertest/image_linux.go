//go:build full

package clustertest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Image is the runtime image on the node of [WithKubelet]. It is laid out as
// the Containerfile's is, from this machine's programs and runtimes.
const Image = "localhost/berth-runtime:test"

// object is a JSON object of the OCI image format.
type object = map[string]any

// descriptor refers to one blob of an image.
type descriptor struct {
	MediaType   string            `json:"mediaType"`
	Digest      string            `json:"digest"`
	Size        int64             `json:"size"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// importImage gives containerd an image of top, on layers that it already has.
// It returns how a later image can refer to top.
func (p nodePrograms) importImage(ctx context.Context, name string, entryPoint []string, top layer, below ...descriptor) (descriptor, error) {
	scratch, err := os.MkdirTemp(memoryDir, "image")
	if err != nil {
		return descriptor{}, err
	}
	defer os.RemoveAll(scratch)

	layout := layer{"/oci-layout": {content: `{"imageLayoutVersion": "1.0.0"}`}}
	added, err := layout.putLayer(top, filepath.Join(scratch, "layer.tar"))
	if err != nil {
		return descriptor{}, err
	}
	layout.putImage(name, entryPoint, append(below, added))
	archive := filepath.Join(scratch, "image.tar")
	if err := layout.save(archive, io.Discard); err != nil {
		return descriptor{}, err
	}
	_, err = p.control(ctx, "images", "import", archive)
	return added, err
}

// putLayer adds content as a blob, by way of a file.
func (l layer) putLayer(content layer, file string) (descriptor, error) {
	digest := sha256.New()
	if err := content.save(file, digest); err != nil {
		return descriptor{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return descriptor{}, err
	}
	return l.putBlob("layer.v1.tar", digest.Sum(nil), info.Size(), entry{source: file}), nil
}

// putImage adds the documents that make an image of layers.
func (l layer) putImage(name string, entryPoint []string, layers []descriptor) {
	var digests []string
	for _, each := range layers {
		digests = append(digests, each.Digest)
	}
	config := l.putDocument("config.v1+json", object{
		"os": "linux", "architecture": runtime.GOARCH,
		"rootfs": object{"type": "layers", "diff_ids": digests},
		"config": object{"User": "1000:1000", "Env": []string{"PATH=/usr/local/bin:/usr/bin:/bin"}, "Entrypoint": entryPoint},
	})
	manifest := l.putDocument("manifest.v1+json", object{"schemaVersion": 2, "config": config, "layers": layers})
	manifest.Annotations = map[string]string{"io.containerd.image.name": name}
	l.put("/index.json", entry{content: encode(object{"schemaVersion": 2, "manifests": []descriptor{manifest}})})
}

func (l layer) putDocument(kind string, document object) descriptor {
	content := encode(document)
	sum := sha256.Sum256([]byte(content))
	return l.putBlob(kind, sum[:], int64(len(content)), entry{content: content})
}

func (l layer) putBlob(kind string, sum []byte, size int64, blob entry) descriptor {
	digest := fmt.Sprintf("sha256:%x", sum)
	l.put("/blobs/"+strings.Replace(digest, ":", "/", 1), blob)
	return descriptor{MediaType: "application/vnd.oci.image." + kind, Digest: digest, Size: size}
}

func encode[T object | descriptor](document T) string {
	encoded, _ := json.Marshal(document) // These hold only strings and numbers.
	return string(encoded)
}
