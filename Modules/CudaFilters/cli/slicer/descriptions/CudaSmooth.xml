<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Filtering.Denoising</category>
  <title>Smooth (CudaFilters)</title>
  <description>Blurs a volume with a Gaussian. It takes the parameters of Gaussian Blur Image Filter.</description>
@about@
  <parameters>
    <label>Smoothing</label>
    <description>The volumes, and the width of the blur.</description>
    <image>
      <name>inputVolume</name> <index>0</index>
      <description>The volume to blur.</description>
      <label>Input volume</label> <channel>input</channel>
    </image>
    <image reference="inputVolume">
      <name>outputVolume</name> <index>1</index>
      <description>The blurred volume.</description>
      <label>Output volume</label> <channel>output</channel>
    </image>
    <double>
      <name>sigma</name> <flag>s</flag> <longflag>sigma</longflag>
      <description>The Gaussian's standard deviation, in millimetres.</description>
      <label>Sigma</label> <default>1.00</default>
    </double>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The pixel type and the back end.</description>
    <string-enumeration>
      <name>outputType</name> <longflag>outputType</longflag>
      <description>The output's pixel type. Integers are rounded and clamped.</description>
      <label>Output type</label> <default>input</default>
@output_type@
    </string-enumeration>
@backend@
  </parameters>
</executable>
