# Where conda-forge, Debian and Fedora put the font.
find_file(CudaFilters_FONT OpenSans-Regular.ttf
  PATH_SUFFIXES fonts share/fonts/truetype/open-sans share/fonts/open-sans
  DOC "The TrueType font of the command's pictures")
