"""From sources to a cached shared object, or to the reason why not."""
