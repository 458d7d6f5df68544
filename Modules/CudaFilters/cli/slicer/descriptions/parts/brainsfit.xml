  <parameters advanced="true">
    <label>Without effect</label>
    <description>These tune BRAINSFit's optimiser, and are accepted for the sake of existing scripts.</description>
    <double>
      <name>samplingPercentage</name> <longflag>samplingPercentage</longflag>
      <description>Samples are chosen for each level.</description>
      <label>samplingPercentage</label> <default>0.002</default>
    </double>
    <integer>
      <name>numberOfSamples</name> <longflag>numberOfSamples</longflag>
      <description>Samples are chosen for each level.</description>
      <label>numberOfSamples</label> <default>0</default>
    </integer>
    <string-enumeration>
      <name>metricSamplingStrategy</name> <longflag>metricSamplingStrategy</longflag>
      <description>Samples are chosen for each level.</description>
      <label>metricSamplingStrategy</label> <default>Random</default>
      <element>Random</element>
    </string-enumeration>
    <integer>
      <name>numberOfHistogramBins</name> <longflag>numberOfHistogramBins</longflag>
      <description>The number of bins is not adjustable.</description>
      <label>numberOfHistogramBins</label> <default>50</default>
    </integer>
    <integer>
      <name>numberOfMatchPoints</name> <longflag>numberOfMatchPoints</longflag>
      <description>Histograms are not matched.</description>
      <label>numberOfMatchPoints</label> <default>10</default>
    </integer>
    <double>
      <name>maximumStepLength</name> <longflag deprecatedalias="maximumStepSize">maximumStepLength</longflag>
      <description>The optimiser sizes its own steps.</description>
      <label>maximumStepLength</label> <default>0.05</default>
    </double>
    <double-vector>
      <name>minimumStepLength</name> <longflag deprecatedalias="minimumStepSize">minimumStepLength</longflag>
      <description>The optimiser sizes its own steps.</description>
      <label>minimumStepLength</label> <default>0.001</default>
    </double-vector>
    <double>
      <name>relaxationFactor</name> <longflag>relaxationFactor</longflag>
      <description>The optimiser sizes its own steps.</description>
      <label>relaxationFactor</label> <default>0.5</default>
    </double>
    <double>
      <name>translationScale</name> <longflag deprecatedalias="spatialScale,transformScale">translationScale</longflag>
      <description>Parameters are scaled to millimetres.</description>
      <label>translationScale</label> <default>1000.0</default>
    </double>
    <double>
      <name>reproportionScale</name> <longflag>reproportionScale</longflag>
      <description>Parameters are scaled to millimetres.</description>
      <label>reproportionScale</label> <default>1.0</default>
    </double>
    <double>
      <name>skewScale</name> <longflag>skewScale</longflag>
      <description>Parameters are scaled to millimetres.</description>
      <label>skewScale</label> <default>1.0</default>
    </double>
    <double>
      <name>costFunctionConvergenceFactor</name> <longflag>costFunctionConvergenceFactor</longflag>
      <description>The optimiser judges convergence by itself.</description>
      <label>costFunctionConvergenceFactor</label> <default>2e+13</default>
    </double>
    <double>
      <name>projectedGradientTolerance</name> <longflag>projectedGradientTolerance</longflag>
      <description>The optimiser judges convergence by itself.</description>
      <label>projectedGradientTolerance</label> <default>0.00001</default>
    </double>
    <integer>
      <name>maximumNumberOfEvaluations</name> <longflag>maximumNumberOfEvaluations</longflag>
      <description>The optimiser judges convergence by itself.</description>
      <label>maximumNumberOfEvaluations</label> <default>900</default>
    </integer>
    <integer>
      <name>maximumNumberOfCorrections</name> <longflag>maximumNumberOfCorrections</longflag>
      <description>The optimiser sizes its own steps.</description>
      <label>maximumNumberOfCorrections</label> <default>25</default>
    </integer>
    <boolean>
      <name>initializeRegistrationByCurrentGenericTransform</name>
      <longflag>initializeRegistrationByCurrentGenericTransform</longflag>
      <description>It chooses between implementations in BRAINSFit.</description>
      <label>initializeRegistrationByCurrentGenericTransform</label> <default>false</default>
    </boolean>
    <string-enumeration>
      <name>useCachingOfBSplineWeightsMode</name> <longflag>useCachingOfBSplineWeightsMode</longflag>
      <description>It chooses between implementations in BRAINSFit.</description>
      <label>useCachingOfBSplineWeightsMode</label> <default>ON</default>
      <element>ON</element> <element>OFF</element>
    </string-enumeration>
    <string-enumeration>
      <name>useExplicitPDFDerivativesMode</name> <longflag>useExplicitPDFDerivativesMode</longflag>
      <description>It chooses between implementations in BRAINSFit.</description>
      <label>useExplicitPDFDerivativesMode</label> <default>AUTO</default>
      <element>AUTO</element> <element>ON</element> <element>OFF</element>
    </string-enumeration>
    <integer>
      <name>failureExitCode</name> <longflag>failureExitCode</longflag>
      <description>A failure has the status 1 or 2, and doubt is a return parameter.</description>
      <label>failureExitCode</label> <default>-1</default>
    </integer>
    <boolean>
      <name>writeTransformOnFailure</name> <longflag>writeTransformOnFailure</longflag>
      <description>A failure has the status 1 or 2, and doubt is a return parameter.</description>
      <label>writeTransformOnFailure</label> <default>false</default>
    </boolean>
    <integer>
      <name>debugLevel</name> <longflag deprecatedalias="debuglevel">debugLevel</longflag>
      <description>The report has the details of a run.</description>
      <label>debugLevel</label> <default>0</default>
    </integer>
  </parameters>
  <parameters advanced="true">
    <label>Not supported</label>
    <description>BRAINSFit has these. Changing one stops the module, so that no script silently gets something else.</description>
    <boolean>
      <name>useComposite</name> <longflag>useComposite</longflag>
      <description>Choose --useSyN for a free deformation.</description>
      <label>useComposite</label> <default>false</default>
    </boolean>
    <boolean>
      <name>useROIBSpline</name> <longflag>useROIBSpline</longflag>
      <description>Leave it out, or crop the fixed volume first.</description>
      <label>useROIBSpline</label> <default>false</default>
    </boolean>
    <double>
      <name>maxBSplineDisplacement</name> <longflag>maxBSplineDisplacement</longflag>
      <description>Restrain a B-spline by --splineGridSize or --smoothness.</description>
      <label>maxBSplineDisplacement</label> <default>0.0</default>
    </double>
    <boolean>
      <name>histogramMatch</name> <flag>e</flag>
      <longflag deprecatedalias="use_histogram_matching">histogramMatch</longflag>
      <description>Leave it out, since mutual information needs no matched intensities.</description>
      <label>histogramMatch</label> <default>false</default>
    </boolean>
    <integer-vector>
      <name>medianFilterSize</name> <longflag>medianFilterSize</longflag>
      <description>Leave it out, or filter the volumes first.</description>
      <label>medianFilterSize</label> <default>0,0,0</default>
    </integer-vector>
    <double>
      <name>removeIntensityOutliers</name> <longflag>removeIntensityOutliers</longflag>
      <description>Leave it out, since the metric always clamps outliers.</description>
      <label>removeIntensityOutliers</label> <default>0.0</default>
    </double>
    <double>
      <name>maskInferiorCutOffFromCenter</name> <longflag>maskInferiorCutOffFromCenter</longflag>
      <description>Give masks that leave out the neck, with --maskProcessingMode ROI.</description>
      <label>maskInferiorCutOffFromCenter</label> <default>1000.0</default>
    </double>
    <boolean>
      <name>scaleOutputValues</name> <longflag>scaleOutputValues</longflag>
      <description>Choose a pixel type that holds the values.</description>
      <label>scaleOutputValues</label> <default>false</default>
    </boolean>
    <boolean>
      <name>writeOutputTransformInFloat</name> <longflag>writeOutputTransformInFloat</longflag>
      <description>Leave it out, and transforms are written in double precision.</description>
      <label>writeOutputTransformInFloat</label> <default>false</default>
    </boolean>
    <file>
      <name>logFileReport</name> <longflag>logFileReport</longflag>
      <description>Use --report.</description>
      <label>logFileReport</label> <channel>output</channel>
    </file>
  </parameters>
