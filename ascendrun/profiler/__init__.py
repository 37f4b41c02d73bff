"""The timing model. Cores are recorded as they run, and then replayed side by side against a clock."""
