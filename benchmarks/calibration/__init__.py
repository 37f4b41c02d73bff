"""The timing model against published timings of real boards: `make calibrate`."""
