//go:build pin

// This file is never built. It only holds a version of genproto in go.mod. Without it, the
// old one that loki-client-go asks for makes gRPC's imports ambiguous.
package main

import _ "google.golang.org/genproto/protobuf/field_mask"
