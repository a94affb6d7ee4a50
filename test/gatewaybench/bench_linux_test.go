package gatewaybench

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/navette-mpi/navette/test/testbed"
)

const (
	kibibyte = 1 << 10
	mebibyte = 1 << 20
)

func listen(b *testing.B, address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { listener.Close() })
	return listener
}

// plainRate returns the bytes per second of a TCP stream, at its receiver.
func plainRate(b *testing.B, sender net.Conn, listener net.Listener, warmUp, timed int64) float64 {
	defer sender.Close()
	go func() {
		for block, err := make([]byte, mebibyte), error(nil); err == nil; {
			_, err = sender.Write(block)
		}
	}()
	receiver, err := listener.Accept()
	if err != nil {
		b.Fatal(err)
	}
	defer receiver.Close()
	var start time.Time
	block := make([]byte, mebibyte)
	for at := int64(0); at < warmUp+timed; at += mebibyte {
		if at == warmUp {
			start = time.Now()
		}
		if _, err := io.ReadFull(receiver, block); err != nil {
			b.Fatal(err)
		}
	}
	return float64(timed) / time.Since(start).Seconds()
}

func reportRates(b *testing.B, relayed, plain float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(relayed*8/1e6, "Mbit/s")
	b.ReportMetric(plain*8/1e6, "plain-Mbit/s")
	b.ReportMetric(100*relayed/plain, "%-of-plain")
}

// BenchmarkShapedLinks joins two hosts by links that tc limits, and compares
// with the sum of a plain TCP stream on each.
func BenchmarkShapedLinks(b *testing.B) {
	for _, rates := range [][]int64{{1000}, {200, 400}} {
		for _, size := range []int64{mebibyte, 16 * mebibyte} {
			b.Run(fmt.Sprintf("%dMbit/%dMiB", rates, size/mebibyte), func(b *testing.B) { shapedLinks(b, rates, size) })
		}
	}
}

func shapedLinks(b *testing.B, rates []int64, size int64) {
	near, far := testbed.NewHost(b, "near"), testbed.NewHost(b, "far")
	text, plain := twoSites, 0.0
	for i, rate := range rates {
		in, out := testbed.Connect(near, fmt.Sprintf("10.77.%d.1/24", i), far, fmt.Sprintf("10.77.%d.2/24", i))
		in.Limit(fmt.Sprint(rate, "mbit"))
		out.Limit(fmt.Sprint(rate, "mbit"))
		text += fmt.Sprintf("[[link]]\nfrom = 'b'\nto = 'a'\naddress = '%s:7000'\n", in.Addr)
		var listener net.Listener
		var sender net.Conn
		near.Do(func() error {
			listener = listen(b, in.Addr.String()+":0")
			return nil
		})
		far.Do(func() (err error) {
			sender, err = net.Dial("tcp", listener.Addr().String())
			return err
		})
		plain += plainRate(b, sender, listener, rate/40*mebibyte, rate/10*mebibyte)
	}
	secret := filepath.Join(b.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte(rand.Text()+rand.Text()), 0o600); err != nil {
		b.Fatal(err)
	}
	flags := append(sitesFlags(b, text), "--secret-file", secret)
	var jobs []*testbed.Process
	for i, host := range []*testbed.Host{near, far} {
		cmd := command(b, append([]string{"--site", "ab"[i : i+1]}, flags...), "stream", size, 32*mebibyte, 160*mebibyte)
		jobs = append(jobs, host.StartCommand(cmd))
	}
	reportRates(b, figures(b, jobs[0])[0], plain)
	jobs[1].Succeed()
}

// BenchmarkLongLink has a relay add 50 ms to the round trip.
func BenchmarkLongLink(b *testing.B) {
	for _, rate := range []int64{1000, 2500} {
		for _, size := range []int64{64 * kibibyte, 64 * mebibyte} {
			b.Run(fmt.Sprintf("%dMbit/%dKiB", rate, size/kibibyte), func(b *testing.B) {
				const warmUp, timed = 64 * mebibyte, 256 * mebibyte
				w, listener := wire{25 * time.Millisecond, float64(rate) * 1e6 / 8}, listen(b, "127.0.0.1:0")
				relay := startDelayingRelay(b, listener.Addr().String(), w)
				sender, err := net.Dial("tcp", relay)
				if err != nil {
					b.Fatal(err)
				}
				plain := plainRate(b, sender, listener, warmUp, timed)
				listener.Close() // the gateway takes its port
				link := fmt.Sprintf("[[link]]\nfrom = 'b'\nto = 'a'\naddress = '%s'\nport = %d\n", relay, listener.Addr().(*net.TCPAddr).Port)
				job := testbed.StartHere(b, command(b, sitesFlags(b, twoSites+link), "stream", size, warmUp, timed))
				reportRates(b, figures(b, job)[0], plain)
			})
		}
	}
}

// BenchmarkLatency compares two gateways with a direct TCP connection, all on loopback.
func BenchmarkLatency(b *testing.B) {
	oneWay := func(flags ...string) float64 {
		return figures(b, testbed.StartHere(b, command(b, flags, "bounce", 20_000)))[0]
	}
	direct, relayed := oneWay("-n", "2", "--transport", "tcp"), oneWay(sitesFlags(b, twoSites)...)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct, "direct-µs")
	b.ReportMetric(relayed, "relayed-µs")
	b.ReportMetric((relayed-direct)/2/direct, "hops/gateway")
}

// BenchmarkBurden passes one message of 4 GiB on loopback, and then lets the gateways rest.
func BenchmarkBurden(b *testing.B) {
	const rest = 5 // seconds
	got := figures(b, testbed.StartHere(b, command(b, sitesFlags(b, twoSites), "burden", 4<<30, rest)))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(got[0]*8/1e6, "Mbit/s")
	b.ReportMetric(got[1]/mebibyte, "peak-MiB")
	b.ReportMetric(100*got[2]/2/rest, "idle-%-of-core")
}
