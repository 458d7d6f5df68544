<?xml version="1.0" encoding="utf-8"?>
<executable>
  <category>Filtering</category>
  <title>Resample (CudaFilters)</title>
  <description>
    Puts a volume or a segmentation on another grid, through a transform. It takes the parameters of Resample
    Scalar/Vector/DWI Volume, but no diffusion images.
  </description>
@about@
  <parameters>
    <label>Resampling</label>
    <description>The volumes, the transform and the interpolation.</description>
    <image type="any">
      <name>inputVolume</name> <index>0</index>
      <description>The volume to resample. Vectors are not reoriented.</description>
      <label>Input volume</label> <channel>input</channel>
    </image>
    <image type="any" reference="inputVolume">
      <name>outputVolume</name> <index>1</index>
      <description>The resampled volume, in the input's pixel type.</description>
      <label>Output volume</label> <channel>output</channel>
    </image>
    <image type="any">
      <name>referenceVolume</name> <flag>R</flag> <longflag>Reference</longflag>
      <description>Take the grid of this volume instead of the input's.</description>
      <label>Reference volume</label> <channel>input</channel>
    </image>
    <transform fileExtensions="@transform_files@">
      <name>transformationFile</name> <flag>f</flag> <longflag>transformationFile</longflag>
      <description>The transform to apply. As a file, it maps output to input points.</description>
      <label>Transform</label> <channel>input</channel>
    </transform>
    <boolean>
      <name>inverseITKTransformation</name> <flag>b</flag> <longflag>Inverse_ITK_Transformation</longflag>
      <description>Apply the inverse of the transform or of the manual matrix.</description>
      <label>Invert the transform</label> <default>false</default>
    </boolean>
    <string-enumeration>
      <name>interpolationType</name> <flag>i</flag> <longflag>interpolation</longflag>
      <description>
        Linear, nearest neighbour, windowed sinc, B-spline, or the label with the most weight. Auto is label for a
        label map, and otherwise linear. For a segmentation, linear means label too.
      </description>
      <label>Interpolation</label> <default>auto</default>
      <element>auto</element> <element>linear</element> <element>nn</element> <element>ws</element>
      <element>bs</element> <element>label</element>
    </string-enumeration>
    <double>
      <name>defaultPixelValue</name> <flag>p</flag> <longflag>default_pixel_value</longflag>
      <description>The value of voxels outside the input.</description>
      <label>Fill value</label> <default>0</default>
    </double>
  </parameters>
  <parameters advanced="true">
    <label>Output grid</label>
    <description>Each of these replaces one property of the grid, and leaves the others as they are.</description>
    <double-vector>
      <name>outputImageSpacing</name> <flag>s</flag> <longflag>spacing</longflag>
      <description>The voxel size along each axis. Zeros keep it.</description>
      <label>Spacing</label> <default>0,0,0</default>
    </double-vector>
    <double-vector>
      <name>outputImageSize</name> <flag>z</flag> <longflag>size</longflag>
      <description>The number of voxels along each axis. Zeros keep it.</description>
      <label>Size</label> <default>0,0,0</default>
    </double-vector>
    <point coordinateSystem="lps">
      <name>outputImageOrigin</name> <flag>O</flag> <longflag>origin</longflag>
      <description>Where the first voxel lies.</description>
      <label>Origin</label>
    </point>
    <double-vector>
      <name>directionMatrix</name> <flag>d</flag> <longflag>direction_matrix</longflag>
      <description>The matrix whose columns are the axes in LPS, row by row. Zeros keep it.</description>
      <label>Direction</label> <default>0,0,0,0,0,0,0,0,0</default>
    </double-vector>
  </parameters>
  <parameters advanced="true">
    <label>Other transforms</label>
    <description>A field acts on an output point before the transform. The matrix applies only without either.</description>
    <image type="vector">
      <name>deffield</name> <flag>H</flag> <longflag>defField</longflag>
      <description>A deformation, as a volume of three components.</description>
      <label>Deformation field</label> <channel>input</channel>
    </image>
    <string-enumeration>
      <name>typeOfField</name> <longflag>hfieldtype</longflag>
      <description>The field holds displacements in LPS, or else the continuous index to which each voxel goes.</description>
      <label>Kind of field</label> <default>h-Field</default>
      <element>displacement</element> <element>h-Field</element>
    </string-enumeration>
    <double-vector>
      <name>transformMatrix</name> <flag>m</flag> <longflag>transform_matrix</longflag>
      <description>A map of output to input points: nine entries row by row, and then the shift.</description>
      <label>Manual matrix</label> <default>1,0,0,0,1,0,0,0,1,0,0,0</default>
    </double-vector>
    <point coordinateSystem="lps">
      <name>rotationPoint</name> <flag>r</flag> <longflag>rotation_point</longflag>
      <description>The point about which the manual matrix acts.</description>
      <label>Centre</label> <default>0,0,0</default>
    </point>
    <boolean>
      <name>centeredTransform</name> <flag>c</flag> <longflag>centered_transform</longflag>
      <description>The manual matrix acts about the centre of a volume instead.</description>
      <label>Centre on a volume</label> <default>false</default>
    </boolean>
    <string-enumeration>
      <name>imageCenter</name> <longflag>image_center</longflag>
      <description>Which volume's centre that is.</description>
      <label>Volume to centre on</label> <default>input</default>
      <element>input</element> <element>output</element>
    </string-enumeration>
    <boolean>
      <name>space</name> <longflag>spaceChange</longflag>
      <description>The transforms and the output grid's settings are in RAS. Leave it off for a transform node.</description>
      <label>Given in RAS</label> <default>false</default>
    </boolean>
    <string-enumeration>
      <name>transformsOrder</name> <longflag>transform_order</longflag>
      <description>It has no effect on one transform or a composite. A B-spline with a bulk transform needs the default.</description>
      <label>Order in the file</label> <default>output-to-input</default>
      <element>input-to-output</element> <element>output-to-input</element>
    </string-enumeration>
    <boolean>
      <name>notbulk</name> <longflag>notbulk</longflag>
      <description>It has no effect on one transform or a composite. A B-spline with a bulk transform needs it off.</description>
      <label>Not a bulk transform</label> <default>false</default>
    </boolean>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>Details of the interpolation, and where to compute.</description>
    <string-enumeration>
      <name>windowFunction</name> <flag>W</flag> <longflag>window_function</longflag>
      <description>The sinc's window, of radius 3: Hamming, cosine, Welch, Lanczos or Blackman.</description>
      <label>Sinc window</label> <default>c</default>
      <element>h</element> <element>c</element> <element>w</element> <element>l</element> <element>b</element>
    </string-enumeration>
    <integer>
      <name>splineOrder</name> <flag>o</flag> <longflag>spline_order</longflag>
      <description>The order of B-spline interpolation, from 0 to 5.</description>
      <label>Spline order</label> <default>3</default>
    </integer>
    <integer>
      <name>numberOfThread</name> <flag>n</flag> <longflag>number_of_thread</longflag>
      <description>CPU threads. 0 takes every core.</description>
      <label>Threads</label> <default>0</default>
    </integer>
@backend@
  </parameters>
  <parameters advanced="true">
    <label>Without effect</label>
    <description>Accepted for the sake of existing scripts.</description>
    <string-enumeration>
      <name>transformType</name> <flag>t</flag> <longflag>transform</longflag>
      <description>The manual matrix is applied as it is given.</description>
      <label>Kind of matrix</label> <default>a</default>
      <element>rt</element> <element>a</element>
    </string-enumeration>
  </parameters>
</executable>
