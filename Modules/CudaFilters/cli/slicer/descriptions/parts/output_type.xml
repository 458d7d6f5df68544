      <element>input</element> <element>uint8</element> <element>int8</element> <element>uint16</element>
      <element>int16</element> <element>uint32</element> <element>int32</element> <element>float</element>
      <element>double</element>
