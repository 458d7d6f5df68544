<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Quantification</category>
  <title>Label Overlap (CudaFilters)</title>
  <description>Compares every label or segment of one map with every one of another.</description>
@about@
  <parameters>
    <label>Label maps</label>
    <description>Each input is a label map or a segmentation.</description>
    <image type="label">
      <name>firstLabels</name> <index>0</index>
      <description>The labels of the column label_a. Voxels are counted at this map's spacing.</description>
      <label>First labels</label> <channel>input</channel>
    </image>
    <image type="label">
      <name>secondLabels</name> <index>1</index>
      <description>The labels of the column label_b, on any grid.</description>
      <label>Second labels</label> <channel>input</channel>
    </image>
    <table fileExtensions=".csv">
      <name>outputTable</name> <longflag>outputTable</longflag>
      <description>A row for each pair that overlaps: the shared voxels, Dice and Jaccard.</description>
      <label>Output table</label> <channel>output</channel>
    </table>
    <boolean>
      <name>background</name> <longflag>background</longflag>
      <description>List the label 0 too.</description>
      <label>Include background</label> <default>false</default>
    </boolean>
  </parameters>
  <parameters>
    <label>Result</label>
    <description>Pooled over equal labels. They are nan for a segmentation, whose label values are arbitrary.</description>
    <double>
      <name>dice</name>
      <description>Dice, from the summed counts of all labels but 0.</description>
      <label>Dice</label> <default>0</default> <channel>output</channel>
    </double>
    <double>
      <name>jaccard</name>
      <description>Jaccard, from the same counts.</description>
      <label>Jaccard</label> <default>0</default> <channel>output</channel>
    </double>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The back end.</description>
@backend@
  </parameters>
</executable>
