    <string-enumeration>
      <name>backend</name> <longflag>backend</longflag>
      <description>Where to compute. auto follows CUDAFILTERS_BACKEND, and else takes the faster.</description>
      <label>Back end</label> <default>auto</default>
      <element>auto</element> <element>cuda</element> <element>host</element>
    </string-enumeration>
