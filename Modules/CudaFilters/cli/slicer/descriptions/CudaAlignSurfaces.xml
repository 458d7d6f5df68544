<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Registration</category>
  <title>Align Surfaces (CudaFilters)</title>
  <description>Aligns one model to another from any pose, and says when the result is doubtful.</description>
@about@
@point_result@
  <parameters>
    <label>Models</label>
    <description>Choose a transform, a model or both as output.</description>
    <geometry type="model" fileExtensions="@model_files@">
      <name>fixedModel</name> <longflag>fixedModel</longflag>
      <description>The model that stays in place. The two may overlap only in part.</description>
      <label>Fixed model</label> <channel>input</channel>
    </geometry>
    <geometry type="model" fileExtensions="@model_files@">
      <name>movingModel</name> <longflag>movingModel</longflag>
      <description>The model to move.</description>
      <label>Moving model</label> <channel>input</channel>
    </geometry>
    <string-enumeration>
      <name>pairing</name> <longflag>pairing</longflag>
      <description>With byOrder, the nth point of one model is the nth of the other.</description>
      <label>Pairing</label> <default>unknown</default>
      <element>unknown</element> <element>byOrder</element>
    </string-enumeration>
    <transform fileExtensions="@transform_files@" reference="movingModel">
      <name>outputTransform</name> <longflag>outputTransform</longflag>
      <description>Slicer puts the moving model under it. As a file, it maps fixed to moving points.</description>
      <label>Output transform</label> <channel>output</channel>
    </transform>
    <geometry type="model" fileExtensions="@model_files@" reference="movingModel">
      <name>outputModel</name> <longflag>outputModel</longflag>
      <description>An aligned copy of the moving model.</description>
      <label>Output model</label> <channel>output</channel>
    </geometry>
  </parameters>
@alignment@
</executable>
