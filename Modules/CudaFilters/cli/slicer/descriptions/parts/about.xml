  <version>@PROJECT_VERSION@</version>
  <documentation-url></documentation-url>
  <license>Apache-2.0</license>
  <contributor>The CudaFilters authors</contributor>
  <acknowledgements>CudaFilters is research software, not a medical device.</acknowledgements>
