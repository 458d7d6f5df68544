    <string>
      <name>verdict</name>
      <description>aligned or doubtful. A doubtful result is loaded too, so check it before you use it.</description>
      <label>Verdict</label> <channel>output</channel>
    </string>
    <string>
      <name>reasons</name>
      <description>The verdict as a sentence, with any reasons for doubt.</description>
      <label>Reasons</label> <channel>output</channel>
    </string>
    <string>
      <name>summary</name>
      <description>The motion that was found, and where it was computed.</description>
      <label>Summary</label> <channel>output</channel>
    </string>
