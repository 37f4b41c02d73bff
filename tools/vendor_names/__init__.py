"""Lists the names of the vendor's interfaces. A checkout is only read: nothing in it is run or copied."""
