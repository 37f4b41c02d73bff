"""The compiler's intrinsics and the vendor's internal functions, each as a little C++ around a call of the API."""
