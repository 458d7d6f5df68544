  <parameters>
    <label>Alignment</label>
    <description>What to find, and where to start.</description>
    <string-enumeration>
      <name>transformType</name> <longflag>transformType</longflag>
      <description>The kind of motion to find.</description>
      <label>Motion</label> <default>rigid</default>
      <element>rigid</element> <element>similarity</element> <element>affine</element> <element>deformable</element>
    </string-enumeration>
    <transform type="linear" fileExtensions="@transform_files@">
      <name>initialTransform</name> <longflag>initialTransform</longflag>
      <description>Start only from this transform.</description>
      <label>Initial transform</label> <channel>input</channel>
    </transform>
    <boolean>
      <name>noSearch</name> <longflag>noSearch</longflag>
      <description>Start only from where the inputs lie, instead of trying all poses.</description>
      <label>Start as they lie</label> <default>false</default>
    </boolean>
  </parameters>
  <parameters advanced="true">
    <label>Advanced</label>
    <description>The method, and further outputs.</description>
    <string-enumeration>
      <name>method</name> <longflag>method</longflag>
      <description>softassign also limits what each point may receive.</description>
      <label>Method</label> <default>em-icp</default>
      <element>em-icp</element> <element>softassign</element>
    </string-enumeration>
    <string-enumeration>
      <name>distance</name> <longflag>distance</longflag>
      <description>auto is mahalanobis if a covariance is given. Without one, mahalanobis estimates them.</description>
      <label>Distance</label> <default>auto</default>
      <element>auto</element> <element>euclidean</element> <element>mahalanobis</element>
    </string-enumeration>
    <file fileExtensions=".csv,.txt">
      <name>fixedCovariance</name> <longflag>fixedCovariance</longflag>
      <description>The noise of the fixed points, in LPS: one matrix, or a row for each point.</description>
      <label>Fixed covariance</label> <channel>input</channel>
    </file>
    <file fileExtensions=".csv,.txt">
      <name>movingCovariance</name> <longflag>movingCovariance</longflag>
      <description>The same for the moving points.</description>
      <label>Moving covariance</label> <channel>input</channel>
    </file>
    <double>
      <name>stiffness</name> <longflag>stiffness</longflag>
      <description>Of a deformation. More is smoother.</description>
      <label>Stiffness</label> <default>1.00</default>
    </double>
@evidence@
@backend@
  </parameters>
