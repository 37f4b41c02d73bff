"""The instruction set. Each module holds rows, which enter the table of calls when it is imported."""
