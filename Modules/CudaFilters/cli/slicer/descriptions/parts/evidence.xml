    <file fileExtensions=".json">
      <name>report</name> <longflag>report</longflag>
      <description>The verdict with its evidence, the motion, the settings and the times.</description>
      <label>Report</label> <channel>output</channel>
    </file>
    <file fileExtensions=".png">
      <name>overlay</name> <longflag>overlay</longflag>
      <description>A picture of both inputs, before and after.</description>
      <label>Overlay</label> <channel>output</channel>
    </file>
