  <parameters>
    <label>Result</label>
    <description>How well the inputs agree.</description>
@verdict@
    <double>
      <name>residual</name>
      <description>The root mean square distance from an inlier to its nearest point, or to its pair.</description>
      <label>Residual</label> <default>0</default> <channel>output</channel>
    </double>
    <double>
      <name>inlierShare</name>
      <description>The share of points that found a match, from 0 to 1.</description>
      <label>Inlier share</label> <default>0</default> <channel>output</channel>
    </double>
  </parameters>
