<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Filtering</category>
  <title>Convolve (CudaFilters)</title>
  <description>Convolves a volume with a kernel of any size.</description>
@about@
  <parameters>
    <label>Convolution</label>
    <description>The volumes, and what lies beyond the edges.</description>
    <image>
      <name>inputVolume</name> <index>0</index>
      <description>The volume to filter.</description>
      <label>Input volume</label> <channel>input</channel>
    </image>
    <image>
      <name>kernelVolume</name> <index>1</index>
      <description>The weights, voxel for voxel. Their spacing and position are ignored.</description>
      <label>Kernel</label> <channel>input</channel>
    </image>
    <image reference="inputVolume">
      <name>outputVolume</name> <index>2</index>
      <description>The filtered volume.</description>
      <label>Output volume</label> <channel>output</channel>
    </image>
    <string-enumeration>
      <name>boundary</name> <longflag>boundary</longflag>
      <description>What lies beyond the volume's edges.</description>
      <label>Boundary</label> <default>replicate</default>
      <element>replicate</element> <element>zero</element> <element>periodic</element> <element>mirror</element>
    </string-enumeration>
    <boolean>
      <name>normalize</name> <longflag>normalize</longflag>
      <description>Divide the kernel by its sum.</description>
      <label>Normalize</label> <default>false</default>
    </boolean>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The method, the pixel type and the back end.</description>
    <string-enumeration>
      <name>method</name> <longflag>method</longflag>
      <description>auto takes the fastest.</description>
      <label>Method</label> <default>auto</default>
      <element>auto</element> <element>direct</element> <element>separable</element> <element>fft</element>
    </string-enumeration>
    <string-enumeration>
      <name>outputType</name> <longflag>outputType</longflag>
      <description>The output's pixel type. Integers are rounded and clamped.</description>
      <label>Output type</label> <default>float</default>
@output_type@
    </string-enumeration>
@backend@
  </parameters>
</executable>
