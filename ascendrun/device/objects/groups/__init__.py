"""Groups of cores. C++ has these types only in sources that name their class."""
