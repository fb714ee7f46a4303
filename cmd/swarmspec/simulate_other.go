//go:build !unix

package main

func keepRunningInBackground() {}

func keepFilesPrivate() (restore func()) { return func() {} }
