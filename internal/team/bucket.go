package team

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	indexFolder = "index/" // rosters and heads: one listing shows what changed
	dataFolder  = "data/"  // bundles and stored files, named by the hash of their ciphertext

	maxIndexObject  = 16 << 20
	maxIndexObjects = 10_000

	// A store may stop answering without hanging up.
	indexTimeout = 30 * time.Second
	dataTimeout  = 20 * time.Minute
)

var (
	errMissing = errors.New("is missing from the bucket")
	errTaken   = errors.New("exists already")
)

// storeError means that the store could not be reached, or refused. Nothing in the session is harmed.
type storeError struct {
	where string
	cause error
}

func (e storeError) Unwrap() error { return e.cause }

func (e storeError) Error() string {
	cause, next := e.cause, "Nothing here is lost: try again when the store is back."
	if failed, ok := errors.AsType[*url.Error](cause); ok {
		cause = failed.Err
	}
	switch reply := minio.ToErrorResponse(cause); {
	case reply.Code == minio.NoSuchBucket:
		next = "Check its name, or create it with your store's own tools."
	case reply.StatusCode == http.StatusForbidden:
		next = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may list, read and write there."
	}
	return fmt.Sprintf("cannot use %s: %v\n%s", e.where, cause, next)
}

// bucket is a team's part of an S3 bucket.
type bucket struct {
	client minio.Core
	Address
}

// openBucket asks no instance metadata service: remit contacts only what it was told to.
func openBucket(a Address) (*bucket, error) {
	endpoint, err := a.endpoint()
	if err != nil {
		return nil, err
	}
	keys := credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}})
	if found, err := keys.GetWithContext(nil); err != nil || found.AccessKeyID == "" {
		return nil, inputf("there are no keys for %s: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", a)
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", MaxRetries: 3,
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
	})
	if err != nil {
		return nil, inputf("the store's endpoint: %v", err)
	}
	return &bucket{*client, a}, nil
}

func (b *bucket) key(name string) string { return path.Join(b.Prefix, name) }

func (b *bucket) failure(err error) error {
	if err == nil {
		return nil
	}
	switch minio.ToErrorResponse(err).Code {
	case minio.NoSuchKey:
		return errMissing
	case minio.PreconditionFailed, "ConditionalRequestConflict":
		return errTaken
	}
	return storeError{fmt.Sprintf("%s at %s", b.Address, b.client.EndpointURL().Host), err}
}

// index maps the name of each roster and head to a tag that changes when it does.
type index map[string]string

func (b *bucket) list(ctx context.Context) (index, error) {
	ctx, cancel := context.WithTimeout(ctx, indexTimeout)
	defer cancel()
	found := index{}
	for object := range b.client.ListObjectsIter(ctx, b.Bucket, minio.ListObjectsOptions{Prefix: b.key(indexFolder) + "/", Recursive: true}) {
		if object.Err != nil {
			return nil, b.failure(object.Err)
		}
		if found[indexFolder+path.Base(object.Key)] = object.ETag; len(found) > maxIndexObjects {
			return nil, fmt.Errorf("%s/%s holds over %d objects, which no team writes: check who else writes there", b.Address, indexFolder, maxIndexObjects)
		}
	}
	return found, b.failure(ctx.Err())
}

// download copies at most limit bytes. A failure to write them is not the store's.
func (b *bucket) download(ctx context.Context, name string, to io.Writer, limit int64) (tag string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout(name))
	defer cancel()
	body, info, _, err := b.client.GetObject(ctx, b.Bucket, b.key(name), minio.GetObjectOptions{})
	if err = b.failure(err); errors.Is(err, errMissing) {
		return "", damagedError{b.key(name), err}
	} else if err != nil {
		return "", err
	}
	defer body.Close()
	_, err = io.Copy(to, io.LimitReader(body, limit))
	if _, local := errors.AsType[*os.PathError](err); local {
		return "", err
	}
	return info.ETag, b.failure(err)
}

func (b *bucket) read(ctx context.Context, name string) (data []byte, tag string, err error) {
	var buffer bytes.Buffer
	tag, err = b.download(ctx, name, &buffer, maxIndexObject)
	return buffer.Bytes(), tag, err
}

func (b *bucket) upload(ctx context.Context, name string, from io.Reader, size int64, o minio.PutObjectOptions) (tag string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, timeout(name))
	defer cancel()
	o.DisableMultipart = true
	info, err := b.client.Client.PutObject(ctx, b.Bucket, b.key(name), from, size, o)
	return info.ETag, b.failure(err)
}

func (b *bucket) put(ctx context.Context, name string, from io.Reader, size int64) (tag string, _ error) {
	return b.upload(ctx, name, from, size, minio.PutObjectOptions{})
}

// create gives errTaken if the name is in use.
func (b *bucket) create(ctx context.Context, name string, data []byte) (tag string, _ error) {
	var o minio.PutObjectOptions
	o.SetMatchETagExcept("*")
	return b.upload(ctx, name, bytes.NewReader(data), int64(len(data)), o)
}

func timeout(name string) time.Duration {
	if path.Dir(name)+"/" == indexFolder {
		return indexTimeout
	}
	return dataTimeout
}
