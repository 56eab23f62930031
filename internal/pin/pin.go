//go:build pin

// Package pin only holds a version of genproto in go.mod. Without it, the
// old one that loki-client-go asks for makes gRPC's imports ambiguous.
package pin

import _ "google.golang.org/genproto/protobuf/field_mask"
