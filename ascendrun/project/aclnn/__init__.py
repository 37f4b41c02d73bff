"""The aclnn API that the vendor's build generates from a definition, for programs that call an operator through it."""
