<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Registration</category>
  <title>Register (CudaFilters)</title>
  <description>
    Aligns two volumes from any pose, rigidly or deformably and across modalities, and says when the result is
    doubtful. It takes the parameters of General Registration (BRAINS).
  </description>
@about@
  <parameters>
    <label>Result</label>
    <description>Whether to trust the alignment.</description>
@verdict@
  </parameters>
  <parameters>
    <label>Inputs</label>
    <description>The two volumes may differ in modality, voxel size and field of view.</description>
    <image>
      <name>fixedVolume</name> <longflag>fixedVolume</longflag>
      <description>The volume that stays in place.</description>
      <label>Fixed volume</label> <channel>input</channel>
    </image>
    <image>
      <name>movingVolume</name> <longflag>movingVolume</longflag>
      <description>The volume to move.</description>
      <label>Moving volume</label> <channel>input</channel>
    </image>
  </parameters>
  <parameters>
    <label>Motion</label>
    <description>The freest choice decides. With none, the motion is rigid, or an initial pose is only judged.</description>
    <boolean>
      <name>useRigid</name> <longflag>useRigid</longflag>
      <description>Turn and shift.</description>
      <label>Rigid</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useScaleVersor3D</name> <longflag>useScaleVersor3D</longflag>
      <description>Turn, shift, and scale all axes alike.</description>
      <label>Rigid and scale</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useScaleSkewVersor3D</name> <longflag>useScaleSkewVersor3D</longflag>
      <description>The same as affine.</description>
      <label>Rigid, scale and skew</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useAffine</name> <longflag>useAffine</longflag>
      <description>Any linear map.</description>
      <label>Affine</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useBSpline</name> <longflag>useBSpline</longflag>
      <description>An affine map, and then a cubic B-spline.</description>
      <label>B-spline</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useSyN</name> <longflag>useSyN</longflag>
      <description>An affine map, and then a displacement field that does not fold.</description>
      <label>Deformable</label> <default>false</default>
    </boolean>
  </parameters>
  <parameters advanced="true">
    <label>Start</label>
    <description>Where the registration starts.</description>
    <string-enumeration>
      <name>initializeTransformMode</name> <longflag>initializeTransformMode</longflag>
      <description>
        Auto keeps the volumes' pose unless another is clearly better. Off starts only from there. The others first
        match the centres of mass, heads, grids or masks, and then search as Auto does.
      </description>
      <label>Initial pose</label> <default>Auto</default>
      <element>Auto</element> <element>Off</element> <element>useMomentsAlign</element>
      <element>useCenterOfHeadAlign</element> <element>useGeometryAlign</element> <element>useCenterOfROIAlign</element>
    </string-enumeration>
    <transform fileExtensions="@transform_files@">
      <name>initialTransform</name> <longflag>initialTransform</longflag>
      <description>
        Start only from this transform; with no motion chosen, only judge it. It needs the initial pose Auto or Off.
      </description>
      <label>Initial transform</label> <channel>input</channel>
    </transform>
  </parameters>
  <parameters advanced="true">
    <label>Guides</label>
    <description>Matching landmarks or labels steer every stage. Give both of a pair.</description>
    <pointfile coordinateSystem="lps" fileExtensions="@landmark_files@">
      <name>fixedLandmarks</name> <longflag>fixedLandmarks</longflag>
      <description>Points in the fixed volume.</description>
      <label>Fixed landmarks</label> <channel>input</channel>
    </pointfile>
    <pointfile coordinateSystem="lps" fileExtensions="@landmark_files@">
      <name>movingLandmarks</name> <longflag>movingLandmarks</longflag>
      <description>The same places in the moving volume, with the same labels or in the same order.</description>
      <label>Moving landmarks</label> <channel>input</channel>
    </pointfile>
    <image type="label">
      <name>fixedGuideLabels</name> <longflag>fixedGuideLabels</longflag>
      <description>Structures of the fixed volume.</description>
      <label>Fixed labels</label> <channel>input</channel>
    </image>
    <image type="label">
      <name>movingGuideLabels</name> <longflag>movingGuideLabels</longflag>
      <description>Structures of the moving volume, with the same numbers.</description>
      <label>Moving labels</label> <channel>input</channel>
    </image>
  </parameters>
  <parameters advanced="true">
    <label>Masks</label>
    <description>Only voxels inside the masks count.</description>
    <string-enumeration>
      <name>maskProcessingMode</name> <longflag>maskProcessingMode</longflag>
      <description>ROI takes the masks below, and ROIAUTO finds each volume's largest bright object.</description>
      <label>Masking</label> <default>NOMASK</default>
      <element>NOMASK</element> <element>ROIAUTO</element> <element>ROI</element>
    </string-enumeration>
    <image type="label">
      <name>fixedBinaryVolume</name> <longflag>fixedBinaryVolume</longflag>
      <description>With ROI: where the fixed volume counts.</description>
      <label>Fixed mask</label> <channel>input</channel>
    </image>
    <image type="label">
      <name>movingBinaryVolume</name> <longflag>movingBinaryVolume</longflag>
      <description>With ROI: where the moving volume counts.</description>
      <label>Moving mask</label> <channel>input</channel>
    </image>
    <double>
      <name>ROIAutoClosingSize</name> <longflag>ROIAutoClosingSize</longflag>
      <description>With ROIAUTO: close gaps with a ball of this radius, in millimetres.</description>
      <label>Closing radius</label> <default>9.0</default>
    </double>
    <double>
      <name>ROIAutoDilateSize</name> <longflag>ROIAutoDilateSize</longflag>
      <description>With ROIAUTO: grow the masks by this much, in millimetres.</description>
      <label>Margin</label> <default>0.0</default>
    </double>
    <image type="label">
      <name>outputFixedVolumeROI</name> <longflag>outputFixedVolumeROI</longflag>
      <description>With ROIAUTO: the mask that was found for the fixed volume.</description>
      <label>Output fixed mask</label> <channel>output</channel>
    </image>
    <image type="label">
      <name>outputMovingVolumeROI</name> <longflag>outputMovingVolumeROI</longflag>
      <description>With ROIAUTO: the mask that was found for the moving volume.</description>
      <label>Output moving mask</label> <channel>output</channel>
    </image>
  </parameters>
  <parameters advanced="true">
    <label>Output details</label>
    <description>Other forms of the result, and how the output volume is made.</description>
    <transform type="linear" fileExtensions="@transform_files@" reference="movingVolume">
      <name>strippedOutputTransform</name> <longflag>strippedOutputTransform</longflag>
      <description>The rigid part of the linear map, about the fixed volume's centre.</description>
      <label>Rigid part</label> <channel>output</channel>
    </transform>
    <transform type="linear" fileExtensions="@transform_files@" reference="movingVolume">
      <name>linearTransform</name> <longflag>linearTransform</longflag>
      <description>The result of a linear registration.</description>
      <label>Linear transform</label> <channel>output</channel>
    </transform>
    <transform type="bspline" fileExtensions="@transform_files@" reference="movingVolume">
      <name>bsplineTransform</name> <longflag>bsplineTransform</longflag>
      <description>The result of a deformable registration, with its affine map.</description>
      <label>B-spline transform</label> <channel>output</channel>
    </transform>
    <string-enumeration>
      <name>outputVolumePixelType</name> <longflag>outputVolumePixelType</longflag>
      <description>Integers are rounded and clamped.</description>
      <label>Output type</label> <default>float</default>
      <element>float</element> <element>short</element> <element>ushort</element> <element>int</element>
      <element>uint</element> <element>uchar</element>
    </string-enumeration>
    <double>
      <name>backgroundFillValue</name> <longflag>backgroundFillValue</longflag>
      <description>The value of voxels outside the moving volume.</description>
      <label>Fill value</label> <default>0.0</default>
    </double>
    <string-enumeration>
      <name>interpolationMode</name> <longflag>interpolationMode</longflag>
      <description>ResampleInPlace keeps the voxels and moves the grid, so it needs a rigid result.</description>
      <label>Interpolation</label> <default>Linear</default>
      <element>NearestNeighbor</element> <element>Linear</element> <element>ResampleInPlace</element>
      <element>BSpline</element> <element>WindowedSinc</element> <element>Hamming</element> <element>Cosine</element>
      <element>Welch</element> <element>Lanczos</element> <element>Blackman</element>
    </string-enumeration>
@evidence@
  </parameters>
  <!-- Of several transforms, the last one here becomes the parent of the moving volume. -->
  <parameters>
    <label>Outputs</label>
    <description>Choose at least one. Slicer puts the moving volume under the transform.</description>
    <image reference="movingVolume">
      <name>outputVolume</name> <longflag>outputVolume</longflag>
      <description>The moving volume on the fixed grid.</description>
      <label>Output volume</label> <channel>output</channel>
    </image>
    <image reference="fixedVolume">
      <name>errorMap</name> <longflag>errorMap</longflag>
      <description>On the fixed grid, the distance in millimetres that holds 9 in 10 errors. It takes about twice as long.</description>
      <label>Error map</label> <channel>output</channel>
    </image>
    <transform fileExtensions="@transform_files@" reference="movingVolume">
      <name>outputTransform</name> <longflag>outputTransform</longflag>
      <description>The result of any registration. As a file, it maps fixed to moving points.</description>
      <label>Output transform</label> <channel>output</channel>
    </transform>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The defaults need no tuning.</description>
    <string-enumeration>
      <name>costMetric</name> <longflag>costMetric</longflag>
      <description>
        MMI starts by mutual information, and lets local structure decide. MIH is mutual information throughout, NC
        correlation, and MSE the mean squared difference.
      </description>
      <label>Metric</label> <default>MMI</default>
      <element>MMI</element> <element>MIH</element> <element>NC</element> <element>MSE</element> <element>NMI</element>
      <element>LNCC</element> <element>NGF</element> <element>SSC</element>
    </string-enumeration>
    <string-enumeration>
      <name>linearStage</name> <longflag>linearStage</longflag>
      <description>What to find before a deformation. rigid suits one subject.</description>
      <label>Linear stage</label> <default>affine</default>
      <element>none</element> <element>rigid</element> <element>similarity</element> <element>affine</element>
    </string-enumeration>
    <integer-vector>
      <name>splineGridSize</name> <longflag>splineGridSize</longflag>
      <description>The B-spline's cells along each axis, or one number for all. They become cubes of the same volume.</description>
      <label>B-spline grid</label> <default>14,10,12</default>
    </integer-vector>
    <double>
      <name>smoothness</name> <longflag>smoothness</longflag>
      <description>
        From 0.5 to 16, in place of the B-spline grid; twice as much halves the detail of a deformation. With 0, a
        field has the smoothness 1.
      </description>
      <label>Smoothness</label> <default>0.0</default>
    </double>
    <integer-vector>
      <name>numberOfIterations</name> <longflag>numberOfIterations</longflag>
      <description>The most on each level. The largest entry counts, up to 100. 0 only judges the start.</description>
      <label>Iterations</label> <default>1500</default>
    </integer-vector>
    <string-vector>
      <name>transformType</name> <longflag>transformType</longflag>
      <description>
        The motion by name, if none is chosen above: Rigid, ScaleVersor3D, ScaleSkewVersor3D, Affine, BSpline or SyN.
      </description>
      <label>Motion by name</label>
    </string-vector>
    <image>
      <name>fixedVolume2</name> <longflag>fixedVolume2</longflag>
      <description>With the second moving volume, a further pair that guides a deformation.</description>
      <label>Second fixed volume</label> <channel>input</channel>
    </image>
    <image>
      <name>movingVolume2</name> <longflag>movingVolume2</longflag>
      <description>In the moving volume's space.</description>
      <label>Second moving volume</label> <channel>input</channel>
    </image>
    <integer>
      <name>fixedVolumeTimeIndex</name> <longflag>fixedVolumeTimeIndex</longflag>
      <description>Which volume of a 4D fixed image, counted from 0.</description>
      <label>Fixed time index</label> <default>0</default>
    </integer>
    <integer>
      <name>movingVolumeTimeIndex</name> <longflag>movingVolumeTimeIndex</longflag>
      <description>Which volume of a 4D moving image, counted from 0.</description>
      <label>Moving time index</label> <default>0</default>
    </integer>
    <integer>
      <name>numberOfThreads</name> <longflag deprecatedalias="debugNumberOfThreads">numberOfThreads</longflag>
      <description>CPU threads. Below 1, every core.</description>
      <label>Threads</label> <default>-1</default>
    </integer>
@backend@
  </parameters>
@brainsfit@
</executable>
