"""The cube core of A2: loads into L1 and L0, Mmad, and the Fixpipe that empties L0C.

All of them work on the chip's own layouts.
"""
