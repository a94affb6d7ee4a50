<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- The partition of the preset bgp that holds 4,096 ranks. -->
<platform version="4.1">
  <cluster id="bgp" topology="TORUS" topo_parameters="8,8,16" prefix="node" suffix="" radical="0-1023"
           core="4" speed="3.4Gf" bw="375MBps" lat="67ns" sharing_policy="SPLITDUPLEX"
           loopback_bw="2250MBps" loopback_lat="490ns"/>
</platform>
