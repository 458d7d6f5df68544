<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Registration</category>
  <title>Align Landmarks (CudaFilters)</title>
  <description>Aligns a point list to another or to a model, and says when the result is doubtful.</description>
@about@
@point_result@
  <parameters>
    <label>Points</label>
    <description>Choose fixed landmarks or a fixed model, and a transform, landmarks or both as output.</description>
    <pointfile coordinateSystem="lps" fileExtensions="@landmark_files@">
      <name>fixedLandmarks</name> <longflag>fixedLandmarks</longflag>
      <description>The points that stay in place.</description>
      <label>Fixed landmarks</label> <channel>input</channel>
    </pointfile>
    <geometry type="model" fileExtensions="@model_files@">
      <name>fixedModel</name> <longflag>fixedModel</longflag>
      <description>In place of fixed landmarks: the surface on which the moving points were taken.</description>
      <label>Fixed model</label> <channel>input</channel>
    </geometry>
    <pointfile coordinateSystem="lps" fileExtensions="@landmark_files@">
      <name>movingLandmarks</name> <longflag>movingLandmarks</longflag>
      <description>The points to move.</description>
      <label>Moving landmarks</label> <channel>input</channel>
    </pointfile>
    <string-enumeration>
      <name>pairing</name> <longflag>pairing</longflag>
      <description>byName pairs points whose labels match, and otherwise goes by order. byOrder ignores labels. A model has no pairs.</description>
      <label>Pairing</label> <default>byName</default>
      <element>unknown</element> <element>byName</element> <element>byOrder</element>
    </string-enumeration>
    <transform fileExtensions="@transform_files@" reference="movingLandmarks">
      <name>outputTransform</name> <longflag>outputTransform</longflag>
      <description>Slicer puts the moving landmarks under it. As a file, it maps fixed to moving points.</description>
      <label>Output transform</label> <channel>output</channel>
    </transform>
    <pointfile coordinateSystem="lps" fileExtensions="@landmark_files@">
      <name>outputLandmarks</name> <longflag>outputLandmarks</longflag>
      <description>An aligned copy of the moving landmarks.</description>
      <label>Output landmarks</label> <channel>output</channel>
    </pointfile>
  </parameters>
@alignment@
</executable>
